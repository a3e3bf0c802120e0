/*
 * Nothing tells whether V8 widens, so both tiles are timed. It does so only in optimised code,
 * which comes later and at no known moment. So the trial is repeated, ever more seldom, and each
 * tile's best time counts: neither slow early code nor an interruption can mislead it for long.
 */
#include "cpu/kernels/widening.h"

#include "base/host.h"
#include "cpu/kernels/gemm.h"
#include "cpu/kernels/simd.h"

/* A trial takes about a millisecond, since the clock of a page ticks ten times in that. */
enum { DEPTH = 128, CALLS = 800 };

bool km_widens;
static double flops_so_far, next_trial;

void km_assume_widening(bool widens, bool is_certain)
{
    km_widens = widens;
    next_trial = is_certain ? __builtin_inf() : 1e9;
}

#ifdef __wasm_relaxed_simd__
KM_COMPACT static double time_tile(void)
{
    float zeros[DEPTH * KM_WIDE_TILE_COLUMNS] = {0}, out[KM_WIDE_TILE_COLUMNS];
    km_product product = km_plain_product(DEPTH, zeros, KM_WIDE_TILE_COLUMNS, out, 0);
    double start = km_host_now();
    for (int call = 0; call < CALLS; call++)
        km_multiply_rows(&product, zeros, 0, KM_WIDE_TILE_ROWS);
    return km_host_now() - start;
}

KM_COMPACT void km_watch_widening(double flops)
{
    static double best[2] = {__builtin_inf(), __builtin_inf()};
    flops_so_far += flops;
    if (!next_trial || flops_so_far < next_trial) return;
    next_trial = 1.5 * flops_so_far;
    for (int form = 0; form < 2; form++) {
        km_widens = form;
        double time = time_tile();
        if (time < best[form]) best[form] = time;
    }
    km_widens = best[true] < best[false];
}
#else
void km_watch_widening(double flops) { (void)flops, (void)flops_so_far; }
#endif
