/* The CPU back end. It reads an optimized program, and changes only where its values' data lies. */
#pragma once

#include "ir/program.h"

typedef struct km_executable km_executable;

/* One step, prepared to run. */
typedef struct km_job {
    const km_step *step;
    km_value *const *inputs, *const *outputs; /* the step's */
    const void *attributes;                   /* the step's */
    km_executable *executable;                /* NULL while a constant is folded */

    void (*run)(struct km_job *job);
    void *prepared;       /* what its `prepare` worked out */
    unsigned packed;      /* a bit for each static input that it holds in a form of its own */
    size_t scratch_bytes; /* set by its `prepare` */
    void *scratch;        /* valid while it runs */
    double flops;         /* of the plain algorithm, for sharing it out and for the profiler */
} km_job;

struct km_executable {
    km_program *program;
    km_executable *root;
    km_job *jobs; /* for the steps that have work to do */
    int job_count;
    size_t memory_bytes;
    km_buffer *scratch; /* by step */
    km_arena *strings;  /* in the root: made by the last run */
};

/* It lives in the program's arena. Afterwards each input and output has its `data`. */
km_executable *km_cpu_compile(km_program *p);

/* For tests: once loops have made this many more turns, each further one fails. */
void km_limit_turns(int64_t turns);
void km_count_turn(void);

/* Frees the strings of the last run. Call it before each. */
void km_cpu_begin_run(km_executable *executable);
void km_cpu_run_job(km_job *job);
void km_cpu_run(const km_executable *executable); /* each job in turn */
