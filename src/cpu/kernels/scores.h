/* Making and masking one query's attention scores. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Where either mask is 0, a score becomes `filler`, or with `adds` has that added to it. */
void km_mask_scores(float *scores, int count, const uint8_t *first, const uint8_t *second,
                    float filler, bool adds);

/*
 * weights . tanh(query + key) for each key of whole panels of a packed [depth, count] matrix.
 * `scratch` holds a panel.
 */
void km_additive_scores(const float *query, const float *packed_keys, const float *weights,
                        int depth, int count, float *scratch, float *scores);
