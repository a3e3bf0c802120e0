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
static km_value *linear_positions(km_program *p, km_value *coordinates, const km_shape *shape,
                                  int first)
{
    int depth = km_dim(coordinates, -1);
    if (depth < 1 || first < 0 || depth > shape->rank - first)
        km_fail(KM_BAD_CONFIG, "coordinates of shape %S do not fit shape %S", &coordinates->shape,
                shape);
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
    km_value *positions = linear_positions(f->p, coordinates, &x->shape, batch_axes);
    x = km_merge_axes(f->p, x, batch_axes, batch_axes + km_dim(coordinates, -1));
    return km_batched_gather(f->p, x, positions,
                             (km_gathering){.axis = batch_axes, .batch_axes = batch_axes});
}

static km_value *boolean_mask(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    return km_keep_where(f->p, x, km_fn_numeric(f, "mask"), km_fn_axis(f, "axis", km_rank(x)));
}

/* ---- Scattering rows into [positions, width] ---- */

/* `positions` are in the first `depth` axes of `x`, merged. */
static km_value *scattered(km_fn *f, km_value *x, int depth, km_value *positions, km_value *rows)
{
    km_program *p = f->p;
    km_shape table = KM_SHAPE(km_shape_product(&x->shape, 0, depth),
                              km_shape_product(&x->shape, depth, km_rank(x)));
    return km_reshape(p, km_scatter(p, km_reshape(p, x, table), positions, rows, f->variant),
                      x->shape);
}

/* With no tensor to change, it starts from zeros. */
static km_value *scatter(km_fn *f)
{
    km_value *coordinates = km_fn_indices(f, "indices"), *rows = km_fn_numeric(f, "updates");
    km_value *x = km_fn_given(f, "tensor") ? km_fn_numeric(f, "tensor")
                                           : km_fill(f->p, rows->dtype, km_fn_shape(f, "shape"), 0);
    km_value *positions = linear_positions(f->p, coordinates, &x->shape, 0);
    return scattered(f, x, km_dim(coordinates, -1), positions, rows);
}

static km_value *segment_sum(km_fn *f)
{
    km_program *p = f->p;
    km_value *rows = km_fn_numeric(f, "data"), *ids = km_fn_indices(f, "segment_ids");
    km_fn_need_rank(f, ids, 1, km_rank(rows));
    km_value *last = km_reduce(p, KM_MAX, km_flattened(p, km_cast(p, ids, KM_INT32)), 1, false);
    km_shape shape = km_merge_axes(p, rows, 0, km_rank(ids))->shape;
    shape.dims[0] = km_fn_given(f, "num_segments")
                        ? km_fn_size(f, "num_segments")
                        : km_data_size(p, km_add(p, last, km_typed_scalar(p, KM_INT32, 1)));
    return scattered(f, km_fill(p, rows->dtype, shape, 0), 1, ids, rows);
}

static km_value *segment_mean(km_fn *f)
{
    km_value *rows = km_fn_floats(f, "data"), *sums = segment_sum(f);
    km_fn_set(f, "data", km_tensor_arg(km_fill(f->p, KM_FLOAT32, rows->shape, 1)));
    return km_divide(f->p, sums, km_with_number(f->p, KM_MAXIMUM, segment_sum(f), 1));
}

static const km_function FUNCTIONS[] = {
    {"ops.take", "x indices axis", take, AS_GATHER},
    {"ops.take_along_axis", "x indices axis", take, ALONG_AXIS},
    {"tf.gather", "params indices ~validate_indices axis batch_dims?0", gather},
    {"v1.gather", "params indices ~validate_indices ~name axis batch_dims?0", gather},
    {"raw.GatherV2", "params indices axis batch_dims?0", gather},
    {"K.gather", "reference indices #axis=0 #batch_dims=0", gather},
    {"tf.embedding_lookup", "params ids max_norm", embedding_lookup},
    {"v1.embedding_lookup", "params ids ~partition_strategy ~name ~validate_indices max_norm",
     embedding_lookup},
    {"tf.gather_nd raw.GatherNd", "params indices batch_dims?0 ~bad_indices_policy", gather_nd},
    {"v1.gather_nd", "params indices ~name batch_dims?0 ~bad_indices_policy", gather_nd},
    {"tf.boolean_mask", "tensor mask axis?0", boolean_mask},
    {"ops.scatter tf.scatter_nd raw.ScatterNd", "indices values|updates shape ~bad_indices_policy",
     scatter, KM_ADDS},
    {"ops.scatter_update tf.tensor_scatter_nd_update raw.TensorScatterUpdate",
     "inputs|tensor indices updates !reduction ~bad_indices_policy", scatter, KM_REPLACES},
    {"tf.tensor_scatter_nd_add raw.TensorScatterAdd", "tensor indices updates ~bad_indices_policy",
     scatter, KM_ADDS},
    {"tf.segment_mean tf.unsorted_segment_mean", "data segment_ids num_segments", segment_mean,
     KM_ADDS_UNLESS_NEGATIVE},
    {"ops.segment_sum tf.segment_sum tf.unsorted_segment_sum raw.UnsortedSegmentSum",
     "data segment_ids num_segments ~sorted", segment_sum, KM_ADDS_UNLESS_NEGATIVE},
    {0},
};
const km_feature km_gathering_functions = {km_functions_role, FUNCTIONS};
