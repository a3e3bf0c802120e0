#include "cpu/kernels/contenders.h"

#include "cpu/kernels/simd.h"

enum { LANES = KM_CONTENDER_LANES };

#define EACH_VECTOR(v) KM_UNROLL for (int v = 0; v < LANES / 4; v++)

/* A number that at least `count` values reach: that rank among the largest of each lane. */
static float bound_of(const float *values, int length, int count)
{
    km_floats tops[LANES / 4], bounds = km_splat(-__builtin_inff());
    EACH_VECTOR (v) tops[v] = bounds;
    for (int at = 0; at + LANES <= length; at += LANES)
        EACH_VECTOR (v) tops[v] = km_at_least(tops[v], km_load_vector(values + at + 4 * v));
    float lanes[LANES];
    km_ints ranks[LANES / 4] = {0};
    EACH_VECTOR (v) km_store_vector(lanes + 4 * v, tops[v]);
    for (int lane = 0; lane < LANES; lane++)
        EACH_VECTOR (v) ranks[v] -= lanes[lane] >= tops[v];
    EACH_VECTOR (v) bounds = km_at_least(bounds, km_blend(ranks[v] >= count, tops[v], bounds));
    bounds = km_at_least(bounds, KM_SHUFFLE(bounds, bounds, 2, 3, 0, 1));
    return bounds[0] > bounds[1] ? bounds[0] : bounds[1];
}

/* A bit for each of sixteen values that is not below the bound. */
KM_INLINE unsigned reaching(const float *values, float bound)
{
    km_ints below[LANES / 4], bits = {0};
    EACH_VECTOR (v) below[v] = km_load_vector(values + 4 * v) < bound;
    if (!km_any(~(below[0] & below[1] & below[2] & below[3]))) return 0;
    EACH_VECTOR (v) bits |= ~below[v] & (km_ints){1, 2, 4, 8} << 4 * v;
    return bits[0] | bits[1] | bits[2] | bits[3];
}

int km_find_contenders(const float *values, int length, int count,
                       int32_t positions[KM_MOST_CONTENDERS])
{
    float bound = bound_of(values, length, count);
    int found = 0;
    for (int first = 0; first < length; first += LANES) {
        /* The last block overlaps the one before it. */
        int overlap = first + LANES > length ? first + LANES - length : 0;
        for (unsigned bits = reaching(values + first - overlap, bound) >> overlap; bits;
             bits &= bits - 1) {
            if (found == KM_MOST_CONTENDERS) return 0;
            positions[found++] = first + __builtin_ctz(bits);
        }
    }
    return found;
}
