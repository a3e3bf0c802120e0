/* Which inputs each output of tf.image.resize reads along one axis, and with what weights. */
#pragma once

#include "base/memory.h"
#include "cpu/kernels/resize.h"
#include "ir/primitives.h"

/* One span for each of `to` positions. Both sizes are at least 1. */
km_span *km_spans(km_arena *arena, int from, int to, km_interpolation method, bool antialias);
