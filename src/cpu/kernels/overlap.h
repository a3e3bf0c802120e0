/* The second half of a transposed convolution: adding up the patches that overlap. */
#pragma once

/* How one spatial axis of the input spreads over the output. */
typedef struct {
    int inputs, outputs, size, stride, dilation;
    int skipped; /* positions of the whole result that come before the first output */
} km_spread;

/*
 * `patches` is [batch, inputs..., size..., filters] and `out` is [batch, outputs..., filters].
 * There are always three axes; an image's first has every size 1.
 */
void km_overlap_add(const km_spread axes[3], int batch, int filters, const float *patches,
                    const float *bias, float *out);
