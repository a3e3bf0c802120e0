#include "kernels/gates.h"

#include "kernels/simd.h"

void km_sum_of_products(const float *a, const float *b, const float *c, const float *d, float *out,
                        int count)
{
    for (int at = 0; at < count; at += 4)
        km_store_some(out + at,
                      km_madd(km_load(a + at), km_load(b + at), km_load(c + at) * km_load(d + at)),
                      count - at);
}

void km_multiply_add(const float *a, const float *b, const float *c, float *out, int count)
{
    for (int at = 0; at < count; at += 4) {
        km_floats product = km_load(a + at) * km_load(b + at);
        km_store_some(out + at, c ? product + km_load(c + at) : product, count - at);
    }
}

void km_interpolate(const float *keep, const float *candidate, float *state, int count)
{
    for (int at = 0; at < count; at += 4) {
        km_floats kept = km_load(keep + at);
        km_store_some(state + at,
                      km_madd(kept, km_load(state + at), (1 - kept) * km_load(candidate + at)),
                      count - at);
    }
}

void km_add_floats(const float *a, const float *b, float *out, int count)
{
    for (int at = 0; at < count; at += 4)
        km_store_some(out + at, b ? km_load(a + at) + km_load(b + at) : km_load(a + at),
                      count - at);
}
