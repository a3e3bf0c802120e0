/*
 * Resizing images whose pixels do not fill a vector. A band of output rows is transposed, so that
 * each of its columns is mixed as one wide pixel.
 */
#include "cpu/resize.h"
#include "cpu/kernels/strided.h"
#include "cpu/kernels/wide-resize.h"

enum { BAND = KM_WIDE_PIXEL, MOST_CHANNELS = 3, LONGEST_ROW = 16384, MOST_SHRINKING = 2 };

typedef struct {
    int rows, channels, bands;
    int from_length, to_length; /* of a row, in floats */
} banding;

static banding banding_of(const km_job *job)
{
    const km_value *in = job->inputs[0], *out = job->outputs[0];
    int rows = km_dim(out, 1), channels = km_dim(out, 3);
    return (banding){rows, channels, km_divide_up(rows, BAND), km_dim(in, 2) * channels,
                     km_dim(out, 2) * channels};
}

/* Some output rows, their spans, and the image that they read. */
typedef struct {
    const float *in;
    const km_span *spans;
    float *out;
    int rows;
} band;

static band band_of(const km_job *job, const banding *b, int task)
{
    size_t image = task / b->bands;
    int first = task % b->bands * BAND;
    return (band){
        .in = (float *)job->inputs[0]->data + image * km_dim(job->inputs[0], 1) * b->from_length,
        .spans = ((const km_image_spans *)job->prepared)->rows + first,
        .out = (float *)job->outputs[0]->data + (image * b->rows + first) * b->to_length,
        .rows = km_min(BAND, b->rows - first),
    };
}

static void mix_band(void *context, int task, int thread)
{
    const km_job *job = context;
    const km_image_spans *spans = job->prepared;
    banding b = banding_of(job);
    band own = band_of(job, &b, task);
    float *columns = km_thread_scratch(job, thread), *mixed = columns + BAND * b.from_length;
    /* A short last band repeats its last row. */
    for (int row = 0; row < BAND; row++)
        km_mix_wide_pixels(own.spans + km_min(row, own.rows - 1), 1, b.from_length, own.in,
                           mixed + row * b.from_length);
    km_transpose_floats(mixed, b.from_length, columns, BAND, BAND, b.from_length);
    km_mix_wide_pixels(spans->columns, b.to_length / b.channels, BAND * b.channels, columns, mixed);
    km_transpose_floats(mixed, BAND, own.out, b.to_length, b.to_length, own.rows);
}

/* Each pixel is a copy of the nearest. */
static void pick_band(void *context, int task, int thread)
{
    const km_job *job = context;
    const km_image_spans *spans = job->prepared;
    banding b = banding_of(job);
    band own = band_of(job, &b, task);
    int32_t *positions = (int32_t *)km_thread_scratch(job, thread);
    int width = b.to_length / b.channels;
    for (int x = 0; x < width; x++) positions[x] = spans->columns[x].first;
    for (size_t row = 0; row < own.rows; row++)
        km_gather_entries((const char *)(own.in + (size_t)own.spans[row].first * b.from_length),
                          positions, width, b.channels * (int)sizeof(float),
                          (char *)(own.out + row * b.to_length));
}

static km_interpolation method_of(const km_step *step)
{
    return step->primitive == KM_RESIZE ? ((const km_resizing *)step->attributes)->method
                                        : ((const km_resampling *)step->attributes)->method;
}

static void run(km_job *job)
{
    km_parallel(method_of(job->step) == KM_NEAREST ? pick_band : mix_band, job,
                km_dim(job->outputs[0], 0) * banding_of(job).bands,
                km_threads_for(16.0 * km_count(job->outputs[0])));
}

static bool take(km_program *p, km_job *job)
{
    banding b = banding_of(job);
    int longest = km_max(b.from_length, b.to_length);
    /* An image that shrinks much has few pixels left to mix, and long spans. */
    bool shrinks = b.to_length < b.from_length / MOST_SHRINKING ||
                   b.rows < km_dim(job->inputs[0], 1) / MOST_SHRINKING;
    if (shrinks || b.channels > MOST_CHANNELS || b.rows < BAND || b.from_length < KM_WIDE_PIXEL ||
        longest > LONGEST_ROW)
        return false;
    (job->step->primitive == KM_RESIZE ? km_prepare_resize : km_prepare_resample)(p, job);
    km_reserve_scratch(job, (uint64_t)BAND * (b.from_length + longest));
    job->run = run;
    return true;
}

static const km_cpu_shortcut SHORTCUTS[] = {
    {KM_RESIZE, take},
    {KM_RESAMPLE, take},
    {0},
};
const km_feature km_cpu_narrow_resizing = {km_cpu_shortcuts_role, SHORTCUTS};
