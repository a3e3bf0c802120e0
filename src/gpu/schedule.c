/*
 * The pass that shares a program out. Steps run in phases: the CPU has the even ones and the device
 * the odd. Each step takes the first phase that it can, which leaves the fewest waits for a device.
 * While it works, a step's `position` is its phase.
 */
#include "gpu/dispatch.h"
#include "gpu/memory.h"
#include "ir/build.h"
#include "passes/passes.h"

enum { MOST_MOVES = 3 };

km_role km_gpu_role = "kernels";

static const km_gpu_primitive *find_row(km_primitive primitive)
{
    KM_EACH_ROW (km_gpu_primitive, row, km_gpu_role, primitive)
        if (row->primitive == primitive) return row;
    return NULL;
}

static bool fits_device(km_value *value, bool is_index)
{
    km_dtype dtype = value->dtype;
    bool is_word = km_is_real(dtype) && dtype != KM_INT64 && dtype != KM_UINT32;
    return (is_word || (is_index && dtype == KM_INT64)) && km_count(value) &&
           km_viewed(value)->dtype == dtype;
}

static int count_pages(km_value *const *values, int count)
{
    int pages = 0;
    for (int i = 0; i < count; i++) pages += values[i] ? km_gpu_page_count(values[i]) : 0;
    return pages;
}

static int count_bindings(const km_step *step)
{
    const km_gpu_primitive *row = find_row(step->primitive);
    int outputs = count_pages(step->outputs, step->output_count);
    int all = count_pages(step->inputs, step->input_count) + outputs + row->extra_bindings;
    return row->works_in_turns && outputs == 1 ? km_min(all, KM_GPU_BINDINGS) : all;
}

static bool runs_on_device(const km_step *step)
{
    const km_gpu_primitive *row = find_row(step->primitive);
    if (!row) return false;
    for (int i = 0; i < step->input_count; i++) {
        bool is_index = row->first_index && i >= row->first_index;
        if (step->inputs[i] && !fits_device(step->inputs[i], is_index)) return false;
    }
    for (int i = 0; i < step->output_count; i++)
        if (!fits_device(step->outputs[i], false)) return false;
    return count_bindings(step) <= KM_GPU_BINDINGS && (!row->accepts || row->accepts(step));
}

static int phase_of(km_value *value)
{
    const km_step *step = value && !value->is_static ? km_viewed(value)->producer : NULL;
    return step ? step->position : 0;
}

static bool is_on_device(const km_step *step) { return step->position % 2; }

/* The impure steps so far. Those that use one state or one stream of random numbers keep order. */
typedef struct {
    km_map last_users;
    int latest, barrier; /* the phases of all of them, and of those that could use anything */
} ordering;

static void keep_order(km_arena *arena, ordering *order, km_step *step)
{
    const void *used = NULL;
    if (step->primitive == KM_RANDOM) used = ((km_drawing *)step->attributes)->stream;
    if (step->primitive == KM_READ_STATE || step->primitive == KM_WRITE_STATE)
        used = *(km_weight **)step->attributes;
    const km_step *last = used ? km_lookup(&order->last_users, used) : NULL;
    step->position = km_max(step->position, used ? order->barrier : order->latest);
    if (last) step->position = km_max(step->position, last->position);
    order->latest = km_max(order->latest, step->position);
    if (used)
        km_relate(arena, &order->last_users, used, step);
    else
        order->barrier = step->position;
}

static int runs_sooner(const void *first, const void *second)
{
    return ((const km_step *)first)->position < ((const km_step *)second)->position;
}

static void sort_into_phases(km_program *p)
{
    ordering order = {0};
    KM_EACH (km_step, step, p->steps) {
        km_blame = step->origin;
        int phase = 0;
        for (int i = 0; i < step->input_count; i++)
            phase = km_max(phase, phase_of(step->inputs[i]));
        step->position = phase + (phase % 2 != runs_on_device(step));
        if (step->flags & (KM_IS_IMPURE | KM_HAS_EFFECT)) keep_order(p->arena, &order, step);
    }
    km_list_sort(&p->steps, runs_sooner);
}

static void note_readers(km_gpu_plan *plan)
{
    KM_EACH (km_value, output, plan->program->outputs)
        km_gpu_tensor_of(plan, output)->is_downloaded = true;
    KM_EACH (km_step, step, plan->program->steps) {
        for (int i = 0; i < step->input_count && step->primitive != KM_VIEW; i++) {
            if (!step->inputs[i]) continue;
            km_gpu_tensor *tensor = km_gpu_tensor_of(plan, step->inputs[i]);
            tensor->is_downloaded |= !is_on_device(step);
            tensor->is_reread |= is_on_device(step) && !find_row(step->primitive)->reads_once;
        }
    }
}

/* Whether the step's readers will read its input instead. */
static bool leave_to_readers(km_gpu_plan *plan, const km_step *step)
{
    if (!km_gpu_is_strided(step) || km_gpu_page_count(step->inputs[0]) > 1) return false;
    km_gpu_tensor *result = km_gpu_tensor_of(plan, step->outputs[0]);
    int moves = km_gpu_tensor_of(plan, step->inputs[0])->moves + 1;
    if (!result->is_downloaded && !result->is_reread && moves <= MOST_MOVES) result->moves = moves;
    return result->moves;
}

/* Returns the step that stands for all of these. */
static km_step *make_segment(km_gpu_plan *plan, km_list steps)
{
    km_program *p = plan->program;
    km_gpu_segment *segment = KM_NEW(p->arena, km_gpu_segment);
    *segment = (km_gpu_segment){.plan = plan, .start = plan->dispatch_count};
    km_list_add(p->arena, &plan->segments, segment);
    km_list inputs = {0}, outputs = {0};
    KM_EACH (km_step, step, steps) {
        km_blame = step->origin;
        if (leave_to_readers(plan, step)) continue;
        plan->spare_bindings = KM_GPU_BINDINGS - count_bindings(step);
        find_row(step->primitive)->plan(plan, step);
        for (int i = 0; i < step->output_count; i++)
            if (km_gpu_tensor_of(plan, step->outputs[i])->is_downloaded)
                km_list_add(p->arena, &outputs, step->outputs[i]);
    }
    KM_EACH (km_gpu_page, page, segment->uploads)
        if (!page->first) km_list_add(p->arena, &inputs, page->value);

    km_blame = NULL;
    km_step *joint = km_step_begin(p, KM_KEEP, (km_value **)inputs.items, inputs.count, &segment,
                                   sizeof(void *));
    joint->outputs = (km_value **)outputs.items;
    joint->output_count = outputs.count;
    KM_EACH (km_value, output, outputs) {
        km_gpu_download(plan, output);
        output->producer = joint;
    }
    segment->step = joint;
    return joint;
}

static void free_frame(void *plan) { km_arena_free(((km_gpu_plan *)plan)->frame_arena); }

static void offload(km_program *p)
{
    static int serial;
    if (p != p->root || !(p->disabled_passes & KM_PASS_STAY_ON_CPU)) return;
    const km_origin *outer = km_blame;
    km_gpu_plan *plan = KM_NEW(p->arena, km_gpu_plan);
    *plan = (km_gpu_plan){.program = p, .serial = ++serial};
    km_arena_on_free(p->arena, free_frame, plan);
    sort_into_phases(p);
    note_readers(plan);

    km_step **steps = (km_step **)p->steps.items;
    int kept = 0;
    for (int at = 0, end = 1; at < p->steps.count; at = end++) {
        if (!is_on_device(steps[at])) {
            steps[kept++] = steps[at];
            continue;
        }
        while (end < p->steps.count && is_on_device(steps[end])) end++;
        steps[kept++] = make_segment(plan, (km_list){p->steps.items + at, end - at});
    }
    p->steps.count = kept;
    km_prune(p); /* the views that only the device read */
    km_gpu_lay_out(plan);
    km_blame = outer;
}

km_gpu_segment *km_gpu_segment_of(const km_step *step)
{
    bool is_segment = step->primitive == KM_KEEP && step->attributes_size;
    return is_segment ? *(km_gpu_segment **)step->attributes : NULL;
}

km_gpu_plan *km_gpu_plan_of(const km_program *p)
{
    KM_EACH (km_step, step, p->steps)
        if (km_gpu_segment_of(step)) return km_gpu_segment_of(step)->plan;
    return NULL;
}

const km_feature km_offloading_pass = {km_passes_role, (const km_pass[]){{offload}, {0}}};
