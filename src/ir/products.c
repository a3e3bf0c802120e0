/* Matrix products and attention. */
#include "ir/build.h"

km_value *km_from_sparse(km_program *p, km_value *coordinates, km_value *values, km_value *count,
                         km_shape shape)
{
    km_value *inputs[] = {coordinates, values, count};
    return km_emit(p, KM_FROM_SPARSE, inputs, 3, KM_NO_ATTRIBUTES, KM_FLOAT32, shape);
}

static km_value *sparse_matmul(km_program *p, const km_step *sparse, km_value *b,
                               const km_matrices *sizes, const km_shape *shape)
{
    km_value *inputs[KM_EPILOGUE_INPUTS + 3] = {[KM_KERNEL] = b};
    for (int i = 0; i < 3; i++) inputs[KM_EPILOGUE_INPUTS + i] = sparse->inputs[i];
    km_step *step =
        km_step_begin(p, KM_SPARSE_MATMUL, inputs, KM_LENGTH(inputs), KM_ATTRIBUTES(*sizes));
    step->columns = km_dim(b, -1);
    km_step_output(step, KM_FLOAT32, *shape);
    return km_step_end(step);
}

static km_shape with_matrix(km_shape leading, int rows, int columns)
{
    km_shape_append(&leading, rows);
    km_shape_append(&leading, columns);
    return leading;
}

/*
 * Squeeze-and-excite scales each channel of a large map just before a small kernel reads it, and
 * scaling that kernel's rows is the same. Returns NULL if `a` is not such a map.
 */
static km_value *with_scaled_kernel(km_program *p, const km_value *a, km_value *b)
{
    const km_step *step = a->producer;
    if (p->is_symbolic || km_rank(a) != 4 || km_rank(b) != 2 || !b->is_static || !step ||
        step->primitive != KM_ELEMENTWISE ||
        ((km_expression *)step->attributes)->terms->op != KM_MULTIPLY)
        return NULL;
    int batch = km_dim(a, 0), depth = km_dim(b, 0), pixels = km_shape_product(&a->shape, 1, 3);
    for (int side = 0; side < 2 && pixels / 4 >= km_dim(b, 1); side++) {
        km_value *map = step->inputs[side], *scale = step->inputs[!side];
        if (!km_shapes_equal(&scale->shape, &KM_SHAPE(batch, 1, 1, depth)) || scale->is_static ||
            !km_shapes_equal(&map->shape, &a->shape))
            continue;
        km_value *factors[] = {b, km_reshape(p, scale, KM_SHAPE(batch, depth, 1))};
        b = km_elementwise(p, ((km_expression *)step->attributes)->terms[0], factors, 2);
        km_shape shape = a->shape;
        shape.dims[3] = km_dim(b, 2);
        return km_reshape(p, km_matmul(p, km_reshape(p, map, KM_SHAPE(batch, pixels, depth)), b),
                          shape);
    }
    return NULL;
}

km_value *km_matmul(km_program *p, km_value *a, km_value *b)
{
    if (km_rank(b) < 2 || km_rank(a) < (km_rank(b) > 2 ? 2 : 1) ||
        !km_sizes_agree(km_dim(a, -1), km_dim(b, -2)))
        km_fail(KM_BAD_CONFIG, "cannot multiply matrices of shapes %S and %S.", &a->shape,
                &b->shape);
    a = km_cast(p, a, KM_FLOAT32);
    b = km_cast(p, b, KM_FLOAT32);
    km_value *scaled = with_scaled_kernel(p, a, b);
    if (scaled) return scaled;
    int columns = km_dim(b, -1);
    km_matrices sizes = {.batches = 1, .depth = km_dim(b, -2)};
    km_shape shape = a->shape;
    shape.dims[shape.rank - 1] = columns;
    sizes.rows = km_shape_product(&shape, 0, shape.rank - 1);
    if (km_rank(b) > 2) {
        km_shape leading[] = {a->shape, b->shape};
        leading[0].rank -= 2;
        leading[1].rank -= 2;
        km_shape batch = km_broadcast_shapes(&leading[0], &leading[1]);
        shape = with_matrix(batch, km_dim(a, -2), columns);
        if (km_shape_count(&leading[1]) != 1) {
            sizes.batches = km_shape_count(&batch);
            sizes.rows = km_dim(a, -2);
            a = km_broadcast(p, a, with_matrix(batch, sizes.rows, km_dim(a, -1)));
            b = km_broadcast(p, b, with_matrix(batch, sizes.depth, columns));
        }
    }
    if (a->producer && a->producer->primitive == KM_FROM_SPARSE && sizes.batches == 1)
        return sparse_matmul(p, a->producer, b, &sizes, &shape);
    return km_keeping_rows(
        km_emit_with_epilogue(p, KM_MATMUL, a, b, KM_ATTRIBUTES(sizes), &shape, columns),
        km_rank(a) > 1 && (km_rank(b) > 2 || b->is_static));
}

static km_value *with_four_axes(km_program *p, km_value *x, const km_shape *scores)
{
    km_shape joint = km_broadcast_shapes(&x->shape, scores);
    if (!km_shapes_agree(&joint, scores))
        km_fail(KM_BAD_CONFIG, "an attention mask of shape %S does not suit scores of shape %S.",
                &x->shape, scores);
    km_shape shape = x->shape;
    while (shape.rank < 4) km_shape_insert(&shape, 0, 1);
    return km_reshape(p, x, shape);
}

static km_value *bias_for_each_key(km_program *p, km_value *bias, const km_shape *scores)
{
    bias = with_four_axes(p, km_cast(p, bias, KM_FLOAT32), scores);
    km_shape shape = bias->shape;
    shape.dims[3] = scores->dims[3];
    return km_broadcast(p, bias, shape);
}

/* Only masks of one kind are joined, so that a query's and a key's never make a square. */
static void add_mask(km_program *p, km_value **inputs, km_value *mask)
{
    int kind = KM_PAIR_MASK;
    if (km_dim(mask, 2) == 1) kind = KM_KEY_MASK;
    if (km_dim(mask, 3) == 1) kind = KM_QUERY_MASK;
    km_value *both[] = {inputs[kind], mask};
    km_term term = {.op = KM_AND, .dtype = KM_BOOL};
    inputs[kind] = inputs[kind] ? km_elementwise(p, term, both, 2) : mask;
}

km_value *km_attention(km_program *p, km_value *query, km_value *key, km_value *value,
                       const km_scoring *scoring)
{
    const int *q = query->shape.dims, *k = key->shape.dims;
    km_attending a = {
        .scale = scoring->scale,
        .batch = q[0],
        .queries = q[1],
        .heads = q[2],
        .depth = q[3],
        .keys = k[1],
        .groups = k[2],
        .value_depth = value->shape.dims[3],
        .is_causal = scoring->is_causal,
        .window = scoring->window,
        .masking = scoring->masking,
    };
    if (km_rank(query) != 4 ||
        !km_shapes_agree(&key->shape, &KM_SHAPE(a.batch, a.keys, a.groups, a.depth)) ||
        !km_shapes_agree(&value->shape, &KM_SHAPE(a.batch, a.keys, a.groups, a.value_depth)) ||
        !a.groups || (a.heads > 0 && a.heads % a.groups))
        km_fail(KM_BAD_CONFIG, "the query %S, key %S and value %S do not suit each other.",
                &query->shape, &key->shape, &value->shape);
    km_shape scores = KM_SHAPE(a.batch, a.heads, a.queries, a.keys);
    km_value *inputs[KM_ATTENTION_INPUTS] = {
        [KM_QUERY] = km_cast(p, query, KM_FLOAT32),
        [KM_KEY] = km_cast(p, key, KM_FLOAT32),
        [KM_VALUE] = km_cast(p, value, KM_FLOAT32),
    };
    if (scoring->weights)
        inputs[KM_SCORE_WEIGHTS] = km_broadcast(p, scoring->weights, KM_SHAPE(a.depth));
    if (scoring->bias) inputs[KM_SCORE_BIAS] = bias_for_each_key(p, scoring->bias, &scores);
    for (int i = 0; i < KM_MOST_MASKS; i++)
        if (scoring->masks[i]) add_mask(p, inputs, with_four_axes(p, scoring->masks[i], &scores));
    km_shape shape = KM_SHAPE(a.batch, a.queries, a.heads, a.value_depth);
    return km_keeping_rows(
        km_emit(p, KM_ATTENTION, inputs, KM_LENGTH(inputs), KM_ATTRIBUTES(a), KM_FLOAT32, shape),
        true);
}
