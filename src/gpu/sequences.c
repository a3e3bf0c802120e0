/* Attention and the time loop of recurrent layers. */
#include "gpu/dispatch.h"

/* A workgroup keeps a query's results in registers, and a sample's state in its own memory. */
enum { LONGEST_VALUE = 1024, MOST_UNITS = 1024 };
enum { ATTENTION_THREADS = 128, TILE_QUERIES = 16, RECURRENCE_THREADS = 256 };

KM_GPU_KNOWS(km_attending, 11);
KM_GPU_KNOWS(km_direction, 9);

static bool has_short_values(const km_step *step)
{
    return ((const km_attending *)step->attributes)->value_depth <= LONGEST_VALUE;
}

/* Also declares NAME_at(place), for a place among the scores: batch, head, query and key. */
static void read_over_scores(km_gpu_dispatch *d, const char *name, km_value *x)
{
    km_gpu_map map = x ? km_gpu_broadcasting(&x->shape, &x->shape) : (km_gpu_map){0};
    km_gpu_read(d, name, x, 0);
    km_gpu_print(d, "fn %s_at(place: vec4i) -> f32 { return f32(%s(dot(place, vec4(", name, name);
    for (int axis = 0; axis < 4; axis++) {
        km_gpu_print(d, "size.%s%d, ", name, axis);
        km_gpu_size(d, km_format(d->arena, "%s%d", name, axis), map.strides[axis]);
    }
    km_gpu_print(d, ")))); }\n");
}

static void plan_attention(km_gpu_plan *plan, const km_step *step)
{
    const km_attending *a = step->attributes;
    km_value *const *inputs = step->inputs;
    km_gpu_dispatch *d = km_gpu_new_dispatch(plan, "attention");
    km_gpu_read(d, "queries", inputs[KM_QUERY], a->depth);
    km_gpu_read(d, "keys", inputs[KM_KEY], a->depth);
    km_gpu_read(d, "values", inputs[KM_VALUE], a->value_depth);
    km_gpu_read(d, "score_weights", inputs[KM_SCORE_WEIGHTS], a->depth);
    read_over_scores(d, "bias", inputs[KM_SCORE_BIAS]);
    read_over_scores(d, "query_mask", inputs[KM_QUERY_MASK]);
    read_over_scores(d, "key_mask", inputs[KM_KEY_MASK]);
    read_over_scores(d, "pair_mask", inputs[KM_PAIR_MASK]);
    km_gpu_write(d, "out", step->outputs[0], a->value_depth);

    km_gpu_print(d, "fn scale() -> f32 { return %s; }\n", km_gpu_float(d, a->scale));
    km_gpu_constant(d, "TILE_QUERIES", TILE_QUERIES);
    km_gpu_constant(d, "HEADS", a->heads);
    km_gpu_constant(d, "GROUPS", a->groups);
    km_gpu_constant(d, "DEPTH", a->depth);
    km_gpu_constant(d, "VALUE_DEPTH", a->value_depth);
    km_gpu_constant(d, "WINDOW", a->window);
    km_gpu_flag(d, "IS_CAUSAL", a->is_causal);
    km_gpu_flag(d, "MASK_ADDS", a->masking == KM_MASK_ADDS);
    km_gpu_flag(d, "MASK_ZEROES", a->masking == KM_MASK_ZEROES);
    km_gpu_size(d, "queries", a->queries);
    km_gpu_size(d, "keys", a->keys);
    km_gpu_launch(d, a->batch * a->heads * km_divide_up(a->queries, TILE_QUERIES),
                  ATTENTION_THREADS);
}

static bool is_one_small_direction(const km_step *step)
{
    return ((const km_recurring *)step->attributes)->count == 1 &&
           km_dim(step->inputs[KM_RECURRENT_KERNEL], 0) <= MOST_UNITS;
}

static void plan_recurrence(km_gpu_plan *plan, const km_step *step)
{
    static const char *const INPUTS[KM_RECURRENCE_INPUTS] = {
        [KM_PROJECTED] = "projected",
        [KM_RECURRENT_KERNEL] = "kernel",
        [KM_CANDIDATE_KERNEL] = "candidate_kernel",
        [KM_RECURRENT_BIAS] = "bias",
        [KM_STEP_MASK] = "mask",
        [KM_HIDDEN] = "first_hidden",
        [KM_CARRY] = "first_carry",
    };
    const km_direction *how = ((const km_recurring *)step->attributes)->directions;
    const km_value *projected = step->inputs[KM_PROJECTED];
    int units = km_dim(step->inputs[KM_RECURRENT_KERNEL], 0);
    km_gpu_dispatch *d = km_gpu_new_dispatch(plan, "recurrence");
    for (int i = 0; i < KM_RECURRENCE_INPUTS; i++) km_gpu_read(d, INPUTS[i], step->inputs[i], 0);
    km_gpu_write(d, "sequence", step->outputs[KM_SEQUENCE], 0);
    km_gpu_write(d, "last_hidden", step->outputs[KM_FINAL_HIDDEN], 0);
    km_gpu_write(d, "last_carry", step->outputs[KM_FINAL_CARRY], 0);
    km_gpu_activation(d, "activate", how->activation);
    km_gpu_activation(d, "gate", how->gate_activation);
    km_gpu_constant(d, "UNITS", units);
    km_gpu_constant(d, "GATES", km_gate_count(how->cell));
    km_gpu_flag(d, "RESETS_BEFORE", how->cell == KM_GRU_RESET_BEFORE);
    km_gpu_flag(d, "BACKWARDS", how->backwards);
    km_gpu_flag(d, "ZEROES_MASKED", how->zeroes_masked);
    km_gpu_size(d, "steps", km_dim(projected, 1));
    km_gpu_launch(d, km_dim(projected, 0), km_min(km_round_up(units, 32), RECURRENCE_THREADS));
}

static const km_gpu_primitive PRIMITIVES[] = {
    {KM_ATTENTION, plan_attention, has_short_values},
    {KM_RECURRENCE, plan_recurrence, is_one_small_direction},
    {0},
};
const km_feature km_gpu_sequences = {km_gpu_role, PRIMITIVES};
