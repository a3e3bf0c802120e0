/* TensorFlow's sparse tensors, which its ops take as indices, values and a dense shape. */
#include "functions/graph-ops.h"
#include "functions/strings.h"
#include "ir/host.h"

static const km_sparse_work IN_ANY_ORDER = {0};

static km_value *zero_like(km_program *p, const km_value *x)
{
    return km_typed_scalar(p, x->dtype, 0);
}

static km_value *matrix(km_fn *f, const char *name)
{
    km_value *x = km_fn_numeric(f, name);
    km_fn_need_rank(f, x, 2, 2);
    return x;
}

static km_sparse checked(km_fn *f, km_sparse x)
{
    km_shape entries = KM_SHAPE(km_count(x.values), km_count(x.shape));
    if (km_rank(x.values) != 1 || km_rank(x.shape) != 1 ||
        !km_shapes_agree(&x.indices->shape, &entries))
        km_fail(KM_BAD_CONFIG,
                "%s was given indices %S, values %S and a shape %S, which make no sparse tensor",
                f->name, &x.indices->shape, &x.values->shape, &x.shape->shape);
    return (km_sparse){km_cast(f->p, x.indices, KM_INT64), x.values,
                       km_cast(f->p, x.shape, KM_INT64)};
}

static km_sparse operand(km_fn *f)
{
    return checked(f, (km_sparse){km_fn_numeric(f, "indices"), km_fn_tensor(f, "values"),
                                  km_fn_numeric(f, "shape")});
}

/* The sparse tensors in the lists "indices", "values" and "shapes". */
static km_sparse *operands(km_fn *f, int *count)
{
    const km_arg *indices = km_fn_list(f, "indices"), *values = km_fn_list(f, "values");
    const km_arg *shapes = km_fn_list(f, "shapes");
    *count = indices->count;
    if (values->count != *count || shapes->count != *count)
        km_fn_refuse(f, "values", "as many tensors as there are indices and shapes");
    km_sparse *all = KM_ARRAY(f->p->arena, km_sparse, *count);
    for (int i = 0; i < *count; i++)
        all[i] = checked(f, (km_sparse){km_arg_tensor(f->p, &indices->items[i]),
                                        km_arg_tensor(f->p, &values->items[i]),
                                        km_arg_tensor(f->p, &shapes->items[i])});
    return all;
}

km_value *km_fn_return_sparse(km_fn *f, km_sparse x)
{
    return km_fn_return(f, (km_value *[]){x.indices, x.values, x.shape}, 3);
}

/* ---- Rearranging ---- */

static km_value *to_dense(km_fn *f)
{
    km_program *p = f->p;
    km_value *indices = km_fn_numeric(f, KM_FIRST);
    while (km_rank(indices) < 2) indices = km_expand_dims(p, indices, -1);
    km_shape shape = km_fn_shape(f, "output_shape");
    if (!km_sizes_agree(km_dim(indices, 1), shape.rank))
        km_fn_refuse(f, KM_FIRST, "a column for each axis");
    km_value *values =
        km_broadcast(p, km_fn_tensor(f, "sparse_values"), KM_SHAPE(km_dim(indices, 0)));
    return km_to_dense(p, indices, values, km_fn_tensor(f, "default_value"), shape, KM_REPLACES,
                       (km_sparse_work){.must_be_sorted = km_fn_flag(f, "validate_indices")});
}

static km_value *reshape(km_fn *f)
{
    km_value *shape = km_fn_numeric(f, "new_shape");
    km_value *indices = km_reshape_coordinates(f->p, km_fn_numeric(f, "input_indices"),
                                               km_fn_numeric(f, "input_shape"), &shape);
    return km_fn_return_pair(f, indices, shape);
}

static km_value *reorder(km_fn *f)
{
    km_sparse x = km_entries_in_order(f->p, operand(f));
    return km_fn_return_pair(f, x.indices, x.values);
}

static km_value *concatenate(km_fn *f)
{
    km_program *p = f->p;
    int count = 0;
    const km_sparse *parts = operands(f, &count);
    if (!count) km_fn_refuse(f, "indices", "a list of tensors");
    int rank = km_count(parts->shape);
    if (rank == KM_UNKNOWN) km_fn_refuse(f, "shapes", "a known rank");
    km_value *is_axis =
        km_with_number(p, KM_EQUAL, km_iota(p, rank), km_fn_axis(f, "concat_dim", rank));
    km_value **indices = KM_ARRAY(p->arena, km_value *, count);
    km_value **values = KM_ARRAY(p->arena, km_value *, count);
    km_value *offset = km_fill(p, KM_INT64, KM_SHAPE(rank), 0);
    for (int i = 0; i < count; i++) {
        km_value *fits =
            km_binary(p, KM_OR, is_axis, km_binary(p, KM_EQUAL, parts[i].shape, parts->shape));
        indices[i] = km_fn_checked(f, km_add(p, parts[i].indices, offset), fits,
                                   "shapes that differ only along its axis");
        values[i] = parts[i].values;
        offset = km_add(p, offset, km_or_zero(p, is_axis, parts[i].shape));
    }
    return km_fn_return_sparse(
        f, km_entries_in_order(p, (km_sparse){km_concat(p, indices, count, 0),
                                              km_concat(p, values, count, 0),
                                              km_select(p, is_axis, offset, parts->shape)}));
}

static km_value *slice(km_fn *f)
{
    km_program *p = f->p;
    km_sparse x = operand(f);
    km_value *start = km_broadcast(p, km_fn_indices(f, "start"), x.shape->shape);
    km_value *size = km_broadcast(p, km_fn_indices(f, "size"), x.shape->shape);
    size = km_binary(p, KM_MINIMUM, size, km_subtract(p, x.shape, start));
    x.shape = km_with_number(p, KM_MAXIMUM, size, 0);
    x.indices = km_subtract(p, x.indices, start);
    km_value *is_inside = km_binary(p, KM_AND, km_with_number(p, KM_GREATER_EQUAL, x.indices, 0),
                                    km_binary(p, KM_LESS, x.indices, x.shape));
    km_value *kept = km_positions_where(p, km_reduce(p, KM_MIN, is_inside, 2, false));
    return km_fn_return_sparse(f, km_entries_at(p, x, km_column(p, kept, 0)));
}

/* For a ragged tensor, `indices` are only the rows. */
static km_value *fill_empty_rows(km_fn *f)
{
    km_program *p = f->p;
    km_value *indices = km_fn_numeric(f, KM_FIRST), *values = km_fn_tensor(f, "values");
    bool is_ragged = f->variant;
    km_value *sizes = km_flattened(p, km_fn_numeric(f, "dense_shape"));
    km_sparse x = checked(
        f, (km_sparse){is_ragged ? km_expand_dims(p, indices, -1) : indices, values, sizes});
    int rows = km_size_in(p, km_slice(p, x.shape, 0, 0, 1, 1)), count = km_count(values);
    km_value *splits = km_group(p, km_column(p, x.indices, 0), rows, false).splits;
    km_value *is_empty = km_not(p, km_row_lengths(p, splits));

    km_value *added = km_positions_where(p, is_empty);
    km_value *fillers = km_broadcast(p, km_cast(p, km_fn_tensor(f, "default_value"), values->dtype),
                                     KM_SHAPE(km_dim(added, 0)));
    added = km_multiply(p, added, km_not(p, km_iota(p, km_dim(x.indices, 1))));
    x.indices = km_concat(p, (km_value *[]){x.indices, added}, 2, 0);
    x.values = km_concat(p, (km_value *[]){values, fillers}, 2, 0);
    km_groups groups = km_group(p, km_column(p, x.indices, 0), rows, false);
    x = km_entries_at(p, x, groups.order);
    km_value *results[] = {is_ragged ? km_column(p, x.indices, 0) : x.indices, x.values, is_empty,
                           km_slice(p, groups.places, 0, 0, count, 1)};
    return km_fn_return(f, results, 4);
}

/* ---- Arithmetic ---- */

/* A tensor of `shape`, to whose rows those of `values` are added. */
static km_value *added_up(km_program *p, km_value *coordinates, km_value *values, km_shape shape)
{
    return km_to_dense(p, coordinates, values, zero_like(p, values), shape, KM_ADDS, IN_ANY_ORDER);
}

static km_value *dense_product(km_fn *f)
{
    km_program *p = f->p;
    km_sparse a = operand(f);
    km_value *b = matrix(f, "b");
    if (km_fn_flag(f, "adjoint_b")) b = km_move_axis(p, b, 0, 1);
    int outer = km_fn_flag(f, "adjoint_a");
    if (!km_sizes_agree(km_count(a.shape), 2)) km_fn_refuse(f, "shape", "two sizes");
    int rows = km_size_in(p, km_slice(p, a.shape, 0, outer, 1, 1));
    km_value *terms = km_multiply(p, km_gather(p, b, km_column(p, a.indices, !outer), 0, false),
                                  km_expand_dims(p, a.values, -1));
    return added_up(p, km_slice(p, a.indices, 1, outer, 1, 1), terms, KM_SHAPE(rows, km_dim(b, 1)));
}

static km_value *dense_sum(km_fn *f)
{
    km_sparse a = operand(f);
    km_value *b = km_fn_numeric(f, "b");
    return km_add(f->p, b, added_up(f->p, a.indices, km_fn_numeric(f, "values"), b->shape));
}

/* Only the entries that are there change. The variant is the scalar op. */
static km_value *with_dense(km_fn *f)
{
    km_program *p = f->p;
    km_sparse x = operand(f);
    km_value *dense = km_fn_numeric(f, "dense"), *sizes = km_shape_of(p, dense);
    if (km_count(x.shape) != KM_UNKNOWN) km_fn_need_rank(f, dense, 0, km_count(x.shape));
    int rank = km_rank(dense), extra = km_size_plus(km_count(x.shape), -rank);
    km_value *places = km_or_zero(p, km_with_number(p, KM_NOT_EQUAL, sizes, 1),
                                  km_slice_from(p, x.indices, 1, extra, rank));
    places = km_flat_positions(p, places, sizes, IN_ANY_ORDER);
    return km_binary(p, (km_scalar_op)f->variant, km_fn_numeric(f, "values"),
                     km_gather(p, km_flattened(p, dense), places, 0, false));
}

static km_value *sparse_sum(km_fn *f)
{
    km_program *p = f->p;
    if (km_fn_number(f, "thresh") != 0) km_fn_refuse(f, "thresh", "0");
    km_sparse a = operand(f);
    km_sparse b =
        checked(f, (km_sparse){km_fn_numeric(f, "b_indices"), km_fn_numeric(f, "b_values"),
                               km_fn_numeric(f, "b_shape")});
    a.shape = km_fn_checked(f, a.shape, km_binary(p, KM_EQUAL, a.shape, b.shape), "equal shapes");
    a.indices = km_concat(p, (km_value *[]){a.indices, b.indices}, 2, 0);
    a.values = km_concat(p, (km_value *[]){km_fn_numeric(f, "values"), b.values}, 2, 0);
    return km_fn_return_sparse(f, km_merge_entries(p, a, KM_ADDS));
}

static km_value *reduce_sum(km_fn *f)
{
    km_program *p = f->p;
    km_sparse x = operand(f);
    int rank = km_count(x.shape);
    if (rank == KM_UNKNOWN || rank > KM_MAX_RANK) km_fn_refuse(f, "shape", "a few sizes");
    unsigned axes = km_fn_axes(f, "reduction_axes", rank);
    km_value *is_kept = km_blank_constant(p, KM_INT64, KM_SHAPE(rank));
    km_shape shape = KM_SCALAR, result = KM_SCALAR;
    for (int axis = 0; axis < rank; axis++) {
        bool stays = !(axes >> axis & 1);
        km_store_integer(KM_INT64, is_kept->data, axis, stays);
        km_shape_append(&shape, stays ? km_size_in(p, km_slice(p, x.shape, 0, axis, 1, 1)) : 1);
        if (stays || km_fn_flag(f, "keep_dims")) km_shape_append(&result, shape.dims[axis]);
    }
    km_value *values = km_fn_numeric(f, "values");
    return km_reshape(p, added_up(p, km_multiply(p, x.indices, is_kept), values, shape), result);
}

/* ---- Crosses ---- */

typedef struct {
    km_value *values, *splits, *lengths;
} feature;

/* The sparse features and then the dense ones, each as a ragged tensor. */
static feature *features_of(km_fn *f, int *count)
{
    km_program *p = f->p;
    int sparse_count = 0;
    const km_sparse *given = operands(f, &sparse_count);
    const km_arg *dense = km_fn_list(f, "dense_inputs");
    *count = sparse_count + dense->count;
    if (!*count) km_fn_refuse(f, "dense_inputs", "a list of tensors");
    int rows = dense->count ? km_dim(km_arg_tensor(p, dense->items), 0)
                            : km_size_in(p, km_slice(p, given->shape, 0, 0, 1, 1));
    feature *all = KM_ARRAY(p->arena, feature, *count);
    for (int i = 0; i < sparse_count; i++) {
        km_value *splits = km_group(p, km_column(p, given[i].indices, 0), rows, true).splits;
        all[i] = (feature){given[i].values, splits, km_row_lengths(p, splits)};
    }
    for (int i = 0; i < dense->count; i++) {
        km_value *x = km_arg_tensor(p, &dense->items[i]);
        if (km_rank(x) != 2 || !km_sizes_agree(km_dim(x, 0), rows))
            km_fn_refuse(f, "dense_inputs", "matrices with as many rows as the other features");
        km_value *splits = km_even_splits(p, x, 1);
        all[sparse_count + i] = (feature){km_flattened(p, x), splits, km_row_lengths(p, splits)};
    }
    return all;
}

static km_value *hashed_cross(km_fn *f, km_value **parts, int count)
{
    int64_t bins = km_fn_wide_integer(f, "num_buckets", 0);
    km_crossing how = {bins ? bins : INT64_MAX, km_fn_wide_integer(f, "hash_key", INT64_MIN)};
    return km_emit(f->p, KM_CROSS, parts, count, KM_ATTRIBUTES(how), KM_INT64, parts[0]->shape);
}

static km_value *joined_cross(km_fn *f, km_value **parts, int count)
{
    for (int i = 0; i < count; i++) parts[i] = km_as_strings(f->p, parts[i]);
    return km_join_each(f->p, parts, count, km_fn_string(f, "sep"));
}

static km_value *cross(km_fn *f)
{
    km_program *p = f->p;
    int count = 0;
    const feature *features = features_of(f, &count);
    km_value *lengths = features->lengths;
    for (int i = 1; i < count; i++) lengths = km_multiply(p, lengths, features[i].lengths);
    km_value *splits = km_splits_of(p, lengths);
    km_value *indices = km_locate(p, splits, km_value_count(p, splits));

    /* Within a row, the last feature changes fastest. */
    km_value *rows = km_column(p, indices, 0), *rest = km_column(p, indices, 1);
    km_value **parts = KM_ARRAY(p->arena, km_value *, count);
    for (int i = count; i--;) {
        km_value *length = km_gather(p, features[i].lengths, rows, 0, false);
        km_value *places = km_add(p, km_gather(p, features[i].splits, rows, 0, false),
                                  km_binary(p, KM_MODULO, rest, length));
        rest = km_binary(p, KM_FLOOR_DIVIDE, rest, length);
        parts[i] = km_gather(p, features[i].values, places, 0, false);
        if (parts[i]->dtype != KM_STRING && parts[i]->dtype != KM_INT64)
            km_fail(KM_BAD_CONFIG, "%s crosses strings and int64, not %T", f->name,
                    parts[i]->dtype);
    }
    km_value *values =
        (km_fn_flag(f, "hashed_output") ? hashed_cross : joined_cross)(f, parts, count);
    return km_fn_return_sparse(f, (km_sparse){indices, values, km_padded_shape(p, splits)});
}

#define A "a_indices|indices a_values|values a_shape|shape"
#define AND_DENSE "sp_indices|indices sp_values|values sp_shape|shape dense"
#define INPUT "input_indices|indices input_values|values input_shape|shape"
#define FEATURES "indices values shapes dense_inputs"
static const km_function FUNCTIONS[] = {
    {"raw.SparseToDense v1.sparse_to_dense",
     "sparse_indices output_shape sparse_values default_value=0 validate_indices=true", to_dense},
    {"raw.SparseReshape", "input_indices input_shape new_shape", reshape},
    {"raw.SparseReorder", INPUT, reorder},
    {"raw.SparseConcat", "indices values shapes concat_dim", concatenate},
    {"raw.SparseSlice", "indices values shape start size", slice},
    {"raw.SparseFillEmptyRows", "indices values dense_shape default_value", fill_empty_rows, false},
    {"raw.RaggedFillEmptyRows", "value_rowids values nrows|dense_shape default_value",
     fill_empty_rows, true},
    {"raw.SparseTensorDenseMatMul", A " b adjoint_a adjoint_b", dense_product},
    {"raw.SparseTensorDenseAdd", A " b", dense_sum},
    {"raw.SparseAdd", A " b_indices b_values b_shape thresh", sparse_sum},
    {"raw.SparseDenseCwiseAdd", AND_DENSE, with_dense, KM_ADD},
    {"raw.SparseDenseCwiseMul", AND_DENSE, with_dense, KM_MULTIPLY},
    {"raw.SparseReduceSum", INPUT " reduction_axes keep_dims", reduce_sum},
    {"raw.SparseCross",
     FEATURES " hashed_output num_buckets hash_key ~out_type ~internal_type #sep=_X_", cross},
    {"raw.SparseCrossV2", FEATURES " sep", cross},
    {0},
};
const km_feature km_sparse_functions = {km_functions_role, FUNCTIONS};

#define OUTPUT "output_indices output_values output_shape"
static const km_graph_op_form FORMS[] = {
    {"SparseReshape", NULL, "output_indices output_shape"},
    {"SparseReorder", NULL, "output_indices output_values"},
    {"SparseConcat", "indices*N values*N shapes*N", OUTPUT},
    {"SparseSlice", NULL, OUTPUT},
    {"SparseAdd", NULL, "sum_indices sum_values sum_shape"},
    {"SparseFillEmptyRows", NULL,
     "output_indices output_values empty_row_indicator reverse_index_map"},
    {"RaggedFillEmptyRows", NULL,
     "output_value_rowids output_values empty_row_indicator reverse_index_map"},
    {"SparseCross SparseCrossV2", "indices*N values*sparse_types shapes*N dense_inputs*dense_types",
     OUTPUT},
    {0},
};
const km_feature km_sparse_op_forms = {km_graph_op_forms_role, FORMS};
