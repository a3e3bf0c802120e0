/* Reading images between their pixels, at places that tensors give. */
#include "cpu/jobs.h"

#include <math.h>
#include <string.h>

typedef struct {
    const float *pixels;
    const float *filler; /* a whole pixel of it */
    int height, width, channels;
} image;

static bool is_within(const image *from, float row, float column)
{
    return row >= 0 && row <= (float)(from->height - 1) && column >= 0 &&
           column <= (float)(from->width - 1);
}

/* `row` and `column` are whole numbers. Past 2^24 a float may round up to beyond the edge. */
static const float *pixel_at(const image *from, float row, float column)
{
    if (!is_within(from, row, column)) return from->filler;
    size_t y = km_min((int)row, from->height - 1), x = km_min((int)column, from->width - 1);
    return from->pixels + (y * from->width + x) * from->channels;
}

/* The terms are in TensorFlow's order, as an image of integers shows every rounding. */
static void blend(const image *from, float row, float column, bool stays_inside, float *out)
{
    float top = floorf(row), left = floorf(column), bottom = top + 1, right = left + 1;
    float down = row - top, up = bottom - row, forth = column - left, back = right - column;
    if (stays_inside) {
        bottom = ceilf(row);
        right = ceilf(column);
    }
    const float *a = pixel_at(from, top, left), *b = pixel_at(from, top, right);
    const float *c = pixel_at(from, bottom, left), *d = pixel_at(from, bottom, right);
    for (int i = 0; i < from->channels; i++)
        out[i] = up * (back * a[i] + forth * b[i]) + down * (back * c[i] + forth * d[i]);
}

/* The places for row `y` of sample `n`. They are `step` apart, which is 0 if they broadcast. */
static const float *places_of(const km_value *places, size_t n, size_t y, size_t *step)
{
    const int *sizes = places->shape.dims;
    *step = sizes[2] > 1;
    return (const float *)places->data + (n % sizes[0] * sizes[1] + y % sizes[1]) * sizes[2];
}

static void prepare_sample(km_program *p, km_job *job)
{
    (void)p;
    job->scratch_bytes = km_tensor_bytes(KM_FLOAT32, &KM_SHAPE(km_dim(job->outputs[0], 3)));
}

static void run_sample(km_job *job)
{
    const km_sampling *how = job->attributes;
    const km_value *images = job->inputs[KM_SAMPLED_IMAGES];
    const int32_t *sources = job->inputs[KM_SAMPLED_SOURCES]->data;
    const int *sizes = job->outputs[0]->shape.dims;
    float *out = job->outputs[0]->data, *filler = job->scratch;
    image from = {NULL, filler, km_dim(images, 1), km_dim(images, 2), km_dim(images, 3)};
    for (int i = 0; i < from.channels; i++)
        filler[i] = *(const float *)job->inputs[KM_SAMPLED_FILLER]->data;

    for (int n = 0; n < sizes[0]; n++) {
        size_t source = km_checked_index(sources[n], km_dim(images, 0), false);
        from.pixels = (const float *)images->data + source * from.height * from.width * sizes[3];
        for (int y = 0; y < sizes[1]; y++) {
            size_t row_step = 0, column_step = 0;
            const float *row = places_of(job->inputs[KM_SAMPLED_ROWS], n, y, &row_step);
            const float *column = places_of(job->inputs[KM_SAMPLED_COLUMNS], n, y, &column_step);
            for (int x = 0; x < sizes[2]; x++, row += row_step, column += column_step) {
                bool is_lost = how->stays_inside ? !is_within(&from, *row, *column)
                                                 : !isfinite(*row + *column);
                if (is_lost || how->is_nearest)
                    memcpy(out, is_lost ? filler : pixel_at(&from, roundf(*row), roundf(*column)),
                           from.channels * sizeof *out);
                else
                    blend(&from, *row, *column, how->stays_inside, out);
                out += from.channels;
            }
        }
    }
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_SAMPLE, run_sample, prepare_sample},
    {0},
};
const km_feature km_cpu_sample = {km_cpu_role, PRIMITIVES};
