/* The one source of random numbers. The distributions are Keras's, but the draws are not. */
#pragma once

#include <stdint.h>

typedef enum {
    KM_UNIFORM,         /* above 0 and below 1 */
    KM_NORMAL,          /* of mean 0 and deviation 1 */
    KM_TRUNCATED_NORMAL /* the same, drawn again when past 2 */
} km_distribution;

typedef struct {
    uint64_t state;
} km_stream;

km_stream km_seeded_stream(uint64_t seed);
double km_draw(km_stream *stream, km_distribution distribution);
