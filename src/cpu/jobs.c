/* Preparing one step, for a plan or to fold it. */
#include "cpu/jobs.h"

#include "cpu/statics.h"

#include <string.h>

km_role km_cpu_role = "primitives";
km_role km_cpu_shortcuts_role = "shortcuts";
km_role km_term_kernels_role = "terms";
km_role km_math_library_role = "the math library";

static const km_cpu_primitive *find_row(km_primitive primitive)
{
    static const km_cpu_primitive *rows[KM_PRIMITIVE_END];
    if (!rows[primitive])
        KM_EACH_ROW (km_cpu_primitive, row, km_cpu_role, primitive) rows[row->primitive] = row;
    if (!rows[primitive]) km_miss_feature(km_primitives[primitive].name);
    return rows[primitive];
}

/* A window over many pixels whose results fill less than a vector, for which there are shortcuts.
 */
static bool is_thin_window(const km_step *step)
{
    const km_sliding *s = step->attributes;
    return (step->primitive == KM_CONVOLUTION || step->primitive == KM_DEPTHWISE) &&
           step->columns < 4 && (unsigned)s->width.out >= 128;
}

static void check(const km_step *step)
{
    if (is_thin_window(step)) km_prefer_full_module();
    if (!(step->flags & KM_NEVER_RUNS)) find_row(step->primitive);
    if (step->primitive == KM_ELEMENTWISE &&
        km_needs_math_library(((km_expression *)step->attributes)->terms))
        km_need_part(km_math_library_role);
}

const km_feature km_cpu_evaluator = {km_evaluator_role, &(const km_evaluator){check, km_run_once}};

bool km_prepare_job(km_job *job, const km_step *step, km_executable *executable, km_arena *arena)
{
    bool has_work = step->flags & KM_HAS_EFFECT;
    for (int i = 0; i < step->output_count; i++) has_work |= km_bytes(step->outputs[i]) > 0;
    if (!has_work || step->flags & KM_NEVER_RUNS) return false;
    const km_cpu_primitive *row = find_row(step->primitive);
    *job = (km_job){
        .step = step,
        .inputs = step->inputs,
        .outputs = step->outputs,
        .attributes = step->attributes,
        .executable = executable,
        .run = row->run,
        .prepared = km_arena_take(arena, row->prepared_size, 1),
    };
    KM_EACH_ROW (km_cpu_shortcut, shortcut, km_cpu_shortcuts_role, primitive)
        if (shortcut->primitive == step->primitive && shortcut->take(step->program, job))
            return true;
    if (row->prepare) row->prepare(step->program, job);
    return true;
}

void km_reserve_scratch(km_job *job, uint64_t floats)
{
    /* Each part starts on a cache line, and a vector may be read or written past its end. */
    uint64_t bytes = (floats / 16 + 2) * 64 * km_thread_count();
    if (bytes > KM_MAX_TENSOR_BYTES)
        km_fail(KM_LIMIT, "a step needs %l bytes of scratch; the limit is 2 GB.", (int64_t)bytes);
    job->scratch_bytes = (size_t)bytes;
}

float *km_thread_scratch(const km_job *job, int thread)
{
    return (float *)((char *)job->scratch + job->scratch_bytes / km_thread_count() * thread);
}

km_string *km_job_string(km_job *job, size_t length)
{
    km_executable *root = job->executable ? job->executable->root : NULL;
    if (root && !root->strings) root->strings = km_arena_new();
    km_arena *arena = root ? root->strings : job->step->program->arena;
    km_string *string = km_arena_take(arena, (uint64_t)length + sizeof *string + 1, 1);
    string->length = (uint32_t)length;
    return string;
}

void km_copy_value(const km_value *from, km_value *to)
{
    if (to->data != from->data) memcpy(to->data, from->data, km_bytes(to));
}
