/* TensorFlow's ragged tensors, which its ops take as flat values and row splits. */
#include "functions/graph-ops.h"
#include "functions/strings.h"

/* The splits of each level, outermost first. */
static km_value **levels_of(km_fn *f, const char *name, int *levels)
{
    km_value **splits = km_fn_tensors(f, name, levels);
    if (*levels >= KM_MAX_RANK) km_fn_refuse(f, name, "fewer levels");
    return splits;
}

static km_value *to_sparse(km_fn *f)
{
    km_program *p = f->p;
    int levels = 0;
    km_value **splits = levels_of(f, "rt_nested_splits", &levels);
    km_value *values = km_fn_tensor(f, "rt_dense_values");
    km_fn_need_rank(f, values, 1, KM_MAX_RANK);
    km_value *all[2 * KM_MAX_RANK], *sizes[KM_MAX_RANK + 1];
    for (int level = 0; level < levels; level++) {
        all[level] = splits[level];
        sizes[level] = km_padded_shape(p, splits[level]);
        if (level) sizes[level] = km_slice(p, sizes[level], 0, 1, 1, 1);
    }
    /* The further axes of the values are levels whose rows are all alike. */
    int depth = levels;
    for (int axis = 1; axis < km_rank(values); axis++)
        all[depth++] = km_even_splits(p, values, axis);
    sizes[levels] = km_slice(p, km_shape_of(p, values), 0, 1, km_rank(values) - 1, 1);
    km_value *results[] = {km_ragged_coordinates(p, all, depth, km_count(values)),
                           km_flattened(p, values), km_concat(p, sizes, levels + 1, 0)};
    return km_fn_return(f, results, 3);
}

/* Turns the tensors that `row_partition_types` describes into the splits of each level. */
static km_value **partitions_of(km_fn *f, int *levels)
{
    int count = 0, rows = KM_UNKNOWN;
    km_value **parts = levels_of(f, "row_partition_tensors", &count);
    const km_arg *types = km_fn_list(f, "row_partition_types");
    bool has_size = types->count && km_equal(types->items->text, "FIRST_DIM_SIZE");
    if (types->count != count || count == has_size)
        km_fn_refuse(f, "row_partition_types", "a type for each tensor");
    if (has_size) rows = km_size_in(f->p, parts[0]);
    for (int i = has_size; i < count; i++) {
        bool has_ids = km_equal(types->items[i].text, "VALUE_ROWIDS");
        bool follows_ids = i && !km_equal(types->items[i - 1].text, "ROW_SPLITS");
        if (has_ids ? !i : !km_equal(types->items[i].text, "ROW_SPLITS"))
            km_fn_refuse(f, "row_partition_types", "ROW_SPLITS, or VALUE_ROWIDS after a size");
        if (!has_ids) continue;
        if (!follows_ids) rows = km_value_count(f->p, parts[i - 1]);
        km_value *ids = parts[i];
        parts[i] = km_group(f->p, ids, rows, true).splits;
        rows = km_count(ids);
    }
    *levels = count - has_size;
    return parts + has_size;
}

static km_value *to_tensor(km_fn *f)
{
    km_program *p = f->p;
    int levels = 0;
    km_value **splits = partitions_of(f, &levels), *values = km_fn_tensor(f, "values");
    km_fn_need_rank(f, values, 1, KM_MAX_RANK);
    km_shape shape = values->shape;
    shape.dims[0] = KM_UNKNOWN;
    for (int level = 0; level < levels; level++) km_shape_insert(&shape, 0, KM_UNKNOWN);

    /* A scalar leaves every size open, and -1 leaves one. */
    bool has_sizes = km_rank(km_fn_numeric(f, "shape")) > 0;
    km_integers wanted = has_sizes ? km_fn_integers(f, "shape") : (km_integers){0};
    if (has_sizes && wanted.count != shape.rank) km_fn_refuse(f, "shape", "a size for each axis");
    for (int axis = 0; axis < shape.rank; axis++) {
        int size = has_sizes ? wanted.values[axis] : -1;
        if (axis > levels) {
            if (size >= 0 && !km_sizes_agree(size, shape.dims[axis]))
                km_fn_refuse(f, "shape", "sizes that end as those of the values do");
        } else if (size != -1) {
            shape.dims[axis] = km_as_size(size);
        } else {
            km_value *lengths = km_row_lengths(p, splits[km_max(axis - 1, 0)]);
            shape.dims[axis] =
                axis ? km_size_in(p, km_largest_or_zero(p, lengths)) : km_count(lengths);
        }
    }
    return km_to_dense(p, km_ragged_coordinates(p, splits, levels, km_dim(values, 0)), values,
                       km_fn_tensor(f, "default_value"), shape, KM_REPLACES,
                       (km_sparse_work){.drops_large = true});
}

/* Row i counts from starts[i] by steps[i], or by 1 without them. */
static km_value *counted_rows(km_program *p, km_value *splits, km_value *starts, km_value *steps)
{
    km_value *located = km_locate(p, splits, km_value_count(p, splits));
    km_value *rows = km_column(p, located, 0);
    km_value *offsets = km_cast(p, km_column(p, located, 1), starts->dtype);
    if (steps) offsets = km_multiply(p, offsets, km_gather(p, steps, rows, 0, false));
    return km_add(p, km_gather(p, starts, rows, 0, false), offsets);
}

static km_value *with_splits_dtype(km_fn *f, km_value *splits)
{
    return km_cast(f->p, splits, km_fn_dtype(f, "Tsplits", KM_INT64));
}

static km_value *range(km_fn *f)
{
    km_program *p = f->p;
    km_value *starts = NULL, *limits = NULL;
    km_fn_operands(f, "starts", "limits", &starts, &limits);
    km_value *steps = km_cast(p, km_fn_numeric(f, "deltas"), starts->dtype);
    bool is_float = starts->dtype == KM_FLOAT32;
    km_value *back = km_subtract(p, is_float ? starts : km_cast(p, starts, KM_INT64), limits);
    /* Dividing integers by this fails for a step of 0, which floats would let pass. */
    km_value *is_nonzero = km_with_number(p, KM_NOT_EQUAL, steps, 0);
    back = is_float ? km_unary(p, KM_FLOOR, km_divide(p, back, steps))
                    : km_binary(p, KM_FLOOR_DIVIDE, back, steps);
    back = km_with_number(p, KM_MINIMUM, km_saturate(p, back, KM_INT32), 0);
    km_value *lengths = km_binary(p, KM_FLOOR_DIVIDE, km_cast(p, back, KM_INT64), is_nonzero);
    km_fn_need_rank(f, lengths, 0, 1);
    lengths = km_flattened(p, km_with_number(p, KM_MULTIPLY, lengths, -1));
    km_value *splits = km_splits_of(p, lengths);
    return km_fn_return_pair(f, with_splits_dtype(f, splits),
                             counted_rows(p, splits, km_broadcast(p, starts, lengths->shape),
                                          km_broadcast(p, steps, lengths->shape)));
}

static km_value *gather(km_fn *f)
{
    km_program *p = f->p;
    int levels = 0;
    km_value **given = levels_of(f, "params_nested_splits", &levels);
    km_value *indices = km_fn_indices(f, "indices"), *results[2 * KM_MAX_RANK];
    km_fn_need_rank(f, indices, 1, KM_MAX_RANK);
    int count = 0;
    for (int axis = 1; axis < km_rank(indices); axis++)
        results[count++] = km_even_splits(p, indices, axis);
    km_value *rows = km_flattened(p, indices);
    for (int level = 0; level < levels; level++) {
        km_value *lengths = km_gather(p, km_row_lengths(p, given[level]), rows, 0, false);
        km_value *splits = results[count++] = km_splits_of(p, lengths);
        rows = counted_rows(p, splits, km_gather(p, given[level], rows, 0, false), NULL);
    }
    for (int i = 0; i < count; i++) results[i] = km_cast(p, results[i], given[0]->dtype);
    km_fn_return_pair(f, NULL,
                      km_gather(p, km_fn_tensor(f, "params_dense_values"), rows, 0, false));
    f->result.items[0] = km_tensor_list_arg(p, results, count);
    return NULL;
}

/* ---- Counting the values in each row ---- */

enum { OF_DENSE, OF_SPARSE, OF_RAGGED };

/* The int64 row of each of the `values`, or NULL where they are one vector. */
static km_value *rows_of_values(km_fn *f, km_value *values, int *rows)
{
    km_program *p = f->p;
    km_fn_need_rank(f, values, 1, f->variant == OF_DENSE ? 2 : 1);
    if (f->variant == OF_SPARSE) {
        km_value *shape = km_flattened(p, km_fn_indices(f, "dense_shape"));
        if (km_count(shape) == 1) return NULL;
        km_value *indices = km_fn_indices(f, "indices");
        km_fn_need_rank(f, indices, 2, 2);
        *rows = km_size_in(p, km_slice(p, shape, 0, 0, 1, 1));
        return km_cast(p, km_column(p, indices, 0), KM_INT64);
    }
    if (f->variant == OF_DENSE && km_rank(values) == 1) return NULL;
    km_value *splits =
        f->variant == OF_DENSE ? km_even_splits(p, values, 1) : km_fn_numeric(f, "splits");
    *rows = km_size_plus(km_count(splits), -1);
    return km_column(p, km_locate(p, splits, km_count(values)), 0);
}

typedef struct {
    km_value *values, *weights;
    km_value *coordinates; /* [row, value] for each value, or for a vector [value] */
    km_shape rows;         /* how many, or for a vector nothing */
    km_scatter_mode mode;
} tally;

static tally tally_of(km_fn *f)
{
    km_program *p = f->p;
    km_value *given = km_cast(p, km_fn_indices(f, "values"), KM_INT64);
    km_value *values = km_flattened(p, given), *weights = km_fn_numeric(f, "weights");
    bool is_binary = km_fn_flag(f, "binary_output");
    weights = is_binary || !km_count(weights) ? km_fill(p, weights->dtype, values->shape, 1)
                                              : km_reshape(p, weights, values->shape);
    int rows = 0;
    km_value *row_of_each = rows_of_values(f, given, &rows);
    km_value *coordinates = row_of_each ? km_stack(p, (km_value *[]){row_of_each, values}, 2, 1)
                                        : km_expand_dims(p, values, 1);
    return (tally){values, weights, coordinates, row_of_each ? KM_SHAPE(rows) : KM_SCALAR,
                   is_binary ? KM_REPLACES : KM_ADDS};
}

static km_value *dense_counts(km_fn *f)
{
    km_program *p = f->p;
    tally all = tally_of(f);
    km_shape shape = all.rows;
    km_shape_append(&shape, km_size_in(p, km_fn_indices(f, "size")));
    return km_to_dense(p, all.coordinates, all.weights, km_typed_scalar(p, all.weights->dtype, 0),
                       shape, all.mode, (km_sparse_work){.drops_large = true});
}

static km_value *sparse_counts(km_fn *f)
{
    km_program *p = f->p;
    tally all = tally_of(f);
    km_sparse x = {all.coordinates, all.weights};
    int64_t most = km_fn_wide_integer(f, "maxlength", -1);
    int64_t least = km_fn_wide_integer(f, "minlength", -1);
    km_value *width = km_constant(p, KM_INT64, KM_SHAPE(1), most < 0 ? &least : &most);
    if (most < 0) {
        km_value *room = km_with_number(p, KM_ADD, km_largest_or_zero(p, all.values), 1);
        width = km_binary(p, KM_MAXIMUM, width, room);
    } else {
        km_value *kept = km_positions_where(p, km_binary(p, KM_LESS, all.values, width));
        x = km_entries_at(p, x, km_column(p, kept, 0));
    }
    x.shape = km_concat(p, (km_value *[]){km_sizes_of(p, all.rows), width}, 2, 0);
    return km_fn_return_sparse(f, km_merge_entries(p, x, all.mode));
}

#define COUNTING " weights binary_output minlength=-1 maxlength=-1 ~output_type"
static const km_function FUNCTIONS[] = {
    {"raw.RaggedTensorToSparse", "rt_nested_splits rt_dense_values", to_sparse},
    {"raw.RaggedTensorToTensor",
     "shape values default_value row_partition_tensors row_partition_types", to_tensor},
    {"raw.RaggedRange", "starts limits deltas Tsplits", range},
    {"raw.RaggedGather", "params_nested_splits params_dense_values indices ~OUTPUT_RAGGED_RANK",
     gather},
    {"raw.RaggedBincount", "splits values size weights binary_output", dense_counts, OF_RAGGED},
    {"raw.SparseBincount", "indices values dense_shape size weights binary_output", dense_counts,
     OF_SPARSE},
    {"raw.DenseCountSparseOutput", "values" COUNTING, sparse_counts, OF_DENSE},
    {"raw.SparseCountSparseOutput", "indices values dense_shape" COUNTING, sparse_counts,
     OF_SPARSE},
    {"raw.RaggedCountSparseOutput", "splits values" COUNTING, sparse_counts, OF_RAGGED},
    {0},
};
const km_feature km_ragged_functions = {km_functions_role, FUNCTIONS};

static const km_graph_op_form FORMS[] = {
    {"RaggedTensorToSparse", "rt_nested_splits*RAGGED_RANK",
     "sparse_indices sparse_values sparse_dense_shape"},
    {"RaggedTensorToTensor",
     "shape values default_value row_partition_tensors*num_row_partition_tensors", NULL},
    {"RaggedRange", NULL, "rt_nested_splits rt_dense_values"},
    {"RaggedGather", "params_nested_splits*PARAMS_RAGGED_RANK",
     "output_nested_splits*OUTPUT_RAGGED_RANK output_dense_values"},
    {"DenseCountSparseOutput SparseCountSparseOutput RaggedCountSparseOutput", NULL,
     "output_indices output_values output_dense_shape"},
    {0},
};
const km_feature km_ragged_op_forms = {km_graph_op_forms_role, FORMS};
