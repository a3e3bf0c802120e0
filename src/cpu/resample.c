/* TensorFlow 1's resizing. Positions are found in float, as it finds them. */
#include "cpu/resize.h"

#include <math.h>

enum { MOST_TAPS = 4 };

/* Keys's cubic, with a = -0.75. */
static float cubic(float x)
{
    return x <= 1 ? (1.25F * x - 2.25F) * x * x + 1 : -0.75F * (x - 1) * (x - 2) * (x - 2);
}

/* Taps come in order. One that lies outside the image reads its edge. */
static void add_tap(km_span *span, float *weights, float position, int size, float weight)
{
    int at = position >= (float)(size - 1) ? size - 1 : position > 0 ? (int)position : 0;
    if (!span->count) span->first = at;
    int tap = km_min(at - span->first, MOST_TAPS - 1);
    span->count = tap + 1;
    weights[tap] += weight;
}

static km_span *spans_of(km_arena *arena, int from, int to, const km_resampling *how)
{
    km_span *spans = KM_ARRAY(arena, km_span, to);
    float *weights = km_arena_take(arena, to, MOST_TAPS * sizeof(float));
    int ends = how->aligns_corners && to > 1;
    float step = (float)(from - ends) / (float)(to - ends);
    for (int i = 0; i < to; i++, weights += MOST_TAPS) {
        km_span *span = &spans[i];
        span->weights = weights;
        float source = (float)i * step, below = floorf(source), fraction = source - below;
        if (how->method == KM_NEAREST) {
            add_tap(span, weights, how->aligns_corners ? roundf(source) : below, from, 1);
        } else if (how->method == KM_BILINEAR) {
            add_tap(span, weights, below, from, 1 - fraction);
            add_tap(span, weights, ceilf(source), from, fraction);
        } else {
            fraction = rintf(fraction * 1024) / 1024; /* its cubic is a table */
            for (int tap = -1; tap <= 2; tap++)
                add_tap(span, weights, below + (float)tap, from,
                        cubic(fabsf((float)tap - fraction)));
        }
    }
    return spans;
}

void km_prepare_resample(km_program *p, km_job *job)
{
    const km_value *in = job->inputs[0], *out = job->outputs[0];
    km_image_spans *spans = job->prepared;
    spans->rows = spans_of(p->arena, km_dim(in, 1), km_dim(out, 1), job->attributes);
    spans->columns = spans_of(p->arena, km_dim(in, 2), km_dim(out, 2), job->attributes);
    job->scratch_bytes = km_bytes(in) / km_dim(in, 0) / km_dim(in, 1);
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_RESAMPLE, km_run_resize, km_prepare_resample, sizeof(km_image_spans)},
    {0},
};
const km_feature km_cpu_resample = {km_cpu_role, PRIMITIVES};
