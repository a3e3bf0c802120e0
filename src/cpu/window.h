/* The geometry that convolution and pooling share: always three spatial axes, padded with ones. */
#pragma once

#include "cpu/epilogue.h"

typedef struct {
    int in, out, size, stride, dilation, before;
} km_span;

/* The start of the options of every step that slides a window. */
typedef struct {
    km_ending ending;
    km_span spans[3]; /* depth, height, width */
    int batch, channels;
    int pads_with_zeros; /* false only for pooling, unless a padding step was merged into it */
} km_sliding;

extern const km_op km_conv_op, km_depthwise_op, km_pool_op;

/* Checks the window against `x`, fills in `sliding`, and returns the result's shape. */
km_shape km_slide(const km_value *x, const km_window *window, int filters, km_sliding *sliding);

/* Fails unless `kernel` is [size..., channels, any]. */
void km_check_kernel(const km_value *x, const km_value *kernel, const km_window *window,
                     int channels);

/* Takes over the zeros that `pad` adds to the step's input, if that is exact. */
bool km_absorb_padding(km_step *step, const km_step *pad);

static inline int km_taps(const km_sliding *s)
{
    return s->spans[0].size * s->spans[1].size * s->spans[2].size;
}

/* Output rows, counted over the batch, depth and height. */
static inline int km_output_rows(const km_sliding *s)
{
    return s->batch * s->spans[0].out * s->spans[1].out;
}

/* The input row that `line` of the window reads for an output row, or -1 in the padding. */
int km_input_row(const km_sliding *s, int output_row, int line);
