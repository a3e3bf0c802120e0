/* Reading and writing at positions that a tensor holds. */
#include "functions/function.h"

enum { AS_GATHER, ALONG_AXIS };

static km_value *take(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST), *indices = km_fn_indices(f, "indices");
    int axis = km_fn_axis_or_flatten(f, "axis", &x);
    if (f->variant == ALONG_AXIS) return km_take_along(f->p, x, indices, axis);
    return km_gather(f->p, x, indices, axis, true);
}

static km_value *gather(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST), *indices = km_fn_indices(f, KM_SECOND);
    int batch_axes = km_fn_integer(f, "batch_dims");
    if (batch_axes < 0) batch_axes += km_rank(indices);
    int axis = km_axis(km_fn_given(f, "axis") ? km_fn_integer(f, "axis") : batch_axes, km_rank(x));
    return km_batched_gather(f->p, x, indices,
                             (km_gathering){.axis = axis, .batch_axes = batch_axes});
}

/* The table may come as a list of shards. */
static km_value *embedding_lookup(km_fn *f)
{
    const km_arg *table = km_fn_arg(f, KM_FIRST);
    if (table->kind == KM_ARG_LIST && table->count && table->items->kind == KM_ARG_TENSOR) {
        if (table->count > 1) km_fn_refuse(f, KM_FIRST, "a table in one piece");
        km_fn_set(f, KM_FIRST, *table->items);
    }
    km_value *ids = km_fn_indices(f, KM_SECOND);
    km_value *rows = km_gather(f->p, km_fn_tensor(f, KM_FIRST), ids, 0, false);
    if (!km_fn_given(f, "max_norm")) return rows;
    km_value *limit = km_fn_floats(f, "max_norm");
    km_value *norm = km_vector_norm(f->p, rows, 2, km_all_axes(rows) & ~km_all_axes(ids), true);
    return km_divide(f->p, km_multiply(f->p, rows, limit),
                     km_binary(f->p, KM_MAXIMUM, norm, limit));
}

/* Coordinates in the axes from `first` on, as positions in those axes merged. */
static km_value *linear_positions(km_fn *f, km_value *coordinates, const km_shape *shape, int first)
{
    km_program *p = f->p;
    if (km_fn_given(f, "bad_indices_policy") && *km_fn_text(f, "bad_indices_policy"))
        km_fn_choice(f, "bad_indices_policy", "default error");
    int depth = km_dim(coordinates, -1);
    if (depth < 0 || first < 0 || depth > shape->rank - first)
        km_fail(KM_BAD_CONFIG, "coordinates of shape %S do not fit shape %S", &coordinates->shape,
                shape);
    if (!depth) return km_reduce(p, KM_SUM, coordinates, km_last_axis(coordinates), false); /* 0 */
    km_value *positions = NULL;
    for (int i = 0; i < depth; i++) {
        int length = shape->dims[first + i];
        km_value *coordinate = km_squeeze(p, km_slice(p, coordinates, -1, i, 1, 1), -1);
        coordinate = km_gather(p, km_iota(p, length), coordinate, 0, false); /* checks its range */
        if (positions) positions = km_multiply(p, positions, km_typed_scalar(p, KM_INT32, length));
        positions = positions ? km_add(p, positions, coordinate) : coordinate;
    }
    return positions;
}

static km_value *gather_nd(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST), *coordinates = km_fn_indices(f, "indices");
    int batch_axes = km_fn_integer(f, "batch_dims");
    km_value *positions = linear_positions(f, coordinates, &x->shape, batch_axes);
    x = km_merge_axes(f->p, x, batch_axes, batch_axes + km_dim(coordinates, -1));
    return km_batched_gather(f->p, x, positions,
                             (km_gathering){.axis = batch_axes, .batch_axes = batch_axes});
}

static km_value *boolean_mask(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    return km_keep_where(f->p, x, km_fn_numeric(f, "mask"), km_fn_axis(f, "axis", km_rank(x)));
}

/* The first `length` entries of each sample along `seq_dim`, backwards. */
static km_value *reverse_sequences(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_tensor(f, KM_FIRST), *lengths = km_fn_indices(f, "seq_lengths");
    int batch = km_fn_axis(f, "batch_dim", km_rank(x)), time = km_fn_axis(f, "seq_dim", km_rank(x));
    km_fn_need_rank(f, lengths, 1, 1);
    if (batch == time) km_fn_refuse(f, "seq_dim", "another axis than the batch's");
    time += time < batch;
    x = km_move_axis(p, km_move_axis(p, x, batch, 0), time, 1);
    km_value *steps = km_iota(p, km_dim(x, 1));
    lengths =
        km_gather(p, km_iota(p, km_size_plus(km_dim(x, 1), 1)), lengths, 0, false); /* checks */
    km_value *mirrored =
        km_subtract(p, km_expand_dims(p, km_with_number(p, KM_SUBTRACT, lengths, 1), 1), steps);
    km_value *sources = km_select(p, km_with_number(p, KM_LESS, mirrored, 0), steps, mirrored);
    x = km_batched_gather(p, x, sources, (km_gathering){.axis = 1, .batch_axes = 1});
    return km_move_axis(p, km_move_axis(p, x, 1, time), 0, batch);
}

static km_value *unravel(km_fn *f)
{
    km_program *p = f->p;
    km_value *rest = km_fn_indices(f, KM_FIRST), *coordinates[KM_MAX_RANK];
    km_dtype dtype = rest->dtype;
    km_shape shape = km_fn_shape(f, KM_SECOND);
    if (!shape.rank) km_fn_refuse(f, KM_SECOND, "at least one size");
    for (int axis = shape.rank - 1; axis > 0; axis--) {
        int size = shape.dims[axis] == KM_UNKNOWN ? 1 : shape.dims[axis];
        coordinates[axis] = km_with_number(p, KM_MODULO, rest, size);
        rest = km_with_number(p, KM_FLOOR_DIVIDE, rest, size);
    }
    coordinates[0] =
        km_cast(p, km_gather(p, km_iota(p, shape.dims[0]), rest, 0, false), dtype); /* checks */
    if (f->library != KM_KERAS_OPS) return km_stack(p, coordinates, shape.rank, 0);
    return km_fn_return(f, coordinates, shape.rank);
}

/* ---- Scattering ---- */

/* With no tensor to change, it starts from zeros. */
static km_value *scatter(km_fn *f)
{
    km_program *p = f->p;
    km_value *coordinates = km_fn_indices(f, "indices");
    km_value *rows = (f->variant == KM_REPLACES ? km_fn_tensor : km_fn_numeric)(f, "updates");
    km_value *x = km_fn_given(f, "tensor") ? km_fn_tensor(f, "tensor")
                                           : km_fill(p, rows->dtype, km_fn_shape(f, "shape"), 0);
    if (km_fn_flag(f, "subtracts")) rows = km_with_number(p, KM_MULTIPLY, rows, -1);
    km_value *positions = linear_positions(f, coordinates, &x->shape, 0);
    int depth = km_dim(coordinates, -1);
    km_shape wanted = positions->shape;
    for (int axis = depth; axis < km_rank(x); axis++) km_shape_append(&wanted, km_dim(x, axis));
    if (km_rank(positions) && !km_shapes_agree(&rows->shape, &wanted))
        km_fn_refuse(f, "updates", km_format(p->arena, "the shape %S", &wanted));
    return km_scatter_along(p, x, depth, positions, rows, f->variant);
}

static km_value *scatter_reducing(km_fn *f)
{
#define REDUCTIONS "add mul max min"
    static const km_scatter_mode MODES[] = {KM_ADDS, KM_MULTIPLIES, KM_KEEPS_LARGEST,
                                            KM_KEEPS_SMALLEST};
    if (km_fn_given(f, "reduction"))
        f->variant = MODES[km_word_index(REDUCTIONS, km_fn_choice(f, "reduction", REDUCTIONS))];
    return scatter(f);
}

static km_value *invert_permutation(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_indices(f, KM_FIRST);
    km_fn_need_rank(f, x, 1, 1);
    km_value *places = km_iota(p, km_count(x));
    km_value *inverse =
        km_scatter_along(p, km_fill(p, KM_INT32, x->shape, -1), 1, x, places, KM_REPLACES);
    /* A repeated entry leaves a -1, which this refuses. */
    return km_cast(p, km_gather(p, places, inverse, 0, false), x->dtype);
}

#define SCATTERED "tensor indices updates bad_indices_policy"

static const km_function FUNCTIONS[] = {
    {"ops.take", "x indices axis", take, AS_GATHER},
    {"ops.take_along_axis", "x indices axis", take, ALONG_AXIS},
    {"tf.gather", "params indices ~validate_indices axis batch_dims?0", gather},
    {"v1.gather", "params indices ~validate_indices ~name axis batch_dims?0", gather},
    {"raw.GatherV2", "params indices axis batch_dims?0", gather},
    {"raw.Gather", "params indices ~validate_indices #axis=0 #batch_dims=0", gather},
    {"K.gather", "reference indices #axis=0 #batch_dims=0", gather},
    {"tf.embedding_lookup", "params ids max_norm", embedding_lookup},
    {"v1.embedding_lookup", "params ids ~partition_strategy ~name ~validate_indices max_norm",
     embedding_lookup},
    {"tf.gather_nd raw.GatherNd", "params indices batch_dims?0 bad_indices_policy", gather_nd},
    {"v1.gather_nd", "params indices ~name batch_dims?0 bad_indices_policy", gather_nd},
    {"tf.boolean_mask", "tensor mask axis?0", boolean_mask},
    {"tf.reverse_sequence raw.ReverseSequence",
     "input seq_lengths seq_axis|seq_dim batch_axis|batch_dim?0", reverse_sequences},
    {"ops.unravel_index tf.unravel_index raw.UnravelIndex", "indices shape|dims", unravel},
    {"ops.scatter tf.scatter_nd raw.ScatterNd", "indices values|updates shape bad_indices_policy",
     scatter, KM_ADDS},
    {"ops.scatter_update tf.tensor_scatter_nd_update raw.TensorScatterUpdate",
     "inputs|tensor indices updates reduction bad_indices_policy", scatter_reducing, KM_REPLACES},
    {"tf.tensor_scatter_nd_add raw.TensorScatterAdd", SCATTERED, scatter, KM_ADDS},
    {"tf.tensor_scatter_nd_sub raw.TensorScatterSub", SCATTERED " #subtracts=true", scatter,
     KM_ADDS},
    {"tf.tensor_scatter_nd_max raw.TensorScatterMax", SCATTERED, scatter, KM_KEEPS_LARGEST},
    {"tf.tensor_scatter_nd_min raw.TensorScatterMin", SCATTERED, scatter, KM_KEEPS_SMALLEST},
    {"tf.invert_permutation raw.InvertPermutation", "x", invert_permutation},
    {0},
};
const km_feature km_gathering_functions = {km_functions_role, FUNCTIONS};
