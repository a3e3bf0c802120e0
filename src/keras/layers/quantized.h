/* Quantised weights and LoRA, which the layers with a kernel ask for when their config does. */
#pragma once

#include "keras/layers/layers.h"

typedef struct {
    const char *equation;
    km_shape kernel, bias;
    km_shape scale; /* one for each output channel; broadcasts to the output */
    bool has_bias;
    unsigned summed_axes; /* of the input */
    int summed_count;     /* the kernel's elements for each output channel */
} km_contraction;

typedef struct {
    km_value *(*add_lora)(km_call *call, const char *name, km_value *kernel);
    km_value *(*product)(km_call *call, km_value *x, const km_contraction *contraction);
    km_value *(*dense)(km_call *call, km_value *x, const km_shape *shape);
    km_value *(*rows)(km_call *call, km_value *ids, const km_shape *shape);
    /* A ReversibleEmbedding's way back. With no `x` it only declares the weights. */
    km_value *(*logits)(km_call *call, km_value *x, const km_shape *shape);
} km_quantizer;
extern km_role km_quantizer_role;

static inline const km_quantizer *km_quantized(void) { return km_need_part(km_quantizer_role); }

/* dense.c */
const char *km_quantization(const km_call *call);                        /* "int8", or NULL */
km_value *km_adapted(km_call *call, const char *name, km_value *kernel); /* with its LoRA update */
