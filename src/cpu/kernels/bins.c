#include "cpu/kernels/bins.h"

#include "cpu/kernels/simd.h"

void km_count_edges(const float *values, int count, const float *edges, int edge_count,
                    bool passes_equal, int32_t *bins)
{
    for (int at = 0; at < count; at += 4) {
        km_floats x = km_load_vector(values + at);
        km_ints passed = {0};
        /* A comparison that holds gives -1. */
        if (passes_equal) {
            passed += edge_count;
            for (int i = 0; i < edge_count; i++) passed += x < km_load_splat(edges + i);
        } else {
            for (int i = 0; i < edge_count; i++) passed -= km_load_splat(edges + i) < x;
        }
        km_store_some((float *)bins + at, (km_floats)passed, count - at);
    }
}

int km_mark_classes(const float *indices, int rows, int classes, const float *on, const float *off,
                    float *out)
{
    km_floats hot = km_load_splat(on), cold = km_load_splat(off);
    int row = 0;
    for (; row + 4 <= rows; row += 4) {
        km_floats x = km_load_vector(indices + row);
        km_ints is_class = (x >= 0) & (x < (float)classes) & (km_floor(x) == x);
        /* Any other index stores `off` again, in the first class. */
        km_ints places = __builtin_convertvector((km_floats)((km_ints)x & is_class), km_ints);
        km_floats values = km_blend(is_class, hot, cold);
        KM_UNROLL for (int i = 0; i < 4; i++, out += classes) out[places[i]] = values[i];
    }
    return row;
}
