/* From an optimized program to jobs, and memory for them to work in. */
#include "cpu/jobs.h"
#include "cpu/kernels/widening.h"
#include "cpu/statics.h"
#include "passes/passes.h"

km_executable *km_cpu_prepare(km_program *p, km_executable *root)
{
    const km_origin *outer = km_blame;
    km_executable *executable = KM_NEW(p->arena, km_executable);
    executable->program = p;
    executable->root = root ? root : executable;
    executable->scratch = KM_ARRAY(p->arena, km_buffer, p->steps.count);
    km_job *end = executable->jobs = KM_ARRAY(p->arena, km_job, p->steps.count);
    for (int at = 0; at < p->steps.count; at++) {
        km_step *step = p->steps.items[at];
        km_blame = step->origin;
        step->position = at;
        if (km_prepare_job(end, step, executable, p->arena))
            executable->scratch[at].bytes = end++->scratch_bytes;
    }
    executable->job_count = (int)(end - executable->jobs);

    /* Packing came first, so a weight that is also read as it lies is still packed in place. */
    for (const km_job *job = executable->jobs; job < end; job++) {
        km_blame = job->step->origin;
        for (int i = 0; i < job->step->input_count; i++) {
            bool is_packed = i < 32 && job->packed >> i & 1;
            if (job->inputs[i] && job->inputs[i]->is_static && !is_packed)
                km_resolve(p, job->inputs[i]);
        }
    }
    km_blame = outer;
    KM_EACH (km_value, output, p->outputs)
        if (output->is_static) km_resolve(p, output);
    uint64_t bytes = km_lay_out(p, executable->scratch);
    if (bytes > KM_MAX_TENSOR_BYTES)
        km_fail(KM_LIMIT, "a plan of %l bytes is too large; the limit is 2 GB.", (int64_t)bytes);
    executable->memory_bytes = (size_t)bytes;
    return executable;
}

static void bind_value(km_value *value, char *memory)
{
    const km_buffer *buffer = value->buffer;
    value->data = buffer->state   ? km_weight_storage(buffer->state)
                  : buffer->outer ? buffer->outer->data
                                  : memory + buffer->offset;
}

void km_cpu_bind(km_executable *executable, char *memory)
{
    const km_program *p = executable->program;
    KM_EACH (km_value, input, p->inputs) bind_value(input, memory);
    KM_EACH (km_step, step, p->steps)
        for (int i = 0; i < step->output_count; i++) bind_value(step->outputs[i], memory);
    for (int i = 0; i < executable->job_count; i++) {
        km_job *job = &executable->jobs[i];
        job->scratch = memory + executable->scratch[job->step->position].offset;
    }
}

static void free_strings(void *executable) { km_cpu_begin_run(executable); }

km_executable *km_cpu_compile(km_program *p)
{
    km_executable *executable = km_cpu_prepare(p, NULL);
    km_arena_on_free(p->arena, free_strings, executable);
    char *memory = km_allocate(executable->memory_bytes);
    km_defer(km_free, memory);
    km_arena_on_free(p->arena, km_free, memory);
    km_keep();
    km_cpu_bind(executable, memory);
    return executable;
}

void km_cpu_begin_run(km_executable *executable)
{
    km_arena_free(executable->strings);
    executable->strings = NULL;
}

void km_cpu_run_job(km_job *job)
{
    km_blame = job->step->origin;
    km_watch_widening(job->flops);
    job->run(job);
}

void km_cpu_run(const km_executable *executable)
{
    const km_origin *outer = km_blame;
    for (int i = 0; i < executable->job_count; i++) km_cpu_run_job(&executable->jobs[i]);
    km_blame = outer;
}
