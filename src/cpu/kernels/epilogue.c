#include "cpu/kernels/epilogue.h"

#include "cpu/kernels/simd.h"

void km_finish(const km_epilogue *epilogue, const float *in, float *out, size_t count, int columns)
{
    km_floats low = km_splat(epilogue->low);
    km_floats high = km_splat(epilogue->high);
    const float *scale = epilogue->scale;
    const float *bias = epilogue->bias;
    const float *residual = epilogue->residual;
    for (size_t row = 0; row < count; row += columns) {
        int width = count - row < (size_t)columns ? (int)(count - row) : columns;
        for (int c = 0; c < width; c += 4) {
            km_floats y = km_load(in + row + c);
            if (scale) y = km_madd(y, km_load(scale + c), km_load(bias + c));
            if (residual) y += km_load(residual + row + c);
            km_store_some(out + row + c, km_at_most(km_at_least(y, low), high), width - c);
        }
    }
    if (epilogue->later.kind) km_activate_floats(&epilogue->later, out, out, count);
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
