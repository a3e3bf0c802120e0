/*
 * The primitive graph: what every front end lowers to, and what back ends run. It is only data.
 * Steps are listed in an order that can run.
 *
 * A symbolic program only finds shapes and declares weights: sizes may be KM_UNKNOWN, and nothing
 * but constants is computed. In any other program every size is known.
 */
#pragma once

#include "base/collections.h"
#include "base/error.h"
#include "base/features.h"
#include "ir/buffer.h"
#include "ir/primitives.h"
#include "ir/weight.h"

typedef struct km_program km_program;
typedef struct km_step km_step;

typedef struct km_value {
    km_dtype dtype;
    km_shape shape;
    void *data; /* row-major; valid for a constant, and for any value while the CPU uses it */

    km_step *producer;    /* NULL for inputs, constants and weights */
    km_weight *weight;    /* set when this reads a weight */
    bool is_constant;     /* known while lowering */
    bool is_partial;      /* symbolic only: integers in `data`, some of them KM_UNKNOWN_ELEMENT */
    bool is_static;       /* depends on constants and weights alone, so is computed once */
    uint64_t fingerprint; /* see km_fingerprint(); for a weight, its version when it was read */

    const struct km_compressed *compressed; /* the same numbers, where lowering knows that */

    /* What the passes find. */
    int readers, last_use;   /* `last_use` is the position of a step */
    bool is_raw;             /* it holds an input's values, which no weights have mixed */
    bool is_magnified;       /* a later step may turn its rounding into a large error */
    km_buffer *buffer;       /* where it lies, unless it is static */
    km_buffer *destination;  /* where it must end up, if that is outside the program */
    int64_t rows_per_sample; /* along axis 0; 0 unless it depends on the batch */
} km_value;

/* Stands for an unknown size in a partial value. */
#define KM_UNKNOWN_ELEMENT INT32_MIN

struct km_step {
    km_primitive primitive;
    unsigned flags; /* its primitive's, and any that its operands or programs add */
    void *attributes;
    size_t attributes_size;
    km_value **inputs; /* an optional input is NULL */
    km_value **outputs;
    int input_count, output_count;

    /* With KM_HAS_EPILOGUE: the length of the rows that it gives, and what it applies last. */
    int columns;
    km_activation activation;

    /* Whether row i (axis 0) of each output depends only on row i of the batched inputs. */
    bool keeps_rows;

    km_program *program;
    const km_origin *origin;
    km_list fused; /* km_origin of each step that was merged into this one */
    int position;  /* in `steps`, while a pass needs it */
};

/* What tests can switch off. */
enum {
    KM_PASS_FUSE = 1,
    KM_PASS_REUSE_MEMORY = 2,
    KM_PASS_WINOGRAD = 4,
    KM_PASS_BANDS = 8,
    KM_PASS_LEVELS = 16,
    KM_PASS_INNER_AXES = 32
};

struct km_program {
    km_arena *arena; /* lives as long as the program and its plan */
    bool is_symbolic;
    km_list steps, inputs, outputs;
    km_program *root; /* itself, unless it is a branch or a loop's */
    int depth;
    km_list buffers; /* the km_buffer of its own memory, once laid out */

    /* Only the root has these. */
    km_list leaves;     /* values that read weights */
    bool has_effects;   /* it holds an impure step */
    bool folds_all;     /* however large the result */
    bool is_unfinished; /* its outputs are not the model's: the front end goes on from them */
    void *front_end_state;
    unsigned disabled_passes;
    const int *data_sizes; /* for km_data_size(), as earlier plans found them */
    int data_size_count, data_sizes_used;
};

/* What lowering asks of the back end that folds constants. */
typedef struct {
    void (*check)(const km_step *step);               /* fails unless this module could run it */
    void (*evaluate)(km_step *step, km_arena *arena); /* its outputs get their `data` there */
} km_evaluator;
extern km_role km_evaluator_role;

/* A back end that offers this needs no KM_GROUP_FILTERS, where the input's width suits it. */
typedef struct {
    bool (*suits)(const km_window_axis *width);
} km_narrow_groups;
extern km_role km_narrow_groups_role;

km_program *km_program_new(km_arena *arena, bool is_symbolic);

/* A program for a branch or a loop's body. It reaches outer values only as its inputs. */
km_program *km_program_inside(km_program *parent);

/* Program 0 or 1 of a branch or loop; NULL for any other step or index. */
km_program *km_inner_program(const km_step *step, int index);

/* The km_origin of the step, if it has one, and of each that was merged into it. */
km_list km_origins_of(km_arena *arena, const km_step *step);
km_list km_origin_names(km_arena *arena, const km_step *step); /* each of their names, once */

km_value *km_new_value(km_program *p, km_dtype dtype, const km_shape *shape);
km_value *km_input(km_program *p, km_dtype dtype, km_shape shape);
void km_mark_output(km_program *p, km_value *value);

/*
 * Adds a step in three moves: km_step_begin(), km_step_output() for each result, km_step_end().
 * `inputs` and `attributes` are copied; `attributes` must hold no padding that was left unset.
 * km_step_end() folds the step when its inputs are small constants. It returns output 0.
 */
km_step *km_step_begin(km_program *p, km_primitive primitive, km_value *const *inputs,
                       int input_count, const void *attributes, size_t attributes_size);
km_value *km_step_output(km_step *step, km_dtype dtype, km_shape shape);
km_value *km_step_end(km_step *step);

/* The same for a step with one result. */
km_value *km_emit(km_program *p, km_primitive primitive, km_value *const *inputs, int input_count,
                  const void *attributes, size_t attributes_size, km_dtype dtype, km_shape shape);
#define KM_ATTRIBUTES(value) &(value), sizeof(value)
#define KM_NO_ATTRIBUTES NULL, 0

/* The same for a step with an epilogue, which gives floats and keeps rows. `kernel` may be NULL. */
km_value *km_emit_with_epilogue(km_program *p, km_primitive primitive, km_value *source,
                                km_value *kernel, const void *attributes, size_t attributes_size,
                                const km_shape *shape, int columns);

/* Marks the step that made `value` as one that keeps rows apart, if `condition`; returns it. */
km_value *km_keeping_rows(km_value *value, bool condition);

/* Equal for static values with equal contents. */
uint64_t km_fingerprint(km_value *value);

/*
 * The value of an integer scalar that only running can tell, for use as a size: the program so far
 * becomes a plan of its own, and lowering starts again with the answer. KM_UNKNOWN when symbolic.
 */
int km_data_size(km_program *p, km_value *scalar);

static inline int km_rank(const km_value *value) { return value->shape.rank; }
int km_dim(const km_value *value, int axis); /* a negative axis counts from the end */
int km_count(const km_value *value);         /* elements, or KM_UNKNOWN */
size_t km_bytes(const km_value *value);      /* of one whose shape is known */
