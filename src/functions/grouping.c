/* Grouping by value: segments, counts, partitions and unique entries. */
#include "functions/function.h"
#include "ir/searches.h"
#include "tensor/ragged.h"

#include <float.h>

/* One more than the largest of the integers, and not negative. */
static km_value *room_for(km_program *p, km_value *ids)
{
    km_value *last = km_reduce(p, KM_MAX, km_saturate(p, ids, KM_INT32), km_all_axes(ids), false);
    return km_with_number(p, KM_ADD, km_with_number(p, KM_MAXIMUM, last, -1), 1);
}

/* ---- Segments ---- */

static double neutral(km_scatter_mode mode, km_dtype dtype)
{
    double highest = dtype == KM_FLOAT32 ? FLT_MAX : km_highest(dtype);
    if (mode == KM_KEEPS_SMALLEST) return highest;
    if (mode == KM_KEEPS_LARGEST) return km_is_unsigned(dtype) ? 0 : -highest - 1;
    return mode == KM_MULTIPLIES;
}

static km_value *reduce_segments(km_fn *f, km_value *rows, km_scatter_mode mode)
{
    km_program *p = f->p;
    km_value *ids = km_fn_indices(f, "segment_ids");
    km_fn_need_rank(f, ids, 0, km_rank(rows));
    km_shape shape = km_merge_axes(p, rows, 0, km_rank(ids))->shape;
    shape.dims[0] = km_size_in(p, km_fn_given(f, "num_segments") ? km_fn_indices(f, "num_segments")
                                                                 : room_for(p, ids));
    km_value *start = km_fill(p, rows->dtype, shape, neutral(mode, rows->dtype));
    return km_scatter_along(p, start, 1, ids, rows, mode);
}

/* It broadcasts against the segments of `rows`. */
static km_value *segment_sizes(km_fn *f, const km_value *rows)
{
    km_shape shape = rows->shape;
    for (int axis = km_rank(km_fn_indices(f, "segment_ids")); axis < shape.rank; axis++)
        shape.dims[axis] = 1;
    return reduce_segments(f, km_fill(f->p, KM_INT32, shape, 1), KM_ADDS_UNLESS_NEGATIVE);
}

/* With sorted IDs, the largest and the smallest of an empty segment are 0. */
static km_value *segments(km_fn *f)
{
    km_value *rows = km_fn_numeric(f, "data"), *y = reduce_segments(f, rows, f->variant);
    bool is_extreme = f->variant == KM_KEEPS_LARGEST || f->variant == KM_KEEPS_SMALLEST;
    return is_extreme && km_fn_flag(f, "sorted") ? km_or_zero(f->p, segment_sizes(f, rows), y) : y;
}

enum { BY_COUNT, BY_ITS_ROOT, AS_SUM };

static km_value *averaged(km_fn *f, km_value *rows)
{
    km_program *p = f->p;
    km_value *sums = reduce_segments(f, rows, KM_ADDS_UNLESS_NEGATIVE);
    km_value *sizes = km_with_number(p, KM_MAXIMUM, segment_sizes(f, rows), 1);
    if (f->variant == BY_ITS_ROOT) sizes = km_unary(p, KM_SQRT, sizes);
    if (rows->dtype == KM_FLOAT32 || km_fn_given(f, "num_segments"))
        return km_divide(p, sums, sizes);
    return km_cast(p, km_binary(p, KM_QUOTIENT, sums, sizes), rows->dtype);
}

static km_value *segment_mean(km_fn *f) { return averaged(f, km_fn_numeric(f, "data")); }

/* Of the rows that `indices` choose. */
static km_value *sparse_segments(km_fn *f)
{
    km_value *indices = km_fn_indices(f, "indices"), *ids = km_fn_indices(f, "segment_ids");
    km_fn_need_rank(f, indices, 1, 1);
    if (!km_shapes_agree(&indices->shape, &ids->shape))
        km_fn_refuse(f, "segment_ids", "an ID for each index");
    km_value *rows = km_gather(f->p, km_fn_numeric(f, "data"), indices, 0, false);
    rows = km_fn_checked(f, rows, km_with_number(f->p, KM_GREATER_EQUAL, ids, 0),
                         "segment IDs that are not negative");
    return f->variant == AS_SUM ? reduce_segments(f, rows, KM_ADDS) : averaged(f, rows);
}

/* ---- Counting ---- */

/* Along the last axis of `x`, which has rank 1 or 2. Values from `size` on count for nothing. */
static km_value *count_values(km_fn *f, km_value *x, int size, km_value *weights)
{
    km_program *p = f->p;
    km_fn_need_rank(f, x, 1, 2);
    km_shape shape = x->shape;
    shape.dims[shape.rank - 1] = size;
    km_value *coordinates = km_expand_dims(p, km_flattened(p, x), 1);
    if (km_rank(x) == 2) {
        km_value *rows = km_broadcast(p, km_expand_dims(p, km_iota(p, km_dim(x, 0)), 1), x->shape);
        coordinates = km_merge_axes(p, km_stack(p, (km_value *[]){rows, x}, 2, 2), 0, 2);
    }
    bool is_binary = km_fn_flag(f, "binary_output");
    if (is_binary) weights = km_typed_scalar(p, weights->dtype, 1);
    return km_to_dense(p, coordinates, km_flattened(p, km_broadcast(p, weights, x->shape)),
                       km_typed_scalar(p, weights->dtype, 0), shape,
                       is_binary ? KM_REPLACES : KM_ADDS, (km_sparse_work){.drops_large = true});
}

enum { FLATTENS, BY_ROWS };

/* With no weights, the graph ops take an empty tensor of the result's dtype. */
static km_value *raw_bincount(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_indices(f, KM_FIRST), *weights = km_fn_numeric(f, "weights");
    if (f->variant == FLATTENS) x = km_flattened(p, x);
    weights = km_count(weights) ? km_reshape(p, weights, x->shape)
                                : km_typed_scalar(p, weights->dtype, 1);
    return count_values(f, x, km_fn_size(f, "size"), weights);
}

static km_value *bincount(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_indices(f, KM_FIRST), *size = room_for(p, x);
    km_value *weights = km_fn_given(f, "weights")
                            ? km_broadcast(p, km_fn_numeric(f, "weights"), x->shape)
                            : km_typed_scalar(p, km_fn_dtype(f, "dtype", KM_INT32), 1);
    int axis = km_fn_given(f, "axis") ? km_fn_integer(f, "axis") : 0;
    if (axis != 0 && axis != -1) km_fn_refuse(f, "axis", "0 or -1");
    if (!axis) x = km_flattened(p, x);
    if (!axis && km_rank(weights)) weights = km_flattened(p, weights);
    if (km_fn_given(f, "minlength"))
        size = km_binary(p, KM_MAXIMUM, size, km_fn_scalar(f, "minlength", KM_INT32));
    if (km_fn_given(f, "maxlength"))
        size = km_binary(p, KM_MINIMUM, size, km_fn_scalar(f, "maxlength", KM_INT32));
    bool is_fixed = km_fn_is_fixed(f, "minlength") && km_fn_is_fixed(f, "maxlength") &&
                    km_fn_number(f, "minlength") >= km_fn_number(f, "maxlength");
    return count_values(f, x, is_fixed ? km_fn_size(f, "maxlength") : km_data_size(p, size),
                        weights);
}

/* The first and last bins also take what lies beyond them. */
static km_value *histogram(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_flattened(p, km_fn_floats(f, KM_FIRST)), *range = km_fn_floats(f, KM_SECOND);
    if (!km_shapes_agree(&range->shape, &KM_SHAPE(2))) km_fn_refuse(f, KM_SECOND, "two numbers");
    int bins = km_fn_size(f, "nbins");
    if (!bins) km_fn_refuse(f, "nbins", "1 or more");
    km_value *low = km_element_at(p, range, 0);
    km_value *span = km_subtract(p, km_element_at(p, range, 1), low);
    span = km_fn_checked(f, span, km_with_number(p, KM_GREATER, span, 0), "a range that rises");
    x = km_fn_checked(f, x, km_binary(p, KM_EQUAL, x, x), "values that are not NaN");
    x = km_divide(p, km_affine(p, km_subtract(p, x, low), (float)bins, 0), span);
    return count_values(f, km_saturate(p, km_clamp(p, x, 0, (float)km_max(bins - 1, 0)), KM_INT32),
                        bins, km_typed_scalar(p, km_fn_dtype(f, "dtype", KM_INT32), 1));
}

/* ---- Partitions ---- */

static km_value *partition(km_fn *f)
{
    enum { MOST_PARTITIONS = 1 << 12 };
    km_program *p = f->p;
    km_value *x = km_fn_tensor(f, "data"), *ids = km_fn_indices(f, "partitions");
    int count = km_fn_count(f, "num_partitions");
    if (count > MOST_PARTITIONS)
        km_fail(KM_LIMIT, "%d partitions are past the limit of %d", count, MOST_PARTITIONS);
    ids = km_gather(p, km_iota(p, count), ids, 0, false); /* checks their range */
    if (!km_rank(ids)) {
        x = km_expand_dims(p, x, 0);
        ids = km_expand_dims(p, ids, 0);
    }
    f->result = km_list_arg(p, count);
    for (int i = 0; i < count; i++)
        f->result.items[i] =
            km_tensor_arg(km_keep_where(p, x, km_with_number(p, KM_EQUAL, ids, i), 0));
    return NULL;
}

static km_value *stitch(km_fn *f)
{
    km_program *p = f->p;
    int count = 0, data_count = 0;
    km_value **indices = km_fn_tensors(f, "indices", &count),
             **data = km_fn_tensors(f, "data", &data_count);
    if (count != data_count) km_fn_refuse(f, "data", "a tensor for each one of indices");
    for (int i = 0; i < count; i++) {
        km_fn_need_rank(f, indices[i], 0, km_rank(data[i]));
        data[i] = km_merge_axes(p, data[i], 0, km_rank(indices[i]));
        indices[i] = km_flattened(p, indices[i]);
        if (!km_sizes_agree(km_dim(data[i], 0), km_count(indices[i])))
            km_fn_refuse(f, "data", "a row for each index");
    }
    km_value *positions = km_concat(p, indices, count, 0), *rows = km_concat(p, data, count, 0);
    positions = km_cast(p, positions, KM_INT32);
    km_shape shape = rows->shape;
    shape.dims[0] = km_data_size(p, room_for(p, positions));
    return km_scatter_along(p, km_fill(p, rows->dtype, shape, 0), 1, positions, rows, KM_REPLACES);
}

/* ---- Sets ---- */

enum { WITHOUT_COUNTS, WITH_COUNTS };

static km_value *unique(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_tensor(f, KM_FIRST), *ids = NULL;
    bool has_axis = km_fn_given(f, "axis") && km_count(km_fn_tensor(f, "axis"));
    km_fn_need_rank(f, x, 1, has_axis ? KM_MAX_RANK : 1);
    int axis = has_axis ? km_fn_axis(f, "axis", km_rank(x)) : 0;
    km_value *rows = km_merge_axes(p, km_move_axis(p, x, axis, 0), 1, km_rank(x));
    km_found found = km_find_unique(p, rows, &ids);
    int count = km_data_size(p, found.count);
    km_dtype dtype = km_fn_dtype(f, "out_idx", KM_INT32);
    km_value *results[] = {
        km_gather(p, x, km_slice(p, found.positions, 0, 0, count, 1), axis, false),
        km_cast(p, ids, dtype),
        NULL,
    };
    if (f->variant == WITHOUT_COUNTS) return km_fn_return_named(f, "y idx", results);
    results[2] = count_values(f, ids, count, km_typed_scalar(p, dtype, 1));
    return km_fn_return_named(f, "y idx count", results);
}

/* With `y` put first, an entry of `x` is not in it if its first appearance comes later. */
static km_value *difference(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = NULL, *y = NULL, *ids = NULL;
    km_fn_operands(f, KM_FIRST, KM_SECOND, &x, &y);
    km_fn_need_rank(f, x, 1, 1);
    km_value *both = km_expand_dims(p, km_concat(p, (km_value *[]){y, x}, 2, 0), 1);
    km_value *firsts = km_find_unique(p, both, &ids).positions;
    firsts = km_gather(p, firsts, km_slice_from(p, ids, 0, km_count(y), km_count(x)), 0, false);
    km_value *is_new = km_with_number(p, KM_GREATER_EQUAL, firsts, km_count(y));
    km_value *kept = km_flattened(p, km_positions_where(p, is_new));
    km_value *results[] = {km_gather(p, x, kept, 0, false),
                           km_cast(p, kept, km_fn_dtype(f, "out_idx", KM_INT32))};
    return km_fn_return_named(f, "out idx", results);
}

#define SORTED "data segment_ids"
#define UNSORTED "data segment_ids num_segments sorted"
#define SPARSE "data indices segment_ids num_segments ~sparse_gradient"

static const km_function FUNCTIONS[] = {
    {"ops.segment_sum tf.segment_sum tf.unsorted_segment_sum raw.SegmentSum raw.SegmentSumV2 "
     "raw.UnsortedSegmentSum",
     UNSORTED, segments, KM_ADDS_UNLESS_NEGATIVE},
    {"ops.segment_prod tf.segment_prod tf.unsorted_segment_prod raw.SegmentProd raw.SegmentProdV2 "
     "raw.UnsortedSegmentProd",
     UNSORTED, segments, KM_MULTIPLIES},
    {"ops.segment_max tf.unsorted_segment_max raw.SegmentMaxV2 raw.UnsortedSegmentMax", UNSORTED,
     segments, KM_KEEPS_LARGEST},
    {"ops.segment_min tf.unsorted_segment_min raw.SegmentMinV2 raw.UnsortedSegmentMin", UNSORTED,
     segments, KM_KEEPS_SMALLEST},
    {"tf.segment_max raw.SegmentMax", SORTED " #sorted=true", segments, KM_KEEPS_LARGEST},
    {"tf.segment_min raw.SegmentMin", SORTED " #sorted=true", segments, KM_KEEPS_SMALLEST},
    {"tf.segment_mean tf.unsorted_segment_mean raw.SegmentMean", UNSORTED, segment_mean, BY_COUNT},
    {"tf.unsorted_segment_sqrt_n", UNSORTED, segment_mean, BY_ITS_ROOT},
    {"tf.sparse.segment_sum raw.SparseSegmentSum raw.SparseSegmentSumWithNumSegments", SPARSE,
     sparse_segments, AS_SUM},
    {"tf.sparse.segment_mean raw.SparseSegmentMean raw.SparseSegmentMeanWithNumSegments", SPARSE,
     sparse_segments, BY_COUNT},
    {"tf.sparse.segment_sqrt_n raw.SparseSegmentSqrtN raw.SparseSegmentSqrtNWithNumSegments",
     SPARSE, sparse_segments, BY_ITS_ROOT},
    {"ops.bincount", "x weights minlength !sparse #axis=-1", bincount},
    {"tf.bincount", "arr weights minlength maxlength dtype ~name axis binary_output", bincount},
    {"raw.Bincount", "arr size weights", raw_bincount, FLATTENS},
    {"raw.DenseBincount", "input size weights binary_output", raw_bincount, BY_ROWS},
    {"tf.histogram_fixed_width raw.HistogramFixedWidth", "values value_range nbins=100 dtype",
     histogram},
    {"tf.dynamic_partition raw.DynamicPartition", "data partitions num_partitions", partition},
    {"tf.dynamic_stitch raw.DynamicStitch raw.ParallelDynamicStitch", "indices data", stitch},
    {"tf.unique raw.Unique", "x out_idx", unique, WITHOUT_COUNTS},
    {"raw.UniqueV2", "x axis out_idx", unique, WITHOUT_COUNTS},
    {"tf.unique_with_counts raw.UniqueWithCounts", "x out_idx", unique, WITH_COUNTS},
    {"raw.UniqueWithCountsV2", "x axis out_idx", unique, WITH_COUNTS},
    {"v1.setdiff1d raw.ListDiff", "x y index_dtype|out_idx", difference},
    {0},
};
const km_feature km_grouping_functions = {km_functions_role, FUNCTIONS};
