#include "base/random.h"

#include "base/collections.h"
#include "base/series.h"

#include <math.h>

km_stream km_seeded_stream(uint64_t seed) { return (km_stream){km_hash(1, &seed, sizeof seed)}; }

/* The hash of a counter. */
static double uniform(km_stream *stream)
{
    stream->state += 0x9e3779b97f4a7c15U;
    return ((double)(km_hash(0, &stream->state, sizeof stream->state) >> 11) + 0.5) * 0x1p-53;
}

double km_draw(km_stream *stream, km_distribution distribution)
{
    if (distribution == KM_UNIFORM) return uniform(stream);
    for (;;) { /* Box and Muller's method */
        double radius = sqrt(-2 * km_log(uniform(stream)));
        double value = radius * km_sin_pi(2 * uniform(stream) + 0.5);
        if (distribution == KM_NORMAL || fabs(value) <= 2) return value;
    }
}
