/* tf.image.resize as a step of a program. */
#include "cpu/spans.h"
#include "keras/layers/config.h"

typedef struct {
    km_interpolation method;
    int antialias;
    const km_span *rows, *columns;
} resize_options;

static void prepare_resize(km_program *p, km_step *step)
{
    resize_options *options = step->options;
    const int *from = step->inputs[0]->shape.dims;
    const int *to = step->outputs[0]->shape.dims;
    options->rows = km_spans(p->arena, from[1], to[1], options->method, options->antialias);
    options->columns = km_spans(p->arena, from[2], to[2], options->method, options->antialias);
    step->scratch_bytes = km_tensor_bytes(KM_FLOAT32, &KM_SHAPE(from[2], from[3]));
}

static void run_resize(km_step *step)
{
    const resize_options *options = step->options;
    const int *from = step->inputs[0]->shape.dims;
    const int *to = step->outputs[0]->shape.dims;
    const float *in = step->inputs[0]->data;
    float *out = step->outputs[0]->data;
    int length = from[2] * from[3];
    for (int image = 0; image < from[0]; image++, in += (size_t)from[1] * length) {
        for (int y = 0; y < to[1]; y++, out += (size_t)to[2] * to[3]) {
            km_mix_rows(&options->rows[y], in, length, step->scratch);
            km_mix_pixels(options->columns, to[2], to[3], step->scratch, out);
        }
    }
}

static const km_op resize_op = {"resize", run_resize, prepare_resize, 0};

/* Nearest neighbours along one axis, for the types that must not pass through floats. */
static km_value *pick_nearest(km_program *p, km_value *x, int axis, int size)
{
    const km_span *spans = km_spans(p->arena, km_dim(x, axis), size, KM_NEAREST, false);
    km_value *indices = km_blank_constant(p, KM_INT32, KM_SHAPE(size));
    for (int i = 0; i < size; i++) ((int *)indices->data)[i] = spans[i].first;
    return km_gather(p, x, indices, axis, false);
}

km_value *km_resize(km_program *p, km_value *x, int height, int width, const char *method,
                    bool antialias)
{
    resize_options options = {km_interpolation_named(method), antialias, NULL, NULL};
    if (km_rank(x) != 4 || !km_dim(x, 1) || !km_dim(x, 2) || !height || !width)
        km_fail(KM_BAD_CONFIG,
                "cannot resize %S to %d x %d: expected a batch of images, none empty", &x->shape,
                height, width);
    km_shape shape = KM_SHAPE(km_dim(x, 0), height, width, km_dim(x, 3));
    bool picks = options.method == KM_NEAREST && x->dtype != KM_FLOAT32;
    if (picks && !p->is_symbolic) return pick_nearest(p, pick_nearest(p, x, 1, height), 2, width);
    km_dtype dtype = picks ? x->dtype : KM_FLOAT32;
    x = km_cast(p, x, KM_FLOAT32);
    x = km_emit(p, &resize_op, &x, 1, &options, sizeof options, KM_FLOAT32, shape);
    return km_cast(p, km_keeping_rows(x, true), dtype);
}
