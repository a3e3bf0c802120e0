/* The most that wasm SIMD can do on a host: a multiply-add tile whose data stays in L1. */
#include "base/host.h"
#include "cpu/kernels/simd.h"

enum { ROWS = 4, DEPTH = 256 };

/* Visible outside, so that the compiler cannot know that they hold zeros. */
__attribute__((used)) float left[DEPTH][ROWS], right[DEPTH][8], out[ROWS][8];

/* Returns the floating-point operations that it did. */
KM_EXPORT(multiply) double multiply(int times)
{
    km_floats sums[ROWS][2] = {0};
    for (int time = 0; time < times; time++) {
        for (int k = 0; k < DEPTH; k++) {
            KM_UNROLL for (int at = 0; at < 2 * ROWS; at++) sums[at / 2][at % 2] =
                km_madd(km_load_splat(&left[k][at / 2]), km_load_vector(right[k] + at % 2 * 4),
                        sums[at / 2][at % 2]);
        }
    }
    KM_UNROLL for (int at = 0; at < 2 * ROWS; at++)
        km_store_vector(out[at / 2] + at % 2 * 4, sums[at / 2][at % 2]);
    return 2.0 * times * DEPTH * ROWS * 8;
}
