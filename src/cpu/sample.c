/* Sampling images at places that tensors give, as a step of a program. */
#include "cpu/kernels/sample.h"

#include "cpu/jobs.h"

enum { SAMPLES, HEIGHT, WIDTH, CHANNELS };

/* Those for row `y` of sample `n`. An axis of size 1 broadcasts. */
static km_places places_of(const km_value *places, size_t n, size_t y)
{
    const int *sizes = places->shape.dims;
    size_t row = n % sizes[SAMPLES] * sizes[HEIGHT] + y % sizes[HEIGHT];
    return (km_places){(const float *)places->data + row * sizes[WIDTH], sizes[WIDTH] > 1};
}

static void prepare_sample(km_program *p, km_job *job)
{
    (void)p;
    km_reserve_scratch(job, km_dim(job->outputs[0], CHANNELS));
}

static void run_sample(km_job *job)
{
    const km_sampling *how = job->attributes;
    const km_value *images = job->inputs[KM_SAMPLED_IMAGES];
    const int32_t *sources = job->inputs[KM_SAMPLED_SOURCES]->data;
    const int *sizes = job->outputs[0]->shape.dims;
    float *out = job->outputs[0]->data, *filler = job->scratch;
    for (int i = 0; i < sizes[CHANNELS]; i++)
        filler[i] = *(const float *)job->inputs[KM_SAMPLED_FILLER]->data;
    km_sampler from = {
        .filler = filler,
        .height = km_dim(images, HEIGHT),
        .width = km_dim(images, WIDTH),
        .channels = sizes[CHANNELS],
        .is_nearest = how->is_nearest,
        .stays_inside = how->stays_inside,
    };
    for (int n = 0; n < sizes[SAMPLES]; n++) {
        size_t source = km_checked_index(sources[n], km_dim(images, SAMPLES), false);
        from.pixels = (float *)images->data + source * from.height * from.width * from.channels;
        for (int y = 0; y < sizes[HEIGHT]; y++, out += (size_t)sizes[WIDTH] * from.channels)
            km_sample_pixels(&from, places_of(job->inputs[KM_SAMPLED_ROWS], n, y),
                             places_of(job->inputs[KM_SAMPLED_COLUMNS], n, y), sizes[WIDTH], out);
    }
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_SAMPLE, run_sample, prepare_sample},
    {0},
};
const km_feature km_cpu_sample = {km_cpu_role, PRIMITIVES};
