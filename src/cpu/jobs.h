/* What the files that run primitives share. */
#pragma once

#include "base/parallel.h"
#include "cpu/cpu.h"
#include "cpu/kernels/elementwise.h"

/* How the CPU runs one primitive. Each file offers a table of these. */
typedef struct {
    km_primitive primitive;
    /* Reads its inputs' data and fills its outputs'. It may fail; it should not allocate. */
    void (*run)(km_job *job);
    /* Optional; called once, with all sizes known. Only static inputs can be read yet. */
    void (*prepare)(km_program *p, km_job *job);
    size_t prepared_size; /* of the zeroed block that `prepared` starts as */
} km_cpu_primitive;
extern km_role km_cpu_role;

/* A better way to run some steps of a primitive, which not every module has. */
typedef struct {
    km_primitive primitive;
    bool (*take)(km_program *p, km_job *job); /* if so, it has prepared the job and set `run` */
} km_cpu_shortcut;
extern km_role km_cpu_shortcuts_role;

/* Returns false, with nothing prepared, for a step that has no work to do. */
bool km_prepare_job(km_job *job, const km_step *step, km_executable *executable, km_arena *arena);

/* The two halves of km_cpu_compile(), for the programs of a branch or loop. */
km_executable *km_cpu_prepare(km_program *p, km_executable *root);
void km_cpu_bind(km_executable *executable, char *memory);

/* Sets a job's scratch to `floats` for each thread; km_thread_scratch() finds a thread's part. */
void km_reserve_scratch(km_job *job, uint64_t floats);
float *km_thread_scratch(const km_job *job, int thread);

/* What a pointer takes of the scratch. */
enum { KM_POINTER_FLOATS = sizeof(void *) / sizeof(float) };

/* A string made by a running job. It lasts until the plan runs again. */
km_string *km_job_string(km_job *job, size_t length);

/* Copies the data of one value to another, unless they lie in the same place. */
void km_copy_value(const km_value *from, km_value *to);

/* The position that `index` names along an axis of `length`. Fails if there is none. */
int km_checked_index(int64_t index, int length, bool wraps);

/* Applies a term that no vector kernel computes. With one operand, it ignores `y`. */
typedef struct {
    void (*apply)(const km_term *term, const float *x, const float *y, float *out, int count);
} km_math_library;
extern km_role km_math_library_role;

/* Applies a term to the `slots` that it names, or returns false. `dtype` is its first operand's. */
typedef struct {
    bool (*apply)(const km_term *term, km_dtype dtype, void *const *slots, void *out, int count);
    bool (*spread)(const km_block *block, int size); /* likewise, for a broadcast operand */
} km_term_kernels;
extern km_role km_term_kernels_role;

static inline bool km_needs_math_library(const km_term *term)
{
    return term->op >= KM_FLOOR_DIVIDE && term->dtype == KM_FLOAT32;
}
