/* What a file may ask for. docs/limits.md states these. */
#pragma once

enum {
    KM_MAX_NESTING = 32,         /* models and wrappers inside one another */
    KM_MAX_LAYERS = 100000,      /* in a model, nested ones included */
    KM_MAX_PRIMITIVES = 2000000, /* in one plan, after unrolling */
    KM_MAX_TENSOR_BYTES = 0x7fffff00
};
