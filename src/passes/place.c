/* Which values share a buffer, and for how long. */
#include "cpu/epilogue.h"
#include "passes/passes.h"
#include "passes/planner.h"

#include <limits.h>

static size_t bytes_of(const km_value *value)
{
    return km_tensor_bytes(value->dtype, &value->shape);
}

static km_buffer *add_buffer(km_program *p, size_t bytes, int first_use, int last_use)
{
    km_buffer *buffer = KM_NEW(p->arena, km_buffer);
    bool is_reused = !(p->root->disabled_passes & KM_PASS_REUSE_MEMORY);
    *buffer = (km_buffer){bytes, 0, first_use, is_reused ? last_use : INT_MAX};
    km_list_add(p->arena, &p->buffers, buffer);
    return buffer;
}

/* A view keeps what it looks at alive. Inputs last, since a loop or a later plan reads them again.
 */
static void find_last_uses(km_program *p)
{
    KM_EACH (km_value, input, p->inputs) input->last_use = INT_MAX;
    KM_EACH (km_value, output, p->outputs) output->last_use = INT_MAX;
    for (int at = p->steps.count - 1; at >= 0; at--) {
        const km_step *step = p->steps.items[at];
        int use = step->op->flags & KM_OP_VIEW ? km_max(at, step->outputs[0]->last_use) : at;
        for (int i = 0; i < step->input_count; i++)
            if (step->inputs[i]) step->inputs[i]->last_use = km_max(step->inputs[i]->last_use, use);
    }
}

/* The input whose bytes output 0 takes, or NULL. */
static const km_value *shared_input(const km_step *step, int at)
{
    unsigned flags = step->op->flags;
    if (flags & KM_OP_VIEW) return step->inputs[0];
    if (!(flags & (KM_OP_IN_PLACE | KM_OP_OVER_RESIDUAL))) return NULL;
    int slot = flags & KM_OP_IN_PLACE ? 0 : KM_RESIDUAL;
    const km_value *input = step->inputs[slot];
    if (!input || !input->buffer || input->buffer->last_use != at ||
        input->dtype != step->outputs[0]->dtype || bytes_of(input) != bytes_of(step->outputs[0]))
        return NULL;
    for (int i = 0; i < step->input_count; i++)
        if (i != slot && step->inputs[i] && step->inputs[i]->buffer == input->buffer) return NULL;
    return input;
}

static void place_outputs(km_program *p, const km_step *step, int at)
{
    for (int i = 0; i < step->output_count; i++) {
        km_value *output = step->outputs[i];
        int last_use = km_max(output->last_use, at);
        const km_value *shared = i == 0 ? shared_input(step, at) : NULL;
        if (shared) {
            output->buffer = shared->buffer;
            output->buffer->last_use = km_max(output->buffer->last_use, last_use);
        } else {
            output->buffer = add_buffer(p, bytes_of(output), at, last_use);
        }
    }
}

void km_place_values(km_program *p)
{
    find_last_uses(p);
    KM_EACH (km_value, input, p->inputs) input->buffer = add_buffer(p, bytes_of(input), 0, INT_MAX);
    for (int at = 0; at < p->steps.count; at++) {
        km_step *step = p->steps.items[at];
        place_outputs(p, step, at);
        if (step->scratch_bytes) step->scratch = add_buffer(p, step->scratch_bytes, at, at);
    }
    uint64_t bytes = km_plan_buffers(&p->buffers);
    char *memory = km_allocate(bytes);
    km_defer(km_free, memory);
    km_arena_on_free(p->arena, km_free, memory);
    km_keep();
    p->memory_bytes = (size_t)bytes;

    KM_EACH (km_value, input, p->inputs) input->data = memory + input->buffer->offset;
    KM_EACH (km_step, step, p->steps) {
        for (int i = 0; i < step->output_count; i++)
            step->outputs[i]->data = memory + step->outputs[i]->buffer->offset;
        if (step->scratch_bytes) step->scratch = memory + ((km_buffer *)step->scratch)->offset;
    }
}
