/*
 * Where only 1 x 1 convolutions of stride 2 read a product, as between the stages of a ResNet,
 * three of its four pixels are never used. The stride moves to the steps before, which leave those
 * out.
 */
#include "ir/build.h"
#include "passes/passes.h"

/* In a step's `position`, which until then counts those of its readers that halve it. */
enum { HALVED = -1 };

static bool skips_odd(const km_window_axis *axis)
{
    return axis->size == 1 && axis->stride == 2 && !axis->before;
}

/* What made the source of `step`, if that reads only its even rows and columns. */
static km_step *subsampled_by(const km_step *step)
{
    const km_sliding *s = step->attributes;
    if (step->primitive != KM_CONVOLUTION || !skips_odd(&s->height) || !skips_odd(&s->width))
        return NULL;
    const km_value *source = step->inputs[KM_SOURCE];
    return km_rank(source) == 4 && !source->is_static ? source->producer : NULL;
}

static int half(int size) { return (size + 1) / 2; }

/* The even rows and columns of `x`, which is read as a map like `result`. */
static km_value *halved(km_program *p, km_value *x, const km_value *result)
{
    km_shape shape = result->shape;
    shape.dims[3] = km_count(x) / km_shape_product(&shape, 0, 3);
    x = km_reshape(p, x, shape);
    const km_step *step = x->producer;
    km_sliding *s = step && step->primitive == KM_CONVOLUTION ? step->attributes : NULL;
    bool takes_stride = s && x->readers == 1 && s->groups == 1 && !step->inputs[KM_RESIDUAL] &&
                        s->height.out == shape.dims[1] && s->width.out == shape.dims[2] &&
                        step->columns == shape.dims[3];
    for (int axis = 1; axis <= 2; axis++) {
        int size = half(shape.dims[axis]);
        if (takes_stride) {
            x->shape.dims[axis] = s->axes[axis].out = size;
            s->axes[axis].stride = km_size_times(s->axes[axis].stride, 2);
        } else {
            x = km_slice(p, x, axis, 0, size, 2);
        }
    }
    return x;
}

static void halve_product(km_program *p, km_step *step)
{
    km_value *result = step->outputs[0], **inputs = step->inputs;
    inputs[KM_SOURCE] = halved(p, inputs[KM_SOURCE], result);
    if (inputs[KM_RESIDUAL]) inputs[KM_RESIDUAL] = halved(p, inputs[KM_RESIDUAL], result);
    for (int axis = 1; axis <= 2; axis++) result->shape.dims[axis] = half(result->shape.dims[axis]);
    ((km_matrices *)step->attributes)->rows = km_shape_product(&result->shape, 0, 3);
    step->position = HALVED;
}

void km_advance_strides(km_program *p)
{
    KM_EACH (km_step, step, p->steps) {
        step->position = 0;
        km_step *before = subsampled_by(step);
        if (before) before->position++;
    }
    /* The steps are listed anew, so that slices fall into place. */
    const km_origin *outer = km_blame;
    km_list steps = p->steps;
    p->steps = (km_list){0};
    KM_EACH (km_step, step, steps) {
        km_blame = step->origin;
        const km_step *before = subsampled_by(step);
        km_sliding *s = step->attributes;
        for (int axis = 1; axis <= 2 && before && before->position == HALVED; axis++) {
            s->axes[axis].in = half(s->axes[axis].in);
            s->axes[axis].stride = 1;
        }
        if (step->primitive == KM_MATMUL && step->position == step->outputs[0]->readers &&
            ((km_matrices *)step->attributes)->batches == 1 && km_count(step->outputs[0]) &&
            step->columns == km_dim(step->outputs[0], -1))
            halve_product(p, step);
        km_list_add(p->arena, &p->steps, step);
    }
    km_blame = outer;
    km_prune(p);
}
