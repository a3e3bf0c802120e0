#include "cpu/epilogue.h"

#include "base/parallel.h"
#include "cpu/kernels/gemm.h"
#include "cpu/statics.h"

km_value *km_emit_ending(km_program *p, const km_op *op, km_value *source, km_value *kernel,
                         const void *options, size_t options_size, const km_shape *shape)
{
    km_value *inputs[KM_EPILOGUE_INPUTS] = {source, kernel};
    return km_keeping_rows(
        km_emit(p, op, inputs, KM_EPILOGUE_INPUTS, options, options_size, KM_FLOAT32, *shape),
        true);
}

static const float *spread(km_program *p, km_value **input, int columns, float absent)
{
    float *values = KM_ARRAY(p->arena, float, km_packed_floats(1, columns) + 4);
    int given = *input ? km_count(*input) : 1;
    values[0] = absent;
    if (*input) km_evaluate(*input, values);
    for (int at = given; at < columns; at++) values[at] = values[at - given];
    *input = NULL;
    return values;
}

void km_prepare_ending(km_program *p, km_step *step, bool needs_scale)
{
    km_ending *ending = step->options;
    km_epilogue *epilogue = &ending->prepared;
    *epilogue = km_plain_epilogue();
    if (needs_scale || step->inputs[KM_SCALE] || step->inputs[KM_BIAS]) {
        epilogue->scale = spread(p, &step->inputs[KM_SCALE], ending->columns, 1);
        epilogue->bias = spread(p, &step->inputs[KM_BIAS], ending->columns, -0.0F);
    }
    if (ending->activation.kind == KM_CLAMP) {
        epilogue->low = ending->activation.a;
        epilogue->high = ending->activation.b;
    } else {
        epilogue->later = ending->activation;
    }
}

km_epilogue km_epilogue_of(const km_step *step)
{
    km_epilogue epilogue = ((const km_ending *)step->options)->prepared;
    if (step->inputs[KM_RESIDUAL]) epilogue.residual = step->inputs[KM_RESIDUAL]->data;
    return epilogue;
}

/* A part stays in the first-level cache between the epilogue's two passes. */
enum { SHORTEST_ROW = 64, PART_FLOATS = 2048 };

static void prepare_pointwise(km_program *p, km_step *step)
{
    km_ending *ending = step->options;
    int period = 1;
    for (int i = KM_SCALE; i <= KM_BIAS; i++)
        if (step->inputs[i]) period = km_max(period, km_count(step->inputs[i]));
    ending->columns =
        period < SHORTEST_ROW ? 4 * period * km_divide_up(SHORTEST_ROW, period) : period;
    km_prepare_ending(p, step, false);
    step->flops = km_count(step->outputs[0]);
}

static int part_floats(const km_step *step)
{
    return km_round_up(PART_FLOATS, ((const km_ending *)step->options)->columns);
}

static void pointwise_part(void *context, int part, int thread)
{
    (void)thread;
    const km_step *step = context;
    int size = part_floats(step);
    int start = part * size;
    int count = km_min(size, (int)step->flops - start);
    const float *in = (float *)step->inputs[KM_SOURCE]->data + start;
    float *out = (float *)step->outputs[0]->data + start;
    km_epilogue whole = km_epilogue_of(step);
    km_epilogue epilogue = km_epilogue_at(&whole, 0, start);
    if (epilogue.later.kind && !epilogue.scale && !epilogue.residual)
        km_activate_floats(&epilogue.later, in, out, count);
    else
        km_finish(&epilogue, in, out, count, ((const km_ending *)step->options)->columns);
}

static void run_pointwise(km_step *step)
{
    km_parallel(pointwise_part, step, km_divide_up((int)step->flops, part_floats(step)),
                km_threads_for(16 * step->flops));
}

const km_op km_pointwise_op = {"pointwise", run_pointwise, prepare_pointwise,
                               KM_OP_EPILOGUE | KM_OP_IN_PLACE};

km_value *km_activate(km_program *p, km_value *x, km_activation activation)
{
    x = km_cast(p, x, KM_FLOAT32);
    if (activation.kind == KM_IDENTITY) return x;
    km_ending ending = {activation};
    return km_emit_ending(p, &km_pointwise_op, x, NULL, KM_OPTIONS(ending), &x->shape);
}

km_value *km_unary(km_program *p, km_activation_kind kind, km_value *x)
{
    return km_activate(p, x, (km_activation){kind});
}

km_value *km_clamp(km_program *p, km_value *x, float low, float high)
{
    return km_activate(p, x, (km_activation){KM_CLAMP, low, high});
}

km_value *km_affine(km_program *p, km_value *x, float scale, float offset)
{
    x = km_cast(p, x, KM_FLOAT32);
    if (scale != 1) x = km_multiply(p, x, km_scalar(p, scale));
    return offset != 0 ? km_add(p, x, km_scalar(p, offset)) : x;
}
