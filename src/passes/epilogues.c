/* Fusing: a step with an epilogue takes over the arithmetic that follows it. */
#include "ir/build.h"
#include "passes/passes.h"

enum { ACTIVATION = KM_EPILOGUE_INPUTS };

/* A step that an epilogue could do, applied to `source`. */
typedef struct {
    int slot; /* KM_SCALE, KM_BIAS, KM_RESIDUAL or ACTIVATION */
    km_value *source, *operand;
    km_activation activation;
} stage;

/* Whether `operand`, broadcast to `result`, simply repeats in memory. */
static bool repeats_along(const km_value *operand, const km_value *result)
{
    int first = 0;
    while (first < km_rank(operand) && operand->shape.dims[first] == 1) first++;
    for (int axis = first; axis < km_rank(operand); axis++)
        if (operand->shape.dims[axis] != km_dim(result, axis - km_rank(operand))) return false;
    return true;
}

/* Expressions have not been joined yet, so each has one term. `side` is the operand to follow. */
static bool read_stage(const km_step *step, int side, stage *found)
{
    const km_term *term = ((km_expression *)step->attributes)->terms;
    if (km_is_activation(term->op)) {
        *found = (stage){.slot = ACTIVATION, .source = step->inputs[0]};
        found->activation = (km_activation){term->op, term->a, term->b};
        return side == 0;
    }
    if ((term->op != KM_ADD && term->op != KM_MULTIPLY) || term->dtype != KM_FLOAT32) return false;
    km_value *result = step->outputs[0], *operand = step->inputs[1 - side];
    *found = (stage){
        .slot = term->op == KM_MULTIPLY ? KM_SCALE : KM_BIAS,
        .source = step->inputs[side],
        .operand = operand,
    };
    int count = km_count(result);
    if (!count || km_count(found->source) != count || found->source->is_static) return false;
    if (operand->is_static && repeats_along(operand, result)) return true;
    found->slot = KM_RESIDUAL;
    return term->op == KM_ADD && km_count(operand) == count;
}

/* The step with an epilogue that made `value` for one reader alone, perhaps through a view. */
static km_step *sole_producer(km_value *value)
{
    const km_value *made = km_viewed(value);
    km_step *step = value->readers == 1 && made->readers == 1 ? made->producer : NULL;
    return step && step->flags & KM_HAS_EPILOGUE ? step : NULL;
}

static km_value *combine(km_program *p, km_scalar_op op, km_value *a, km_value *b)
{
    return km_elementwise(p, (km_term){.op = op, .dtype = KM_FLOAT32}, (km_value *[]){a, b}, 2);
}

static bool take_vector(km_program *p, km_step *host, const stage *next)
{
    km_value **inputs = host->inputs;
    int length = km_count(next->operand);
    if (host->columns % length) return false;
    for (int slot = KM_SCALE; slot <= KM_BIAS; slot++) {
        int other = inputs[slot] ? km_count(inputs[slot]) : 1;
        if (other != length && other != 1 && length != 1) return false;
    }

    km_value *operand = km_reshape(p, next->operand, KM_SHAPE(length));
    if (next->slot == KM_SCALE && inputs[KM_BIAS])
        inputs[KM_BIAS] = combine(p, KM_MULTIPLY, inputs[KM_BIAS], operand);
    if (inputs[next->slot])
        operand =
            combine(p, next->slot == KM_SCALE ? KM_MULTIPLY : KM_ADD, inputs[next->slot], operand);
    inputs[next->slot] = operand;
    return true;
}

/* Stages must come in the epilogue's own order. */
static bool take_stage(km_program *p, km_step *host, const stage *next)
{
    if (host->activation.kind) return false;
    if (next->slot == ACTIVATION) {
        host->activation = next->activation;
        return true;
    }
    if (host->inputs[KM_RESIDUAL]) return false;
    if (next->slot != KM_RESIDUAL) return take_vector(p, host, next);
    if (host->primitive == KM_DEPTHWISE) return false;
    host->inputs[KM_RESIDUAL] = next->operand;
    return true;
}

/* Merges `step` into the one that made its input, which takes its place. */
static km_step *merge_backwards(km_program *p, km_step *step)
{
    stage next;
    for (int side = 0; side < 2 && step->primitive == KM_ELEMENTWISE; side++) {
        km_step *host = read_stage(step, side, &next) ? sole_producer(next.source) : NULL;
        if (!host || !take_stage(p, host, &next)) continue;
        if (next.source->producer != host) km_note_fused(host, next.source->producer);
        km_note_fused(host, step);
        host->outputs[0] = step->outputs[0];
        host->outputs[0]->producer = host;
        return host;
    }
    return NULL;
}

/* Takes over the zeros that `pad` adds to the input of a window, if that is exact. */
static bool absorb_padding(km_step *step, const km_step *pad)
{
    km_primitive primitive = step->primitive;
    if (primitive != KM_CONVOLUTION && primitive != KM_DEPTHWISE && primitive != KM_POOL)
        return false;
    km_sliding *sliding = step->attributes;
    const km_padding *padding = pad->attributes;
    km_value *source = pad->inputs[0];
    if (*(float *)pad->inputs[1]->data != 0 || km_dim(source, 0) != sliding->batch ||
        km_dim(source, -1) != sliding->channels)
        return false;
    for (int at = 0; at < 3 && !sliding->pads_with_zeros; at++) {
        const km_window_axis *axis = &sliding->axes[at];
        int reach = (axis->out - 1) * axis->stride + (axis->size - 1) * axis->dilation;
        if (axis->before || reach >= axis->in) return false;
    }
    for (int axis = km_rank(source) - 2, at = 2; axis > 0; axis--, at--) {
        sliding->axes[at].in = km_dim(source, axis);
        sliding->axes[at].before += padding->before[axis];
    }
    sliding->pads_with_zeros = true;
    step->inputs[KM_SOURCE] = source;
    return true;
}

void km_fuse_epilogues(km_program *p)
{
    /* Steps added meanwhile are static, and need no place in the list. */
    int count = p->steps.count;
    for (int at = 0; at < count; at++) {
        km_step *step = p->steps.items[at];
        const km_step *pad =
            step->input_count && step->inputs[0] ? step->inputs[0]->producer : NULL;
        if (pad && pad->primitive == KM_PAD && absorb_padding(step, pad)) km_note_fused(step, pad);
        km_step *host = merge_backwards(p, step);
        step = host ? host : step;
        step->position = at;
        p->steps.items[at] = step;
    }
    /* A step that took over another is listed twice, and runs in the later place. */
    int kept = 0;
    for (int at = 0; at < count; at++) {
        km_step *step = p->steps.items[at];
        if (step->position == at) p->steps.items[kept++] = step;
    }
    p->steps.count = kept;
    km_prune(p);
}
