/*
 * Whether this host runs pairs of vectors as one of 256 bits. Some kernels have a form that is
 * fastest then, and slow otherwise. Both forms give the same bits.
 */
#pragma once

#include <stdbool.h>

extern bool km_widens;

/* An engine that widens has relaxed SIMD, so the plain modules leave those forms out. */
#if defined(__wasm__) && !defined(__wasm_relaxed_simd__)
enum { KM_MAY_WIDEN = false };
#else
enum { KM_MAY_WIDEN = true };
#endif

static inline bool km_is_widened(void) { return KM_MAY_WIDEN && km_widens; }

void km_assume_widening(bool widens, bool is_certain);

/* Counts work that is about to be done, and now and then times both forms. */
void km_watch_widening(double flops);
