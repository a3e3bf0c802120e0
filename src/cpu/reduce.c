/* Reductions, softmax and standardizing. */
#include "base/parallel.h"
#include "cpu/epilogue.h"

/* Reduces axes [from, to), seen as the middle of [outer, size, inner]. */
typedef struct {
    km_reduction kind;
    int from, to;
    int outer, size, inner, parts;
} reduction;

static int64_t reduce_integers(const reduction *r, const km_value *x, size_t start)
{
    int64_t total = r->kind == KM_PRODUCT;
    if (r->kind == KM_MAX) total = x->dtype == KM_BOOL ? 0 : INT64_MIN;
    if (r->kind == KM_MIN) total = INT64_MAX;
    for (int i = 0; i < r->size; i++) {
        int64_t next = km_load_integer(x->dtype, x->data, start + (size_t)i * r->inner);
        if (r->kind == KM_SUM)
            total = (int64_t)((uint64_t)total + next);
        else if (r->kind == KM_PRODUCT)
            total = (int64_t)((uint64_t)total * next);
        else if ((next > total) == (r->kind == KM_MAX))
            total = next;
    }
    return total;
}

/* A part is a run of the output. */
static void reduce_part(void *context, int part, int thread)
{
    (void)thread;
    const km_step *step = context;
    const reduction *r = step->options;
    const km_value *x = step->inputs[0];
    float *out = step->outputs[0]->data;
    int end = km_part_start(r->outer * r->inner, r->parts, part + 1);
    for (int at = km_part_start(r->outer * r->inner, r->parts, part), count; at < end;
         at += count) {
        size_t start = (size_t)(at / r->inner) * r->size * r->inner + at % r->inner;
        count = 1;
        if (x->dtype != KM_FLOAT32) {
            km_store_integer(x->dtype, out, at, reduce_integers(r, x, start));
        } else if (r->inner == 1) {
            out[at] = km_reduce_run(r->kind, (float *)x->data + start, r->size);
        } else {
            count = km_min(end - at, r->inner - at % r->inner);
            km_reduce_columns(r->kind, (float *)x->data + start, r->inner, r->size, count,
                              out + at);
        }
    }
}

static void prepare_reduce(km_program *p, km_step *step)
{
    (void)p;
    reduction *r = step->options;
    const km_shape *shape = &step->inputs[0]->shape;
    r->outer = km_shape_product(shape, 0, r->from);
    r->size = km_shape_product(shape, r->from, r->to);
    r->inner = km_shape_product(shape, r->to, shape->rank);
    step->flops = km_shape_count(shape);
    r->parts = km_threads_for(4 * step->flops);
}

static void run_reduce(km_step *step)
{
    int parts = ((reduction *)step->options)->parts;
    km_parallel(reduce_part, step, parts, parts);
}

km_value *km_reduce(km_program *p, km_reduction kind, km_value *x, unsigned axes, bool keep_dims)
{
    static const km_op op = {"reduce", run_reduce, prepare_reduce};
    if (kind == KM_MEAN || x->dtype >= KM_STRING) x = km_cast(p, x, KM_FLOAT32);
    if (x->dtype == KM_BOOL && kind != KM_MAX && kind != KM_MIN) x = km_cast(p, x, KM_INT32);
    km_shape result = x->shape;
    for (int to = km_rank(x); to > 0; to--) {
        int from = to;
        km_shape shape = x->shape;
        while (from > 0 && axes >> (from - 1) & 1) {
            from--;
            shape.dims[from] = result.dims[from] = 1;
            if (!keep_dims) km_shape_remove(&result, from);
        }
        if (from == to) continue;
        reduction options = {kind, from, to};
        x = km_keeping_rows(km_emit(p, &op, &x, 1, KM_OPTIONS(options), x->dtype, shape), from);
        to = from + 1;
    }
    return km_reshape(p, x, result);
}

/* Both work on rows of `ending.columns` floats. */
typedef struct {
    km_ending ending;
    float epsilon;
    int is_softmax, rows, parts;
} row_options;

static void normalize_part(void *context, int part, int thread)
{
    (void)thread;
    const km_step *step = context;
    const row_options *options = step->options;
    int columns = options->ending.columns;
    km_epilogue whole = km_epilogue_of(step);
    bool has_ending = whole.scale || whole.residual || options->ending.activation.kind;
    int end = km_part_start(options->rows, options->parts, part + 1);
    for (int row = km_part_start(options->rows, options->parts, part); row < end; row++) {
        size_t start = (size_t)row * columns;
        const float *in = (float *)step->inputs[KM_SOURCE]->data + start;
        float *out = (float *)step->outputs[0]->data + start;
        if (options->is_softmax)
            km_softmax_row(in, out, columns);
        else
            km_standardize_row(in, out, columns, options->epsilon);
        km_epilogue epilogue = km_epilogue_at(&whole, 0, start);
        if (has_ending) km_finish(&epilogue, out, out, columns, columns);
    }
}

static void prepare_rows(km_program *p, km_step *step)
{
    row_options *options = step->options;
    int count = km_count(step->outputs[0]);
    options->rows = count / options->ending.columns;
    step->flops = 8.0 * count;
    options->parts = km_threads_for(4 * step->flops);
    km_prepare_ending(p, step, false);
}

static void run_rows(km_step *step)
{
    int parts = ((row_options *)step->options)->parts;
    km_parallel(normalize_part, step, parts, parts);
}

km_value *km_softmax(km_program *p, km_value *x, int axis)
{
    static const km_op op = {"softmax", run_rows, prepare_rows, KM_OP_EPILOGUE | KM_OP_IN_PLACE};
    x = km_move_axis(p, km_cast(p, x, KM_FLOAT32), axis, -1);
    row_options options = {.ending.columns = km_dim(x, -1), .is_softmax = 1};
    x = km_emit_ending(p, &op, x, NULL, KM_OPTIONS(options), &x->shape);
    return km_move_axis(p, km_keeping_rows(x, km_rank(x) > 1), -1, axis);
}

km_value *km_standardize(km_program *p, km_value *x, unsigned axes, float epsilon)
{
    static const km_op op = {"standardize", run_rows, prepare_rows,
                             KM_OP_EPILOGUE | KM_OP_IN_PLACE};
    x = km_cast(p, x, KM_FLOAT32);
    int rank = km_rank(x);
    int first = axes ? __builtin_ctz(axes) : rank;
    if (axes == (1U << rank) - (1U << first)) {
        row_options options = {.ending.columns = km_shape_product(&x->shape, first, rank),
                               .epsilon = epsilon};
        return km_keeping_rows(km_emit_ending(p, &op, x, NULL, KM_OPTIONS(options), &x->shape),
                               first);
    }
    x = km_subtract(p, x, km_reduce(p, KM_MEAN, x, axes, true));
    km_value *variance = km_reduce(p, KM_MEAN, km_multiply(p, x, x), axes, true);
    return km_multiply(p, x, km_unary(p, KM_RSQRT, km_affine(p, variance, 1, epsilon)));
}
