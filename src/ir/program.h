/*
 * The primitive graph: what layers lower to and what runs. Steps are listed in an order that can
 * run. ops.h builds the common ones; a rare one is a km_op beside the layer that needs it.
 *
 * A symbolic program only finds shapes and declares weights: sizes may be KM_UNKNOWN, and nothing
 * but constants is computed. In any other program every size is known.
 */
#pragma once

#include "base/collections.h"
#include "base/error.h"
#include "base/shape.h"
#include "ir/weight.h"

typedef struct km_program km_program;
typedef struct km_step km_step;

typedef struct km_value {
    km_dtype dtype;
    km_shape shape;
    void *data; /* row-major; valid for a constant, and for any value while its step runs */

    km_step *producer; /* NULL for inputs, constants and weights */
    km_weight *weight; /* set when this reads a weight */
    bool is_constant;  /* known while lowering */
    bool is_partial;   /* symbolic only: integers in `data`, some of them KM_UNKNOWN_ELEMENT */
    bool is_static;    /* depends on constants and weights alone, so is computed once */

    /* Private to src/compile. */
    bool is_live;
    int readers, first_use, last_use;
    struct km_buffer *buffer;
    int64_t rows_per_sample;
    uint64_t fingerprint;
} km_value;

/* Stands for an unknown size in a partial value. */
#define KM_UNKNOWN_ELEMENT INT32_MIN

enum {
    KM_OP_IMPURE = 1,        /* random, or calls the host: never folded */
    KM_OP_EFFECT = 2,        /* kept even when nothing reads its outputs */
    KM_OP_IN_PLACE = 4,      /* output 0 may overwrite input 0 */
    KM_OP_MOVES = 8,         /* only rearranges the elements of its inputs */
    KM_OP_VIEW = 16,         /* output 0 is the bytes of input 0 */
    KM_OP_EPILOGUE = 32,     /* see ops/epilogue.h */
    KM_OP_OVER_RESIDUAL = 64 /* output 0 may overwrite its epilogue's residual */
};

typedef struct {
    const char *name;
    /* Reads inputs[i]->data and fills outputs[i]->data. It may fail; it should not allocate. */
    void (*run)(km_step *step);
    /* Optional; called once before the first run, with all sizes known. May set scratch_bytes. */
    void (*prepare)(km_program *program, km_step *step);
    unsigned flags;
} km_op;

struct km_step {
    const km_op *op;
    km_value **inputs; /* an optional input is NULL */
    km_value **outputs;
    int input_count, output_count;
    void *options;
    size_t options_size;
    km_program *program;
    const km_origin *origin;

    /* Set it when row i (axis 0) of each output depends only on row i of the batched inputs. */
    bool keeps_rows;

    void *prepared;       /* what prepare worked out */
    size_t scratch_bytes; /* set when building or in prepare */
    void *scratch;        /* valid while it runs */
    double flops;         /* for the profiler */
    km_list fused;        /* km_origin of each step that was merged into this one */
    int position;         /* private to src/compile */
};

/* What tests can switch off. */
enum { KM_PASS_FUSE = 1, KM_PASS_REUSE_MEMORY = 2, KM_PASS_WINOGRAD = 4 };

struct km_program {
    km_arena *arena; /* lives as long as the program and its plan */
    bool is_symbolic;
    km_list steps, inputs, outputs;

    /* Private to src/ops, src/compile and src/runtime. */
    struct km_program *root; /* itself, unless it is a branch or a loop's */
    km_list leaves;          /* in the root: values that read weights */
    km_arena *strings;       /* in the root: made by this run */
    bool is_running;         /* in the root: compiling is over */
    bool has_effects;        /* in the root: it holds an impure step */
    int depth;
    km_list buffers; /* km_buffer, once compiled */
    size_t memory_bytes;
    const int *data_sizes;
    int data_size_count, data_sizes_used;
    unsigned disabled_passes;
};

km_program *km_program_new(km_arena *arena, bool is_symbolic);

/* A program for a branch or a loop's body. It reaches outer values only as its inputs. */
km_program *km_program_inside(km_program *parent);

km_value *km_input(km_program *p, km_dtype dtype, km_shape shape);
void km_mark_output(km_program *p, km_value *value);

/*
 * Adds a step in three moves: km_step_begin(), km_step_output() for each result, km_step_end().
 * `inputs` and `options` are copied; `options` must hold no padding that was left unset.
 * km_step_end() runs the step at once when its inputs are small constants. It returns output 0.
 */
km_step *km_step_begin(km_program *p, const km_op *op, km_value *const *inputs, int input_count,
                       const void *options, size_t options_size);
km_value *km_step_output(km_step *step, km_dtype dtype, km_shape shape);
km_value *km_step_end(km_step *step);

/* The same for a step with one result. */
km_value *km_emit(km_program *p, const km_op *op, km_value *const *inputs, int input_count,
                  const void *options, size_t options_size, km_dtype dtype, km_shape shape);

/* Marks the step that made `value` as one that keeps rows apart, if `condition`; returns it. */
km_value *km_keeping_rows(km_value *value, bool condition);

/* A string made by a running step. It lasts until the plan runs again. */
km_string *km_step_string(km_step *step, size_t length);

/*
 * The value of an integer scalar that only running can tell, for use as a size: the program so far
 * becomes a plan of its own, and lowering starts again with the answer. KM_UNKNOWN when symbolic.
 */
int km_data_size(km_program *p, km_value *scalar);

static inline int km_rank(const km_value *value) { return value->shape.rank; }
int km_dim(const km_value *value, int axis); /* a negative axis counts from the end */
int km_count(const km_value *value);         /* elements, or KM_UNKNOWN */
