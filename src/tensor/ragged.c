#include "tensor/ragged.h"

#include "ir/searches.h"

static km_value *integers(km_program *p, km_value *x, int rank, const char *what)
{
    if (km_rank(x) != rank || x->dtype == KM_FLOAT32)
        km_fail(KM_BAD_CONFIG, "%s must be integers of rank %d, not %T of shape %S", what, rank,
                x->dtype, &x->shape);
    return km_cast(p, x, KM_INT64);
}

static km_value *work_out(km_program *p, km_sparse_work how, km_value *first, km_value *second,
                          km_shape shape)
{
    return km_emit(p, KM_SPARSE, (km_value *[]){first, second}, 2, KM_ATTRIBUTES(how), KM_INT64,
                   shape);
}

int km_size_in(km_program *p, km_value *scalar)
{
    scalar = km_reshape(p, scalar, KM_SCALAR);
    int64_t known = km_known_integer(scalar, 0);
    if (known != KM_UNKNOWN_ELEMENT) return km_size(known);
    return km_data_size(p, km_saturate(p, scalar, KM_INT32));
}

km_value *km_sizes_of(km_program *p, km_shape shape)
{
    if (!km_shape_is_known(&shape)) return km_undecided(p, KM_INT64, KM_SHAPE(shape.rank));
    return km_cast(p, km_constant(p, KM_INT32, KM_SHAPE(shape.rank), shape.dims), KM_INT64);
}

km_value *km_largest_or_zero(km_program *p, km_value *vector)
{
    return km_reduce(p, KM_MAX, km_pad_axis(p, vector, 0, 1, 0, 0), 1, false);
}

km_value *km_column(km_program *p, km_value *matrix, int index)
{
    return km_squeeze(p, km_slice(p, matrix, 1, index, 1, 1), 1);
}

km_value *km_splits_of(km_program *p, km_value *lengths)
{
    lengths = km_pad_axis(p, integers(p, lengths, 1, "row lengths"), 0, 1, 0, 0);
    return km_scan(p, lengths, (km_scanning){KM_SUM});
}

static km_value *as_splits(km_program *p, km_value *splits)
{
    splits = integers(p, splits, 1, "row splits");
    if (!km_count(splits)) km_fail(KM_BAD_CONFIG, "row splits cannot be empty");
    return splits;
}

km_value *km_row_lengths(km_program *p, km_value *splits)
{
    splits = as_splits(p, splits);
    int rows = km_size_plus(km_count(splits), -1);
    return km_subtract(p, km_slice(p, splits, 0, 1, rows, 1), km_slice(p, splits, 0, 0, rows, 1));
}

static km_value *size_along(km_program *p, const km_value *x, int axis)
{
    return km_slice(p, km_shape_of(p, x), 0, axis, 1, 1);
}

km_value *km_even_splits(km_program *p, km_value *x, int axis)
{
    km_shape rows = KM_SHAPE(km_shape_product(&x->shape, 0, axis));
    return km_splits_of(p, km_broadcast(p, size_along(p, x, axis), rows));
}

km_value *km_padded_shape(km_program *p, km_value *splits)
{
    km_value *lengths = km_row_lengths(p, splits);
    km_value *longest = km_expand_dims(p, km_largest_or_zero(p, lengths), 0);
    return km_concat(p, (km_value *[]){size_along(p, lengths, 0), longest}, 2, 0);
}

int km_value_count(km_program *p, km_value *splits)
{
    int last = km_size_plus(km_count(as_splits(p, splits)), -1);
    return last == KM_UNKNOWN ? KM_UNKNOWN : km_size_in(p, km_slice(p, splits, 0, last, 1, 1));
}

km_value *km_locate(km_program *p, km_value *splits, int count)
{
    return work_out(p, (km_sparse_work){KM_LOCATE}, as_splits(p, splits), NULL, KM_SHAPE(count, 2));
}

km_value *km_ragged_coordinates(km_program *p, km_value *const *splits, int levels, int count)
{
    km_value *coordinates = km_locate(p, splits[levels - 1], count);
    if (levels == 1) return coordinates;
    int rows = km_size_plus(km_count(splits[levels - 1]), -1);
    km_value *outer = km_ragged_coordinates(p, splits, levels - 1, rows);
    km_value *parts[] = {km_gather(p, outer, km_column(p, coordinates, 0), 0, false),
                         km_slice(p, coordinates, 1, 1, 1, 1)};
    return km_concat(p, parts, 2, 1);
}

km_groups km_group(km_program *p, km_value *row_of_each, int rows, bool must_be_sorted)
{
    km_sparse_work how = {KM_GROUP, .must_be_sorted = must_be_sorted};
    row_of_each = integers(p, row_of_each, 1, "row numbers");
    km_step *step = km_step_begin(p, KM_SPARSE, &row_of_each, 1, KM_ATTRIBUTES(how));
    km_step_output(step, KM_INT64, KM_SHAPE(km_size_plus(rows, 1)));
    km_step_output(step, KM_INT64, row_of_each->shape);
    km_step_output(step, KM_INT64, row_of_each->shape);
    km_step_end(step);
    return (km_groups){step->outputs[0], step->outputs[1], step->outputs[2]};
}

km_value *km_flat_positions(km_program *p, km_value *coordinates, km_value *dense_shape,
                            km_sparse_work how)
{
    coordinates = integers(p, coordinates, 2, "sparse indices");
    dense_shape = integers(p, dense_shape, 1, "a dense shape");
    if (!km_sizes_agree(km_dim(coordinates, 1), km_count(dense_shape)))
        km_fail(KM_BAD_CONFIG, "sparse indices of shape %S do not fit a tensor of rank %d",
                &coordinates->shape, km_count(dense_shape));
    how.op = KM_FLATTEN;
    return work_out(p, how, coordinates, dense_shape, KM_SHAPE(km_dim(coordinates, 0)));
}

km_value *km_reshape_coordinates(km_program *p, km_value *coordinates, km_value *dense_shape,
                                 km_value **new_shape)
{
    km_value *positions = km_flat_positions(p, coordinates, dense_shape, (km_sparse_work){0});
    km_value *wanted = integers(p, *new_shape, 1, "a dense shape");
    *new_shape = work_out(p, (km_sparse_work){KM_RESHAPE_SIZE}, km_cast(p, dense_shape, KM_INT64),
                          wanted, wanted->shape);
    return work_out(p, (km_sparse_work){KM_UNFLATTEN}, positions, *new_shape,
                    KM_SHAPE(km_count(positions), km_count(wanted)));
}

km_value *km_to_dense(km_program *p, km_value *coordinates, km_value *values, km_value *filler,
                      km_shape shape, km_scatter_mode mode, km_sparse_work how)
{
    int depth = km_dim(coordinates, -1);
    if (depth == KM_UNKNOWN) depth = shape.rank;
    km_shape outer = shape, rows = shape;
    outer.rank = km_min(depth, shape.rank);
    km_value *positions = km_flat_positions(p, coordinates, km_sizes_of(p, outer), how);

    /* What is dropped lands in one more row. */
    int count = km_shape_count(&outer), room = km_size_plus(count, how.drops_large);
    for (int axis = 0; axis < depth; axis++) km_shape_remove(&rows, 0);
    km_shape table = KM_SHAPE(room, km_shape_count(&rows));
    km_shape_insert(&rows, 0, room);
    km_value *dense = km_broadcast(p, km_cast(p, filler, values->dtype), rows);
    dense = km_scatter(p, km_reshape(p, dense, table), positions, values, mode);
    return km_reshape(p, km_slice(p, dense, 0, 0, count, 1), shape);
}

km_sparse km_entries_at(km_program *p, km_sparse x, km_value *places)
{
    return (km_sparse){km_gather(p, x.indices, places, 0, false),
                       km_gather(p, x.values, places, 0, false), x.shape};
}

km_sparse km_entries_in_order(km_program *p, km_sparse x)
{
    km_value *positions = km_flat_positions(p, x.indices, x.shape, (km_sparse_work){0});
    return km_entries_at(p, x, km_ranked(p, positions, km_count(positions), false));
}

km_sparse km_merge_entries(km_program *p, km_sparse x, km_scatter_mode mode)
{
    x = km_entries_in_order(p, x);
    km_value *ids = NULL;
    km_found firsts = km_find_unique(p, x.indices, &ids);
    int count = km_data_size(p, firsts.count);
    km_value *zeros = km_fill(p, x.values->dtype, KM_SHAPE(count), 0);
    return (km_sparse){
        km_gather(p, x.indices, km_slice(p, firsts.positions, 0, 0, count, 1), 0, false),
        km_scatter_along(p, zeros, 1, ids, x.values, mode), x.shape};
}
