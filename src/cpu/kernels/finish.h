/* An epilogue's first pass on one vector, for the kernels that apply it from memory. */
#pragma once

#include "cpu/kernels/epilogue.h"
#include "cpu/kernels/simd.h"

/* `y` is at `column`, and `offset` floats into the output. */
KM_INLINE km_floats km_finished(const km_epilogue *epilogue, km_floats y, int column, size_t offset)
{
    if (epilogue->scale)
        y = km_madd(y, km_load_vector(epilogue->scale + column),
                    km_load_vector(epilogue->bias + column));
    if (epilogue->residual) y += km_load_vector(epilogue->residual + offset);
    return km_at_most(km_at_least(y, km_splat(epilogue->low)), km_splat(epilogue->high));
}
