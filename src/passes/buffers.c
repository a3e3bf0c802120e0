/*
 * Which values share a buffer, and for how long. A step overwrites an input that nothing reads
 * later. A state, and what a branch or loop takes and gives, is used where it lies: such a buffer
 * is borrowed, and a value that must end up in one is computed there if it is free by then.
 */
#include "ir/build.h"
#include "passes/passes.h"

#include <limits.h>

enum { NEVER = -1, FOREVER = INT_MAX };

static km_buffer *new_buffer(km_program *p, km_buffer buffer)
{
    return km_arena_copy(p->arena, &buffer, sizeof buffer);
}

static km_buffer *own_buffer(km_program *p, const km_value *value, int at)
{
    return new_buffer(p, (km_buffer){.bytes = km_bytes(value), .first_use = at, .last_use = at});
}

static void use_buffer(km_program *p, km_value *value, km_buffer *buffer)
{
    bool is_reused = !(p->root->disabled_passes & KM_PASS_REUSE_MEMORY);
    value->buffer = buffer;
    buffer->last_use = is_reused ? km_max(buffer->last_use, value->last_use) : FOREVER;
}

/* A view keeps what it looks at alive. */
static void find_last_uses(km_program *p)
{
    KM_EACH (km_value, input, p->inputs) input->last_use = NEVER;
    KM_EACH (km_value, output, p->outputs) output->last_use = FOREVER;
    for (int at = p->steps.count - 1; at >= 0; at--) {
        km_step *step = p->steps.items[at];
        int use = step->primitive == KM_VIEW ? km_max(at, step->outputs[0]->last_use) : at;
        step->position = at;
        for (int i = 0; i < step->input_count; i++)
            if (step->inputs[i]) step->inputs[i]->last_use = km_max(step->inputs[i]->last_use, use);
    }
}

/*
 * Asks for `value` to be computed in `buffer`. So is what it updates, unless that is read later,
 * itself or through a view: the result would overwrite it.
 */
static void destine(km_value *value, km_buffer *buffer)
{
    for (value = km_viewed(value); !value->destination;) {
        const km_step *step = value->producer;
        value->destination = buffer;
        if (!step || step->primitive != KM_UPDATE_SLICE) return;
        value = km_viewed(step->inputs[0]);
        if (value->last_use > step->position) return;
    }
}

static bool is_loop_body(const km_program *p, const km_step *owner)
{
    return owner && owner->primitive == KM_LOOP && p == km_inner_program(owner, KM_BODY);
}

/* A loop's variables lie in its outputs. Only its body may overwrite them. */
static void borrow_from_owner(km_program *p, const km_step *owner)
{
    bool is_loop = owner->primitive == KM_LOOP;
    bool is_body = is_loop_body(p, owner);
    for (int i = 0; i < p->inputs.count; i++) {
        bool is_variable = is_loop && i < owner->output_count;
        km_buffer buffer = {
            .outer = is_variable ? owner->outputs[i] : owner->inputs[i],
            .last_use = is_variable && is_body ? NEVER : FOREVER,
        };
        km_value *input = p->inputs.items[i];
        use_buffer(p, input, new_buffer(p, buffer));
        if (is_variable && is_body) destine(p->outputs.items[i], input->buffer);
    }
    for (int i = 0; i < owner->output_count && !is_loop; i++)
        destine(p->outputs.items[i],
                new_buffer(p, (km_buffer){.outer = owner->outputs[i], .last_use = NEVER}));
}

typedef struct {
    km_step *read, *write;
    bool is_repeated;
} state_uses;

static void borrow_state(km_program *p, km_weight *state, const state_uses *uses)
{
    km_buffer *buffer = new_buffer(p, (km_buffer){.state = state, .last_use = NEVER});
    if (uses->write) destine(uses->write->inputs[0], buffer);
    if (!uses->read) return;
    km_value *old = uses->read->outputs[0];
    buffer->last_use = uses->read->position;
    if (!uses->write || old->last_use <= uses->write->position) use_buffer(p, old, buffer);
}

/*
 * A state that is read or written twice is copied instead. So is every state when one is used
 * inside a branch or loop, or when a custom layer could reset it or fail while it is half written.
 */
static void borrow_states(km_program *p)
{
    km_map states = {0};
    km_list all = {0};
    KM_EACH (km_step, step, p->steps) {
        if (!(step->flags & KM_USES_STATE)) continue;
        if (step->primitive != KM_READ_STATE && step->primitive != KM_WRITE_STATE) return;
        km_weight *state = *(km_weight **)step->attributes;
        state_uses *uses = km_lookup(&states, state);
        if (!uses) {
            km_relate(p->arena, &states, state, uses = KM_NEW(p->arena, state_uses));
            km_list_add(p->arena, &all, state);
        }
        km_step **use = step->primitive == KM_READ_STATE ? &uses->read : &uses->write;
        uses->is_repeated |= *use != NULL;
        *use = step;
    }
    KM_EACH (km_weight, state, all) {
        const state_uses *uses = km_lookup(&states, state);
        if (!uses->is_repeated) borrow_state(p, state, uses);
    }
}

/* The input of a recurrence that a final state starts from, or -1 for any other output. */
static int initial_state_of(int output)
{
    int direction = output / KM_RECURRENCE_OUTPUTS, state = output % KM_RECURRENCE_OUTPUTS;
    if (state == KM_SEQUENCE) return -1;
    return direction * KM_RECURRENCE_INPUTS + (state == KM_FINAL_CARRY ? KM_CARRY : KM_HIDDEN);
}

/* Whether the step gives the right result when this output starts where that input does. */
static bool may_overwrite(const km_step *step, int output, int input)
{
    switch (step->primitive) {
    case KM_ELEMENTWISE: return step->inputs[input]->dtype == step->outputs[0]->dtype;
    case KM_SOFTMAX:
    case KM_STANDARDIZE:
    case KM_SCATTER:
    case KM_UPDATE_SLICE: return input == 0;
    case KM_MATMUL: return input == KM_RESIDUAL;
    case KM_RECURRENCE: return input == initial_state_of(output);
    case KM_LOOP: return input == output;
    default: return false;
    }
}

/* The buffer of that input, if the output can have it. A state takes only its next value. */
static km_buffer *overwritten(const km_step *step, int output, int input)
{
    const km_value *old = step->inputs[input], *result = step->outputs[output];
    km_buffer *buffer = old ? old->buffer : NULL;
    if (!buffer || buffer->last_use != step->position || !may_overwrite(step, output, input) ||
        km_bytes(old) != km_bytes(result) || (buffer->state && buffer != result->destination))
        return NULL;
    for (int i = 0; i < step->input_count; i++)
        if (i != input && step->inputs[i] && step->inputs[i]->buffer == buffer) return NULL;
    return buffer;
}

static km_buffer *choose_buffer(km_program *p, const km_step *step, int output)
{
    if (step->primitive == KM_VIEW) return step->inputs[0]->buffer;
    km_buffer *destination = step->outputs[output]->destination, *chosen = NULL;
    if (destination && destination->last_use < step->position) {
        destination->last_use = step->position;
        return destination;
    }
    for (int i = 0; i < step->input_count; i++) {
        km_buffer *buffer = overwritten(step, output, i);
        if (buffer && (!chosen || buffer == destination)) chosen = buffer;
    }
    return chosen ? chosen : own_buffer(p, step->outputs[output], step->position);
}

/* A loop stores its results one by one, so none may lie in another variable, as in a swap. */
static void separate_results(km_program *body)
{
    km_map variables = {0};
    for (int i = 0; i < body->outputs.count; i++) {
        const km_value *variable = body->inputs.items[i];
        km_relate(body->arena, &variables, variable->buffer, variable);
    }
    for (int i = 0; i < body->outputs.count; i++) {
        km_value *result = body->outputs.items[i];
        const km_value *holder = km_lookup(&variables, result->buffer);
        if (!holder || holder == body->inputs.items[i]) continue;
        km_value *copy = body->outputs.items[i] = km_copy(body, result);
        copy->last_use = FOREVER;
        use_buffer(body, copy, own_buffer(body, copy, body->steps.count - 1));
    }
}

void km_share_buffers(km_program *p, const km_step *owner)
{
    const km_origin *outer = km_blame;
    find_last_uses(p);
    if (owner)
        borrow_from_owner(p, owner);
    else
        KM_EACH (km_value, input, p->inputs) use_buffer(p, input, own_buffer(p, input, 0));
    borrow_states(p);
    KM_EACH (km_step, step, p->steps) {
        km_blame = step->origin;
        for (int i = 0; i < step->output_count; i++)
            if (!step->outputs[i]->buffer)
                use_buffer(p, step->outputs[i], choose_buffer(p, step, i));
    }
    km_blame = outer;
    if (is_loop_body(p, owner)) separate_results(p);
}

uint64_t km_lay_out(km_program *p, km_buffer *scratch)
{
    km_map listed = {0};
    km_arena *arena = km_arena_deferred();
    KM_EACH (km_value, input, p->inputs)
        if (!input->buffer->outer && km_note(arena, &listed, input->buffer))
            km_list_add(p->arena, &p->buffers, input->buffer);
    for (int at = 0; at < p->steps.count; at++) {
        const km_step *step = p->steps.items[at];
        for (int i = 0; i < step->output_count; i++) {
            km_buffer *buffer = step->outputs[i]->buffer;
            if (!buffer->outer && !buffer->state && km_note(arena, &listed, buffer))
                km_list_add(p->arena, &p->buffers, buffer);
        }
        scratch[at].first_use = scratch[at].last_use = at;
        if (scratch[at].bytes) km_list_add(p->arena, &p->buffers, &scratch[at]);
    }
    km_undo();
    return km_plan_buffers(&p->buffers);
}
