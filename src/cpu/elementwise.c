/*
 * Element-wise expressions, a tile at a time, so that no term's result leaves the first-level
 * cache. An operand that is broadcast is first spread out, so every term works on plain runs.
 */
#include "cpu/kernels/activation.h"
#include "cpu/loops.h"

#include <string.h>

enum { TILE = 1024 };
_Static_assert(KM_MAX_OPERANDS < KM_BLOCK_OPERANDS, "a block holds the operands and the output");

/* Slots are numbered as operands are: the step's inputs, and then its terms. */
enum { SLOTS = KM_MAX_OPERANDS + KM_MAX_TERMS };

typedef struct {
    km_loop_nest nest;
    km_block row_layout; /* with `rows` above 0, each row of the nest stands for this block */
    int threads;
    const km_term_kernels *kernels; /* NULL in the core module */
    km_dtype dtypes[SLOTS];
    int offsets[SLOTS]; /* of each slot's room in a thread's scratch */
} evaluation;

/* Not a real stride: the operand's row must be spread out by `row_layout`. */
enum { IRREGULAR = -1 };

static bool is_run(const km_block *block, int operand, int size)
{
    return block->column_stride[operand] == size &&
           (block->rows == 1 || block->row_stride[operand] == (ptrdiff_t)block->columns * size);
}

/* Where the last two axes hold little, as in group normalization, they count as one row. */
static void join_short_axes(evaluation *e, const km_job *job)
{
    km_shape *shape = &e->nest.shape;
    int last = shape->rank - 1;
    if (last < 2 || km_shape_product(shape, last - 1, last + 1) > TILE / 2) return;
    km_block *layout = &e->row_layout;
    layout->rows = shape->dims[last - 1];
    layout->columns = shape->dims[last];
    for (int i = 0; i <= job->step->input_count; i++) {
        int *strides = e->nest.strides[i];
        int size = km_dtype_size((i ? job->inputs[i - 1] : job->outputs[0])->dtype);
        layout->row_stride[i] = strides[last - 1];
        layout->column_stride[i] = strides[last];
        strides[last - 1] = is_run(layout, i, size) ? size : IRREGULAR;
    }
    shape->dims[last - 1] *= shape->dims[last];
    shape->rank--;
}

/* The room of an earlier term that nothing reads after term `at`, or -1. It goes to that term. */
static int take_room(const evaluation *e, const km_expression *expression, int at, uint64_t *taken)
{
    uint64_t busy = *taken;
    for (int later = at; later < expression->count; later++)
        for (int i = 0; i < 3; i++) busy |= 1ULL << expression->terms[later].operands[i];
    for (int slot = KM_MAX_OPERANDS; slot < KM_MAX_OPERANDS + at; slot++) {
        if (busy >> slot & 1 || e->dtypes[slot] != expression->terms[at].dtype) continue;
        *taken |= 1ULL << slot;
        return e->offsets[slot];
    }
    return -1;
}

static void prepare_expression(km_program *p, km_job *job)
{
    (void)p;
    const km_expression *expression = job->attributes;
    evaluation *e = job->prepared;
    int count = km_count(job->outputs[0]), bytes = 0;
    km_broadcast_nest(&e->nest, job);
    join_short_axes(e, job);
    job->flops = (double)count * expression->count;
    e->threads = km_threads_for(12 * job->flops);
    e->kernels = km_find_part(km_term_kernels_role);
    uint64_t taken = 0;
    for (int slot = 0; slot < KM_MAX_OPERANDS + expression->count; slot++) {
        if (slot >= job->step->input_count && slot < KM_MAX_OPERANDS) continue;
        const km_term *term =
            slot < KM_MAX_OPERANDS ? NULL : &expression->terms[slot - KM_MAX_OPERANDS];
        e->dtypes[slot] = term ? term->dtype : job->inputs[slot]->dtype;
        if (term && km_can_fail(term->op, term->dtype)) e->threads = 1;
        e->offsets[slot] = term ? take_room(e, expression, slot - KM_MAX_OPERANDS, &taken) : -1;
        if (e->offsets[slot] >= 0) continue;
        e->offsets[slot] = bytes;
        bytes += km_round_up(km_min(count, TILE) * km_dtype_size(e->dtypes[slot]), 64);
    }
    km_reserve_scratch(job, bytes / sizeof(float));
}

static void cast(km_dtype from, const void *in, km_dtype to, void *out, int count)
{
    if (to == KM_FLOAT32 && (from == KM_UINT8 || from == KM_BOOL)) {
        km_floats_from_bytes(in, out, count);
        return;
    }
    bool tests_floats = from == KM_FLOAT32 && to == KM_BOOL;
    for (int i = 0; i < count; i++)
        km_store_integer(to, out, i,
                         tests_floats ? ((const float *)in)[i] != 0 : km_load_integer(from, in, i));
}

static void compare_strings(km_scalar_op op, const km_string *const *x, const km_string *const *y,
                            bool *out, int count)
{
    for (int i = 0; i < count; i++) {
        bool differ =
            x[i]->length != y[i]->length || memcmp(x[i]->bytes, y[i]->bytes, x[i]->length) != 0;
        out[i] = km_compare(op, differ);
    }
}

static void combine_integers(const km_term *term, km_dtype dtype, const void *x, const void *y,
                             void *out, int count)
{
    for (int i = 0; i < count; i++) {
        int64_t a = km_load_integer(dtype, x, i), b = km_load_integer(dtype, y, i);
        km_store_integer(term->dtype, out, i, km_combine_integers(term->op, dtype, a, b));
    }
}

static void apply_to_floats(const km_term *term, const float *x, const float *y, void *out,
                            int count)
{
    if (km_is_activation(term->op)) {
        km_activate_floats(&(km_activation){term->op, term->a, term->b}, x, out, count);
    } else if (km_gives_bools(term->op)) {
        km_compare_floats(term->op, x, y, out, count);
    } else if (km_needs_math_library(term)) {
        const km_math_library *library = km_find_part(km_math_library_role);
        library->apply(term, x, y, out, count);
    } else {
        km_combine_floats(term->op, x, y, out, count);
    }
}

/* `dtype` is that of its first operand. */
static void apply_term(const km_term *term, km_dtype dtype, void *const *slots, void *out,
                       int count)
{
    const void *x = slots[term->operands[0]];
    const void *y = term->operand_count > 1 ? slots[term->operands[1]] : x;
    if (term->op == KM_CAST)
        cast(dtype, x, term->dtype, out, count);
    else if (term->op == KM_SELECT)
        km_select_elements(x, y, slots[term->operands[2]], out, count, km_dtype_size(term->dtype));
    else if (dtype == KM_FLOAT32)
        apply_to_floats(term, x, y, out, count);
    else if (dtype == KM_STRING)
        compare_strings(term->op, x, y, out, count);
    else
        combine_integers(term, dtype, x, y, out, count);
}

static void spread(const evaluation *e, const km_block *layout, int operand, int size, char *from,
                   char *to)
{
    km_block copy = {
        .data = {to, from},
        .row_stride = {(ptrdiff_t)layout->columns * size, layout->row_stride[operand]},
        .column_stride = {size, layout->column_stride[operand]},
        .rows = layout->rows,
        .columns = layout->columns,
    };
    if (!e->kernels || !e->kernels->spread(&copy, size)) km_copy_block(&copy, size);
}

/*
 * The tile's elements of one operand as a run: where they lie, or else spread out in `room`.
 * `held` is where those in the room came from, so a row that repeats is spread only once.
 */
static void *as_run(const km_block *tile, const evaluation *e, int operand, char *room,
                    const void **held)
{
    int size = km_dtype_size(e->dtypes[operand - 1]);
    if (is_run(tile, operand, size)) return tile->data[operand];
    if (*held == tile->data[operand]) return room;
    *held = tile->data[operand];
    if (tile->column_stride[operand] != IRREGULAR)
        spread(e, tile, operand, size, tile->data[operand], room);
    else
        for (int row = 0; row < tile->rows; row++)
            spread(e, &e->row_layout, operand, size, km_block_at(tile, operand, row, 0),
                   room + row * tile->columns * size);
    return room;
}

static void evaluate_tile(const km_block *tile, const km_job *job, char *scratch, const void **held)
{
    const km_expression *expression = job->attributes;
    const evaluation *e = job->prepared;
    void *slots[SLOTS];
    for (int i = 0; i < job->step->input_count; i++)
        slots[i] = as_run(tile, e, i + 1, scratch + e->offsets[i], &held[i]);
    for (int i = 0, slot = KM_MAX_OPERANDS; i < expression->count; i++, slot++) {
        const km_term *term = &expression->terms[i];
        slots[slot] = i == expression->count - 1 ? tile->data[0] : scratch + e->offsets[slot];
        km_dtype dtype = e->dtypes[term->operands[0]];
        int count = tile->rows * tile->columns;
        if (!e->kernels || !e->kernels->apply(term, dtype, slots, slots[slot], count))
            apply_term(term, dtype, slots, slots[slot], count);
    }
}

/* A tile is some whole rows, or part of one. The first is the largest. */
static void evaluate_block(const km_block *block, const km_job *job, int thread)
{
    char *scratch = (char *)km_thread_scratch(job, thread);
    const void *held[KM_MAX_OPERANDS] = {0};
    km_block tile = *block;
    for (int row = 0; row < block->rows; row += tile.rows) {
        tile.rows = km_min(km_max(TILE / block->columns, 1), block->rows - row);
        for (int column = 0; column < block->columns; column += TILE) {
            tile.columns = km_min(TILE, block->columns - column);
            for (int i = 0; i <= job->step->input_count; i++)
                tile.data[i] = km_block_at(block, i, row, column);
            evaluate_tile(&tile, job, scratch, held);
        }
    }
}

static void run_expression(km_job *job)
{
    const evaluation *e = job->prepared;
    km_run_nest(&e->nest, job, job->inputs, job->step->input_count, evaluate_block, e->threads);
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_ELEMENTWISE, run_expression, prepare_expression, sizeof(evaluation)},
    {0},
};
const km_feature km_cpu_elementwise = {km_cpu_role, PRIMITIVES};
