/* Reading and writing at positions that a tensor holds. */
#include "functions/function.h"

#include <string.h>

static size_t checked_index(const km_value *indices, size_t at, int length, bool wraps)
{
    int64_t index = km_load_integer(indices->dtype, indices->data, at);
    if (index >= length || index < (wraps ? -length : 0))
        km_fail(KM_BAD_INPUT, "index %l is out of range for an axis of %d", index, length);
    return (size_t)(index < 0 ? index + length : index);
}

/* A gather in which the first `batch_axes` axes pair each part of `x` with its own indices. */
typedef struct {
    int batch_axes, axis, wraps;
} pairing;

static void run_paired_gather(km_step *step)
{
    const pairing *how = step->options;
    const km_value *x = step->inputs[0], *indices = step->inputs[1];
    int batches = km_shape_product(&x->shape, 0, how->batch_axes), length = km_dim(x, how->axis);
    int outer = km_shape_product(&x->shape, how->batch_axes, how->axis);
    size_t taken = km_shape_product(&indices->shape, how->batch_axes, km_rank(indices));
    size_t bytes =
        (size_t)km_shape_product(&x->shape, how->axis + 1, km_rank(x)) * km_dtype_size(x->dtype);
    const char *in = x->data;
    char *out = step->outputs[0]->data;
    if (km_count(step->outputs[0]) == 0) return;
    for (int batch = 0; batch < batches; batch++)
        for (int part = 0; part < outer; part++, in += length * bytes)
            for (size_t i = 0; i < taken; i++, out += bytes)
                memcpy(out,
                       in + bytes * checked_index(indices, batch * taken + i, length, how->wraps),
                       bytes);
}

static km_value *paired_gather(km_program *p, km_value *x, km_value *indices, pairing how)
{
    static const km_op op = {"paired_gather", run_paired_gather, NULL, 0};
    if (how.batch_axes == 0) return km_gather(p, x, indices, how.axis, how.wraps);
    bool agrees = how.batch_axes > 0 && how.batch_axes <= km_min(how.axis, km_rank(indices));
    for (int axis = 0; agrees && axis < how.batch_axes; axis++)
        agrees = km_sizes_agree(km_dim(x, axis), km_dim(indices, axis));
    if (!agrees)
        km_fail(KM_BAD_CONFIG, "shapes %S and %S do not share %d batch axes before axis %d",
                &x->shape, &indices->shape, how.batch_axes, how.axis);
    km_shape shape = x->shape;
    km_shape_remove(&shape, how.axis);
    for (int axis = km_rank(indices); axis-- > how.batch_axes;)
        km_shape_insert(&shape, how.axis, km_dim(indices, axis));
    km_value *inputs[] = {x, indices};
    return km_keeping_rows(km_emit(p, &op, inputs, 2, &how, sizeof how, x->dtype, shape), true);
}

/* `x`, with the last axis its own and the others broadcast to those of `leading`. */
static km_value *spread(km_program *p, km_value *x, km_shape leading)
{
    km_shape_append(&leading, km_dim(x, -1));
    return km_shapes_equal(&leading, &x->shape) ? x : km_broadcast(p, x, leading);
}

km_value *km_take_along(km_program *p, km_value *x, km_value *indices, int axis)
{
    if (km_rank(x) != km_rank(indices))
        km_fail(KM_BAD_CONFIG, "indices of shape %S do not fit shape %S", &indices->shape,
                &x->shape);
    x = km_move_axis(p, x, axis, -1);
    indices = km_move_axis(p, indices, axis, -1);
    km_shape own = x->shape, other = indices->shape;
    km_shape_remove(&own, own.rank - 1);
    km_shape_remove(&other, other.rank - 1);
    km_shape leading = km_broadcast_shapes(&own, &other);
    pairing how = {leading.rank, leading.rank, true};
    return km_move_axis(
        p, paired_gather(p, spread(p, x, leading), spread(p, indices, leading), how), -1, axis);
}

enum { AS_GATHER, ALONG_AXIS };

static km_value *take(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0), *indices = km_fn_indices(f, 1);
    int axis = km_fn_axis_or_flatten(f, 2, &x);
    if (f->variant == ALONG_AXIS) return km_take_along(f->p, x, indices, axis);
    return km_gather(f->p, x, indices, axis, true);
}

static km_value *gather(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0), *indices = km_fn_indices(f, 1);
    int batch_axes = km_fn_integer(f, 3);
    if (batch_axes < 0) batch_axes += km_rank(indices);
    int axis = km_axis(km_fn_given(f, 2) ? km_fn_integer(f, 2) : batch_axes, km_rank(x));
    return paired_gather(f->p, x, indices, (pairing){batch_axes, axis, false});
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
    km_value *x = km_fn_tensor(f, 0), *coordinates = km_fn_indices(f, 1);
    int batch_axes = km_fn_integer(f, 2);
    km_value *positions = linear_positions(f->p, coordinates, &x->shape, batch_axes);
    x = km_merge_axes(f->p, x, batch_axes, batch_axes + km_dim(coordinates, -1));
    return paired_gather(f->p, x, positions, (pairing){batch_axes, batch_axes, false});
}

/* ---- Masks, whose results have a size that depends on data ---- */

static km_value *flat_positions_where(km_program *p, km_value *mask)
{
    mask = km_flattened(p, km_cast(p, mask, KM_BOOL));
    int count = km_data_size(p, km_reduce(p, KM_SUM, km_cast(p, mask, KM_INT32), 1, false));
    return km_ranked(p, mask, count, true);
}

km_value *km_keep_where(km_program *p, km_value *x, km_value *mask, int axis)
{
    bool agrees = km_rank(mask) > 0 && axis + km_rank(mask) <= km_rank(x);
    for (int i = 0; agrees && i < km_rank(mask); i++)
        agrees = km_sizes_agree(km_dim(mask, i), km_dim(x, axis + i));
    if (!agrees)
        km_fail(KM_BAD_CONFIG, "a mask of shape %S does not fit shape %S", &mask->shape, &x->shape);
    x = km_merge_axes(p, x, axis, axis + km_rank(mask));
    return km_gather(p, x, flat_positions_where(p, mask), axis, false);
}

km_value *km_positions_where(km_program *p, km_value *mask)
{
    km_value *coordinates[KM_MAX_RANK], *rest = flat_positions_where(p, mask);
    for (int axis = km_axis(-1, km_rank(mask)); axis >= 0; axis--) {
        km_value *length = km_typed_scalar(p, KM_INT32, km_max(km_dim(mask, axis), 1));
        coordinates[axis] = km_binary(p, KM_MODULO, rest, length);
        rest = km_binary(p, KM_FLOOR_DIVIDE, rest, length);
    }
    return km_stack(p, coordinates, km_rank(mask), 1);
}

static km_value *boolean_mask(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0);
    return km_keep_where(f->p, x, km_fn_numeric(f, 1), km_fn_axis(f, 2, km_rank(x)));
}

/* ---- Scattering rows into [positions, width] ---- */

enum { REPLACES, ADDS, ADDS_UNLESS_NEGATIVE };

static void add_row(km_value *out, size_t to, const km_value *rows, size_t from, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        if (out->dtype == KM_FLOAT32) {
            ((float *)out->data)[to + i] += ((const float *)rows->data)[from + i];
            continue;
        }
        uint64_t sum = (uint64_t)km_load_integer(out->dtype, out->data, to + i) +
                       (uint64_t)km_load_integer(out->dtype, rows->data, from + i);
        km_store_integer(out->dtype, out->data, to + i, (int64_t)sum);
    }
}

static void run_scatter(km_step *step)
{
    const km_value *positions = step->inputs[1], *rows = step->inputs[2];
    km_value *out = step->outputs[0];
    int mode = *(const int *)step->options;
    size_t width = km_dim(out, 1), size = km_dtype_size(out->dtype);
    memcpy(out->data, step->inputs[0]->data, km_tensor_bytes(out->dtype, &out->shape));
    for (size_t i = 0, count = km_count(positions); i < count; i++) {
        if (mode == ADDS_UNLESS_NEGATIVE &&
            km_load_integer(positions->dtype, positions->data, i) < 0)
            continue;
        size_t to = width * checked_index(positions, i, km_dim(out, 0), false);
        if (mode != REPLACES)
            add_row(out, to, rows, i * width, width);
        else
            memcpy((char *)out->data + to * size, (char *)rows->data + i * width * size,
                   width * size);
    }
}

/* `positions` are in the first `depth` axes of `x`, merged. */
static km_value *scattered(km_fn *f, km_value *x, int depth, km_value *positions, km_value *rows)
{
    static const km_op op = {"scatter", run_scatter, NULL, 0};
    km_program *p = f->p;
    km_shape table = KM_SHAPE(km_shape_product(&x->shape, 0, depth),
                              km_shape_product(&x->shape, depth, km_rank(x)));
    rows = km_reshape(p, km_cast(p, rows, x->dtype), KM_SHAPE(km_count(positions), table.dims[1]));
    km_value *inputs[] = {km_reshape(p, x, table), positions, rows};
    return km_reshape(
        p, km_emit(p, &op, inputs, 3, &f->variant, sizeof f->variant, x->dtype, table), x->shape);
}

/* Slots: the tensor to change, coordinates, rows; or in place of the first, a shape of zeros. */
static km_value *scatter(km_fn *f)
{
    km_value *coordinates = km_fn_indices(f, 1), *rows = km_fn_numeric(f, 2);
    km_value *x =
        km_fn_given(f, 0) ? km_fn_numeric(f, 0) : km_fill(f->p, rows->dtype, km_fn_shape(f, 3), 0);
    km_value *positions = linear_positions(f->p, coordinates, &x->shape, 0);
    return scattered(f, x, km_dim(coordinates, -1), positions, rows);
}

static km_value *segment_sum(km_fn *f)
{
    km_program *p = f->p;
    km_value *rows = km_fn_numeric(f, 0), *ids = km_fn_indices(f, 1);
    km_fn_need_rank(f, ids, 1, km_rank(rows));
    km_value *last = km_reduce(p, KM_MAX, km_flattened(p, km_cast(p, ids, KM_INT32)), 1, false);
    km_shape shape = km_merge_axes(p, rows, 0, km_rank(ids))->shape;
    shape.dims[0] = km_fn_given(f, 2)
                        ? km_fn_size(f, 2)
                        : km_data_size(p, km_add(p, last, km_typed_scalar(p, KM_INT32, 1)));
    return scattered(f, km_fill(p, rows->dtype, shape, 0), 1, ids, rows);
}

const km_function km_gathering_functions[] = {
    {"ops.take", "x indices axis", take, AS_GATHER},
    {"ops.take_along_axis", "x indices axis", take, ALONG_AXIS},
    {"tf.gather", "params indices ~validate_indices axis batch_dims?0", gather},
    {"v1.gather", "params indices ~validate_indices ~name axis batch_dims?0", gather},
    {"raw.GatherV2", "params indices axis batch_dims?0", gather},
    {"K.gather", "reference indices =0 =0", gather},
    {"tf.embedding_lookup", "params ids !max_norm =0 =0", gather},
    {"tf.gather_nd raw.GatherNd", "params indices batch_dims?0 ~bad_indices_policy", gather_nd},
    {"v1.gather_nd", "params indices ~name batch_dims?0 ~bad_indices_policy", gather_nd},
    {"tf.boolean_mask", "tensor mask axis?0", boolean_mask},
    {"ops.scatter tf.scatter_nd raw.ScatterNd",
     "indices@1 values|updates shape ~bad_indices_policy", scatter, ADDS},
    {"ops.scatter_update tf.tensor_scatter_nd_update raw.TensorScatterUpdate",
     "inputs|tensor indices updates !reduction ~bad_indices_policy", scatter, REPLACES},
    {"tf.tensor_scatter_nd_add raw.TensorScatterAdd", "tensor indices updates ~bad_indices_policy",
     scatter, ADDS},
    {"ops.segment_sum tf.segment_sum tf.unsorted_segment_sum raw.UnsortedSegmentSum",
     "data segment_ids num_segments ~sorted", segment_sum, ADDS_UNLESS_NEGATIVE},
    {0}};
