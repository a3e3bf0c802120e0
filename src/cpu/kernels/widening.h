/*
 * Whether this host runs pairs of vectors as one of 256 bits. Some kernels have a form that is
 * fastest then, and slow otherwise. Both forms give the same bits.
 */
#pragma once

#include <stdbool.h>

extern bool km_widens;

/* An engine that widens has relaxed SIMD, so the plain modules leave those forms out. */
static inline bool km_is_widened(void)
{
#if defined(__wasm__) && !defined(__wasm_relaxed_simd__)
    return false;
#else
    return km_widens;
#endif
}

void km_assume_widening(bool widens, bool is_certain);

/* Counts work that is about to be done, and now and then times both forms. */
void km_watch_widening(double flops);
