/* tf.image.resize as a step of a program. */
#include "cpu/resize.h"

#include "cpu/spans.h"

enum { BATCH, HEIGHT, WIDTH, CHANNELS };

void km_prepare_resize(km_program *p, km_job *job)
{
    const km_resizing *how = job->attributes;
    km_image_spans *spans = job->prepared;
    const int *from = job->inputs[0]->shape.dims;
    const int *to = job->outputs[0]->shape.dims;
    spans->rows = km_spans(p->arena, from[HEIGHT], to[HEIGHT], how->method, how->antialias);
    spans->columns = km_spans(p->arena, from[WIDTH], to[WIDTH], how->method, how->antialias);
    job->scratch_bytes = km_tensor_bytes(KM_FLOAT32, &KM_SHAPE(from[WIDTH], from[CHANNELS]));
}

void km_run_resize(km_job *job)
{
    const km_image_spans *spans = job->prepared;
    const int *from = job->inputs[0]->shape.dims;
    const int *to = job->outputs[0]->shape.dims;
    const float *in = job->inputs[0]->data;
    float *out = job->outputs[0]->data;
    int length = from[WIDTH] * from[CHANNELS];
    for (int image = 0; image < from[BATCH]; image++, in += (size_t)from[HEIGHT] * length) {
        for (int y = 0; y < to[HEIGHT]; y++, out += (size_t)to[WIDTH] * to[CHANNELS]) {
            km_mix_rows(&spans->rows[y], in, length, job->scratch);
            km_mix_pixels(spans->columns, to[WIDTH], to[CHANNELS], job->scratch, out);
        }
    }
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_RESIZE, km_run_resize, km_prepare_resize, sizeof(km_image_spans)},
    {0},
};
const km_feature km_cpu_resize = {km_cpu_role, PRIMITIVES};
