#include "cpu/window.h"
#include "passes/passes.h"

/* A step that an epilogue could do, applied to `source`. */
typedef struct {
    int slot; /* KM_SCALE, KM_BIAS or KM_RESIDUAL; KM_EPILOGUE_INPUTS for an activation */
    km_value *source, *operand;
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

static bool read_stage(const km_step *step, int side, stage *found)
{
    if (step->op == &km_pointwise_op) {
        *found = (stage){KM_EPILOGUE_INPUTS, step->inputs[KM_SOURCE]};
        return side == 0;
    }
    if (step->op != &km_binary_op || step->outputs[0]->dtype != KM_FLOAT32) return false;
    km_binary_kind kind = *(km_binary_kind *)step->options;
    km_value *result = step->outputs[0];
    km_value *operand = step->inputs[1 - side];
    *found = (stage){kind == KM_MULTIPLY ? KM_SCALE : KM_BIAS, step->inputs[side], operand};
    int count = km_count(result);
    if ((kind != KM_ADD && kind != KM_MULTIPLY) || !count || km_count(found->source) != count ||
        found->source->is_static)
        return false;
    if (operand->is_static && repeats_along(operand, result)) return true;
    found->slot = KM_RESIDUAL;
    return kind == KM_ADD && km_count(operand) == count;
}

/* The step with an epilogue that made `value` for one reader alone, seen through views. */
static km_step *sole_producer(const km_value *value)
{
    for (; value->readers == 1 && value->producer; value = value->producer->inputs[0]) {
        unsigned flags = value->producer->op->flags;
        if (!(flags & KM_OP_VIEW)) return flags & KM_OP_EPILOGUE ? value->producer : NULL;
    }
    return NULL;
}

static km_value *flat(km_program *p, km_value *x)
{
    return km_reshape(p, x, KM_SHAPE(km_count(x)));
}

static bool take_vector(km_program *p, km_step *host, const stage *next)
{
    km_value **inputs = host->inputs;
    int columns = ((km_ending *)host->options)->columns;
    int length = km_count(next->operand);
    if (columns % length) return false;
    for (int slot = KM_SCALE; slot <= KM_BIAS; slot++) {
        int other = inputs[slot] ? km_count(inputs[slot]) : 1;
        if (other != length && other != 1 && length != 1) return false;
    }
    /* (x + b) * s as x * s + b * s would cancel badly on raw data with a large mean. */
    bool rearranges = inputs[KM_BIAS] || inputs[next->slot];
    if (rearranges && host->op == &km_pointwise_op) return false;

    km_value *operand = flat(p, next->operand);
    if (next->slot == KM_SCALE && inputs[KM_BIAS])
        inputs[KM_BIAS] = km_multiply(p, inputs[KM_BIAS], operand);
    if (inputs[next->slot])
        operand = km_binary(p, next->slot == KM_SCALE ? KM_MULTIPLY : KM_ADD, inputs[next->slot],
                            operand);
    inputs[next->slot] = operand;
    return true;
}

/* Stages must come in the epilogue's own order. */
static bool take_stage(km_program *p, km_step *host, const km_step *step, const stage *next)
{
    km_ending *ending = host->options;
    if (ending->activation.kind) return false;
    if (next->slot == KM_EPILOGUE_INPUTS) {
        ending->activation = ((km_ending *)step->options)->activation;
        return true;
    }
    if (host->inputs[KM_RESIDUAL]) return false;
    if (next->slot != KM_RESIDUAL) return take_vector(p, host, next);
    if (host->op == &km_depthwise_op) return false;
    host->inputs[KM_RESIDUAL] = next->operand;
    return true;
}

static void note_merged(km_program *p, km_step *host, const km_step *merged)
{
    if (merged->origin) km_list_add(p->arena, &host->fused, (void *)merged->origin);
}

/* Merges `step` into the one that made its input, which takes its place. */
static km_step *merge_backwards(km_program *p, km_step *step)
{
    stage next;
    for (int side = 0; side < 2; side++) {
        km_step *host = read_stage(step, side, &next) ? sole_producer(next.source) : NULL;
        if (!host || !take_stage(p, host, step, &next)) continue;
        for (km_step *view = next.source->producer; view != host; view = view->inputs[0]->producer)
            note_merged(p, host, view);
        note_merged(p, host, step);
        host->outputs[0] = step->outputs[0];
        host->outputs[0]->producer = host;
        return host;
    }
    return NULL;
}

/* Otherwise a stage starts an epilogue of its own, which later ones can join. */
static void start_pointwise(km_program *p, km_step *step)
{
    stage first;
    if (step->op != &km_binary_op || !(read_stage(step, 0, &first) || read_stage(step, 1, &first)))
        return;
    step->op = &km_pointwise_op;
    step->options = KM_NEW(p->arena, km_ending);
    step->options_size = sizeof(km_ending);
    step->inputs = KM_ARRAY(p->arena, km_value *, KM_EPILOGUE_INPUTS);
    step->input_count = KM_EPILOGUE_INPUTS;
    step->inputs[KM_SOURCE] = first.source;
    step->inputs[first.slot] = first.slot == KM_RESIDUAL ? first.operand : flat(p, first.operand);
}

void km_fuse(km_program *p)
{
    /* Steps added meanwhile are static, and need no place in the list. */
    int count = p->steps.count;
    for (int at = 0; at < count; at++) {
        km_step *step = p->steps.items[at];
        const km_step *pad =
            step->input_count && step->inputs[0] ? step->inputs[0]->producer : NULL;
        if (pad && pad->op == &km_pad_op && km_absorb_padding(step, pad)) note_merged(p, step, pad);
        km_step *host = merge_backwards(p, step);
        if (!host) start_pointwise(p, step);
        step = host ? host : step;
        step->position = at;
        p->steps.items[at] = step;
    }
    int kept = 0;
    for (int at = 0; at < count; at++) {
        km_step *step = p->steps.items[at];
        if (step->position == at) p->steps.items[kept++] = step;
    }
    p->steps.count = kept;
    km_prune(p);
}
