/*
 * What the files that plan primitives share. Each picks a kernel, and writes the declarations that
 * specialise it. All positions are i32, and all integers and bools too.
 */
#pragma once

#include "gpu/gpu.h"

/* How the device runs one primitive. Each file offers a table of these. */
typedef struct {
    km_primitive primitive;
    void (*plan)(km_gpu_plan *plan, const km_step *step);
    bool (*accepts)(const km_step *step); /* optional; false makes it a host step */
    int extra_bindings;                   /* beyond its inputs and outputs */
    int first_index;                      /* if above 0, the inputs from here on may be int64 */
    bool works_in_turns; /* so a result of one page may have any number of inputs */
    bool reads_once;     /* each element of its inputs, more or less */
} km_gpu_primitive;
extern km_role km_gpu_role;

/* A kernel that took no notice of a new attribute would give wrong numbers. */
#define KM_GPU_KNOWS(type, words)                                                                  \
    _Static_assert(sizeof(type) == (words) * sizeof(int), #type " has changed: see to its kernel")

/* dispatch.c */

/* `files` are names with spaces between. common.wgsl always comes too. */
km_gpu_dispatch *km_gpu_new_dispatch(km_gpu_plan *plan, const char *files);
void km_gpu_include(km_gpu_dispatch *d, const char *file);

/* Appends to the header, with the directives of km_text_format(). */
void km_gpu_print(km_gpu_dispatch *d, const char *format, ...);

/* What changes with the batch or an image's size is a size, so that one pipeline serves all. */
void km_gpu_size(km_gpu_dispatch *d, const char *name, int value);
void km_gpu_constant(km_gpu_dispatch *d, const char *name, int value);
void km_gpu_flag(km_gpu_dispatch *d, const char *name, bool value);
void km_gpu_constants(km_gpu_dispatch *d, const char *name, const int *values, int count);

/* Declares the type T, and `wrap`, which makes a T fit the dtype. */
void km_gpu_element(km_gpu_dispatch *d, km_dtype dtype);

/* Declares `fail`, which makes the CPU do the prediction again and say what was wrong. */
void km_gpu_allow_failing(km_gpu_dispatch *d);

/* Ends a dispatch whose kernel has `run`, and adds it to the plan. */
void km_gpu_launch(km_gpu_dispatch *d, int groups, int threads);

/* The same for each.wgsl, which calls `each` with every number below `count`. */
void km_gpu_launch_each(km_gpu_dispatch *d, int count);

/* The first half of that, which leaves the plan alone. */
void km_gpu_close_each(km_gpu_dispatch *d, int count);

/*
 * The same as km_gpu_launch(), for lanes.wgsl. Neighbouring threads take neighbouring items of a
 * line if those adjoin in memory, and otherwise neighbouring lines.
 */
void km_gpu_launch_lanes(km_gpu_dispatch *d, int lines, int length, bool is_contiguous);

/* Returns the number of the page's binding. */
int km_gpu_bind(km_gpu_dispatch *d, km_gpu_page *page, const char *type, bool is_wide);

static inline const char *km_gpu_type(km_dtype dtype)
{
    return dtype == KM_FLOAT32 ? "f32" : "i32";
}

/* An expression that gives exactly this float, finite or not. */
const char *km_gpu_float(km_gpu_dispatch *d, float value);

/* operands.c */

/* Element (a, b, ...) of `shape` lies at offset + a * strides[0] + b * strides[1] + ... */
typedef struct {
    km_shape shape;
    int strides[KM_MAX_RANK], offset;
} km_gpu_map;

km_gpu_map km_gpu_broadcasting(const km_shape *from, const km_shape *to);

/* Whether a map says all that the step does. */
bool km_gpu_is_strided(const km_step *step);
km_gpu_map km_gpu_map_of(const km_step *step);

/* Whether it is read from among the sizes, and so takes no binding. */
bool km_gpu_is_scalar(const km_value *value);

/*
 * Declares NAME(at), which gives an element, and the flag has_NAME, since `value` may be NULL.
 * A kernel that goes through rows of `run` elements in fours also gets NAME4(at, n). That gives the
 * n elements that are left of the row, up to four, and then zeros.
 */
void km_gpu_read(km_gpu_dispatch *d, const char *name, km_value *value, int run);
void km_gpu_read_mapped(km_gpu_dispatch *d, const char *name, km_value *value, int run,
                        km_gpu_map map);

/* NAME(at) gives an i32, whatever the dtype; the least, for a number that does not fit. */
void km_gpu_read_indices(km_gpu_dispatch *d, const char *name, km_value *value);

/* Declares set_NAME4(at, n, vector). A `run` of 0 gives set_NAME(at, element) and old_NAME(at). */
void km_gpu_write(km_gpu_dispatch *d, const char *name, km_value *value, int run);

/* compressed.c. Each returns false, with nothing declared, where it does not apply. */

/* Declares NAME(at) for a weight that is not kept as words. `start` sets `i` from `at`. */
bool km_gpu_read_encoded(km_gpu_dispatch *d, const char *name, km_value *value, const char *start);

/* Declares kernel4, for a KM_MATMUL step whose kernel is worked out from a compressed weight. */
bool km_gpu_read_compressed(km_gpu_dispatch *d, const km_step *product);

/* scalars.c. `from` is the dtype of a term's first operand. */

bool km_gpu_has_term(const km_term *term, km_dtype from);

/* Operand i is the variable named v and then i. */
void km_gpu_print_term(km_gpu_dispatch *d, const km_term *term, km_dtype from);

/* Declares a function of one f32. */
void km_gpu_activation(km_gpu_dispatch *d, const char *name, km_activation activation);

/* Declares all that epilogue.wgsl needs. */
void km_gpu_epilogue(km_gpu_dispatch *d, const km_step *step, int run);

/* elementwise.c */

/* Copies `from`, through `map`, into all of `to`. */
void km_gpu_copy(km_gpu_plan *plan, km_value *from, km_gpu_map map, km_value *to);

/* windows.c */

/* Declares all that window.wgsl needs. Returns the number of taps. */
int km_gpu_window(km_gpu_dispatch *d, const km_sliding *sliding);
