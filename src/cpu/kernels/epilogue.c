#include "cpu/kernels/epilogue.h"

#include "cpu/kernels/finish.h"

void km_finish(const km_epilogue *epilogue, const float *in, float *out, size_t count, int columns)
{
    const km_epilogue own = *epilogue; /* which no store can change, so it stays in registers */
    for (size_t row = 0; row < count; row += columns)
        for (int c = 0; c < columns; c += 4)
            km_store_some(out + row + c,
                          km_finished(&own, km_load_vector(in + row + c), c, row + c), columns - c);
    if (own.later.kind) km_activate_floats(&own.later, out, out, count);
}

void km_finish_later(const km_epilogue *epilogue, float *out, int rows, int columns, size_t stride)
{
    if (!epilogue->later.kind) return;
    if (stride == (size_t)columns) {
        km_activate_floats(&epilogue->later, out, out, rows * stride);
        return;
    }
    for (int row = 0; row < rows; row++, out += stride)
        km_activate_floats(&epilogue->later, out, out, columns);
}
