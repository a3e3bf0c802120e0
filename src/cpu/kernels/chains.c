#include "cpu/kernels/chains.h"

#include "cpu/kernels/simd.h"

enum { VECTORS = 8 };

#define EACH_VECTOR(v) KM_UNROLL for (int v = 0; v < vectors; v++)

KM_INLINE void apply(km_scalar_op op, const float *operand, km_floats *x, const int vectors,
                     const bool repeats)
{
#define OPERAND(v) (repeats ? km_load_splat(operand) : km_load_vector(operand + 4 * (v)))
    if (op == KM_ADD)
        EACH_VECTOR (v) x[v] += OPERAND(v);
    else if (op == KM_SUBTRACT)
        EACH_VECTOR (v) x[v] -= OPERAND(v);
    else
        EACH_VECTOR (v) x[v] *= OPERAND(v);
}

KM_INLINE void follow(const km_link *links, int count, const float *in, int at, km_floats *x,
                      const int vectors)
{
    EACH_VECTOR (v) x[v] = km_load_vector(in + at + 4 * v);
    for (const km_link *link = links; link < links + count; link++)
        if (link->repeats)
            apply(link->op, link->operand, x, vectors, true);
        else
            apply(link->op, link->operand + at, x, vectors, false);
}

void km_apply_chain(const km_link *links, int count, const float *in, int length, float *out)
{
    km_floats x[VECTORS];
    int at = 0;
    for (; at + 4 * VECTORS <= length; at += 4 * VECTORS) {
        follow(links, count, in, at, x, VECTORS);
        KM_UNROLL for (int v = 0; v < VECTORS; v++) km_store_vector(out + at + 4 * v, x[v]);
    }
    for (; at < length; at += 4) {
        follow(links, count, in, at, x, 1);
        km_store_some(out + at, x[0], length - at);
    }
}
