/* Which inputs each output of tf.image.resize reads along one axis, and with what weights. */
#pragma once

#include "base/memory.h"
#include "cpu/kernels/resize.h"

#include <stdbool.h>

typedef enum {
    KM_NEAREST,
    KM_BILINEAR,
    KM_BICUBIC,
    KM_AREA,
    KM_LANCZOS3,
    KM_LANCZOS5,
    KM_GAUSSIAN,
    KM_MITCHELL
} km_interpolation;

km_interpolation km_interpolation_named(const char *name); /* fails on an unknown one */

/* One span for each of `to` positions. Both sizes are at least 1. */
km_span *km_spans(km_arena *arena, int from, int to, km_interpolation method, bool antialias);
