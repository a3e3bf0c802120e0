#include "cpu/kernels/scores.h"

#include "cpu/kernels/gemm.h"
#include "cpu/kernels/totals.h"

void km_mask_scores(float *scores, int count, const uint8_t *first, const uint8_t *second,
                    float filler, bool adds)
{
    const km_ints own_byte = {1, 1 << 8, 1 << 16, 1 << 24};
    for (int at = 0; at < count; at += 4) {
        int32_t a, b;
        memcpy(&a, first + at, sizeof a);
        memcpy(&b, second + at, sizeof b);
        km_floats score = km_load_vector(scores + at);
        km_floats masked = adds ? score + filler : km_splat(filler);
        km_store_some(scores + at, km_blend((own_byte & (a & b)) == 0, masked, score), count - at);
    }
}

void km_additive_scores(const float *query, const float *packed_keys, const float *weights,
                        int depth, int count, float *scratch, float *scores)
{
    static const km_activation TANH = {KM_TANH};
    int floats = depth * KM_PANEL;
    for (int key = 0; key < count; key += KM_PANEL, packed_keys += floats) {
        for (int at = 0; at < floats; at += 4)
            km_store_vector(scratch + at, km_load_vector(packed_keys + at) + query[at / KM_PANEL]);
        km_activate_floats(&TANH, scratch, scratch, floats);
        for (int half = 0; half < KM_PANEL; half += 4) {
            km_doubles total = {0};
            for (int i = 0; i < depth; i++)
                total += KM_WIDENED(km_load_vector(scratch + i * KM_PANEL + half) * weights[i]);
            km_store_vector(scores + key + half, KM_NARROWED(total));
        }
    }
}
