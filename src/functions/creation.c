/* New tensors: fills, ranges, one-hot rows, and the patterns of matrices. */
#include "functions/function.h"

#include <math.h>

km_value *km_unknown_value(km_program *p, km_dtype dtype, km_shape shape)
{
    static const km_op op = {"unknown", NULL, NULL, KM_OP_IMPURE}; /* symbolic, so it never runs */
    return km_emit(p, &op, NULL, 0, NULL, 0, dtype, shape);
}

km_value *km_iota(km_program *p, int count)
{
    if (count == KM_UNKNOWN) return km_unknown_value(p, KM_INT32, KM_SHAPE(count));
    /* Nothing reads the entries of a long one while shapes are being found. */
    if (p->is_symbolic && count > UINT16_MAX + 1) return km_fill(p, KM_INT32, KM_SHAPE(count), 0);
    km_value *x = km_blank_constant(p, KM_INT32, KM_SHAPE(count));
    for (int i = 0; i < count; i++) ((int32_t *)x->data)[i] = i;
    return x;
}

/* Slots: the shape or the model tensor, the value, dtype. */
static km_value *filled(km_fn *f, km_shape shape, km_dtype fallback)
{
    km_value *value = km_cast(f->p, km_fn_tensor(f, 1), km_fn_dtype(f, 2, fallback));
    if (km_is_number(&f->slots[1])) return km_fill(f->p, value->dtype, shape, f->slots[1].number);
    return km_broadcast(f->p, value, shape);
}

static km_value *fill(km_fn *f)
{
    return filled(f, km_fn_shape(f, 0), f->variant ? km_fn_tensor(f, 1)->dtype : KM_FLOAT32);
}

static km_value *fill_like(km_fn *f)
{
    km_value *x = km_fn_tensor(f, 0);
    return filled(f, x->shape, x->dtype);
}

/* A scalar that sets a size, or NaN where a symbolic program cannot tell. */
static double bound(km_fn *f, int slot)
{
    const km_arg *arg = &f->slots[slot];
    if (arg->kind != KM_ARG_TENSOR || arg->value->is_constant) return km_fn_number(f, slot);
    if (arg->value->dtype == KM_FLOAT32) return f->p->is_symbolic ? NAN : km_fn_number(f, slot);
    int element = km_fn_element(f, slot, arg);
    return element == KM_UNKNOWN_ELEMENT ? NAN : (double)element;
}

static km_value *range(km_fn *f)
{
    km_program *p = f->p;
    if (!km_fn_given(f, 1)) {
        f->slots[1] = f->slots[0];
        f->slots[0] = (km_arg){.kind = KM_ARG_INTEGER};
    }
    double count = ceil((bound(f, 1) - bound(f, 0)) / bound(f, 2));
    if (count > INT32_MAX || (isnan(count) && !p->is_symbolic)) km_fn_refuse(f, 2, "a larger step");
    km_value *start = NULL, *stop = NULL;
    km_fn_operands(f, 0, 1, &start, &stop);
    km_value *steps = km_iota(p, isnan(count) ? KM_UNKNOWN : (int)fmax(count, 0));
    km_value *x = km_add(p, start, km_multiply(p, steps, km_fn_numeric(f, 2)));
    return km_cast(p, x, km_fn_dtype(f, 3, x->dtype));
}

static km_value *linear_space(km_fn *f)
{
    km_program *p = f->p;
    km_value *start = km_fn_floats(f, 0), *span = km_subtract(p, km_fn_floats(f, 1), start);
    km_fn_need_rank(f, span, 0, 0);
    int count = km_fn_size(f, 2), intervals = km_max(count - km_fn_flag(f, 3), 1);
    km_value *fractions = km_divide(p, km_iota(p, count), km_scalar(p, (float)intervals));
    return km_cast(p, km_add(p, start, km_multiply(p, span, fractions)),
                   km_fn_dtype(f, 4, KM_FLOAT32));
}

static km_value *mesh_grid(km_fn *f)
{
    int count = 0;
    km_value **lines = km_fn_tensors(f, 0, &count);
    bool swaps = km_fn_choice(f, 1, "ij xy") && count > 1;
    km_shape shape = KM_SCALAR;
    for (int i = 0; i < count; i++)
        km_shape_append(&shape, km_count(lines[swaps && i < 2 ? 1 - i : i]));
    for (int i = 0; i < count; i++) {
        km_value *line =
            km_along_axis(f->p, km_flattened(f->p, lines[i]), swaps && i < 2 ? 1 - i : i, count);
        lines[i] = km_broadcast(f->p, line, shape);
    }
    f->result = km_tensor_list_arg(f->p, lines, count);
    return NULL;
}

/* ---- Encodings ---- */

/* Slots: indices, depth, axis, dtype, the values for on and off. */
static km_value *one_hot(km_fn *f)
{
    km_program *p = f->p;
    km_value *indices = km_fn_indices(f, 0);
    int rank = km_rank(indices) + 1, axis = km_fn_axis(f, 2, rank);
    km_value *classes = km_along_axis(p, km_iota(p, km_fn_size(f, 1)), axis, rank);
    km_value *hot = km_binary(p, KM_EQUAL, km_expand_dims(p, indices, axis), classes);
    if (!km_fn_given(f, 4) && !km_fn_given(f, 5))
        return km_cast(p, hot, km_fn_dtype(f, 3, KM_FLOAT32));
    km_dtype dtype = km_fn_dtype(f, 3, km_fn_tensor(f, km_fn_given(f, 4) ? 4 : 5)->dtype);
    km_value *on = km_fn_given(f, 4) ? km_fn_tensor(f, 4) : km_scalar(p, 1);
    km_value *off = km_fn_given(f, 5) ? km_fn_tensor(f, 5) : km_scalar(p, 0);
    return km_select(p, hot, km_cast(p, on, dtype), km_cast(p, off, dtype));
}

static km_value *multi_hot(km_fn *f)
{
    km_value *hot = one_hot(f);
    return km_reduce(f->p, KM_MAX, hot, km_rank(hot) > 2 ? 2 : 1, false);
}

static km_value *sequence_mask(km_fn *f)
{
    km_program *p = f->p;
    km_value *lengths = km_fn_numeric(f, 0);
    if (!km_fn_given(f, 1))
        f->slots[1] = km_tensor_arg(km_reduce(p, KM_MAX, km_flattened(p, lengths), 1, false));
    km_value *mask =
        km_binary(p, KM_LESS, km_iota(p, km_fn_size(f, 1)), km_expand_dims(p, lengths, -1));
    return km_cast(p, mask, km_fn_dtype(f, 2, KM_BOOL));
}

/* ---- Matrices ---- */

/* Compares each entry's diagonal (its column less its row) to `diagonal`. */
static km_value *by_diagonal(km_program *p, int rows, int columns, km_binary_kind kind,
                             km_value *diagonal)
{
    km_value *row = km_expand_dims(p, km_iota(p, rows), 1);
    return km_binary(p, kind, km_iota(p, columns), km_add(p, row, diagonal));
}

static km_value *kept(km_program *p, km_value *x, km_binary_kind kind, km_value *diagonal)
{
    km_value *keeps = by_diagonal(p, km_dim(x, -2), km_dim(x, -1), kind, diagonal);
    return km_select(p, keeps, x, km_typed_scalar(p, x->dtype, 0));
}

static km_value *triangle(km_fn *f)
{
    return kept(f->p, km_fn_numeric(f, 0), (km_binary_kind)f->variant, km_fn_indices(f, 1));
}

static km_value *band(km_fn *f)
{
    km_value *x = km_fn_numeric(f, 0);
    int below = km_fn_integer(f, 1), above = km_fn_integer(f, 2);
    if (below >= 0) x = kept(f->p, x, KM_GREATER_EQUAL, km_typed_scalar(f->p, KM_INT32, -below));
    return above >= 0 ? kept(f->p, x, KM_LESS_EQUAL, km_typed_scalar(f->p, KM_INT32, above)) : x;
}

/* Slots: rows, columns, diagonal, dtype, the shape of a batch. */
static km_value *pattern(km_fn *f)
{
    int rows = km_fn_size(f, 0), columns = km_fn_given(f, 1) ? km_fn_size(f, 1) : rows;
    km_value *x = by_diagonal(f->p, rows, columns, (km_binary_kind)f->variant, km_fn_indices(f, 2));
    x = km_cast(f->p, x, km_fn_dtype(f, 3, KM_FLOAT32));
    if (!km_fn_given(f, 4)) return x;
    km_shape shape = km_fn_shape(f, 4);
    km_shape_append(&shape, rows);
    km_shape_append(&shape, columns);
    return km_broadcast(f->p, x, shape);
}

static km_value *diagonal_matrix(km_fn *f)
{
    km_value *x = km_expand_dims(f->p, km_fn_numeric(f, 0), -1);
    km_shape shape = x->shape;
    shape.dims[shape.rank - 1] = km_dim(x, -2);
    return kept(f->p, km_broadcast(f->p, x, shape), KM_EQUAL, km_typed_scalar(f->p, KM_INT32, 0));
}

/* Slots: x, offset, the two axes. */
static km_value *diagonal(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_tensor(f, 0);
    int rank = km_rank(x), first = km_fn_axis(f, 2, rank), second = km_fn_axis(f, 3, rank);
    if (first == second) km_fn_refuse(f, 3, "another axis");
    x = km_move_axis(p, km_move_axis(p, x, first, -1), second - (second > first), -1);
    int64_t rows = km_dim(x, -2), columns = km_dim(x, -1), offset = km_fn_integer(f, 1);
    x = km_merge_axes(p, x, rank - 2, rank);
    if (rows == KM_UNKNOWN || columns == KM_UNKNOWN)
        return km_slice(p, x, -1, KM_UNKNOWN, KM_UNKNOWN, 1);
    int64_t top = offset < 0 ? -offset : 0, left = offset > 0 ? offset : 0;
    int64_t size = rows - top < columns - left ? rows - top : columns - left;
    if (size <= 0) return km_slice(p, x, -1, 0, 0, 1);
    return km_slice(p, x, -1, (int)(top * columns + left), (int)size, km_size(columns + 1));
}

static km_value *trace(km_fn *f)
{
    km_value *x = diagonal(f);
    return km_reduce(f->p, KM_SUM, x, 1U << (km_rank(x) - 1), false);
}

static km_value *to_or_from_diagonal(km_fn *f)
{
    km_fn_need_rank(f, km_fn_tensor(f, 0), 1, 2);
    if (km_rank(km_fn_tensor(f, 0)) == 2) return diagonal(f);
    if (km_fn_integer(f, 1) != 0) km_fn_refuse(f, 1, "0");
    return diagonal_matrix(f);
}

const km_function km_creation_functions[] = {
    {"ops.zeros tf.zeros K.zeros", "shape =0 dtype", fill},
    {"ops.ones tf.ones K.ones", "shape =1 dtype", fill},
    {"ops.full", "shape fill_value dtype", fill},
    {"tf.fill raw.Fill", "dims value ~index_type", fill, true},
    {"ops.zeros_like K.zeros_like raw.ZerosLike", "x =0 dtype", fill_like},
    {"tf.zeros_like", "input|tensor =0 dtype ~name ~optimize", fill_like},
    {"ops.ones_like K.ones_like raw.OnesLike", "x =1 dtype", fill_like},
    {"tf.ones_like", "input|tensor =1 dtype ~name ~optimize", fill_like},
    {"ops.full_like", "x fill_value dtype", fill_like},
    {"ops.arange tf.range raw.Range", "start stop|limit step|delta?1 dtype", range},
    {"K.arange", "start stop step?1 dtype?int32", range},
    {"ops.linspace", "start stop num=50 endpoint=true !retstep dtype !axis=0", linear_space},
    {"tf.linspace raw.LinSpace", "start stop num =true ~name !axis=0", linear_space},
    {"ops.meshgrid tf.meshgrid", "*x indexing=xy", mesh_grid},
    {"ops.one_hot K.one_hot", "x|indices num_classes axis?-1 dtype ~sparse", one_hot},
    {"tf.one_hot raw.OneHot", "indices depth on_value@4 off_value axis?-1@2 dtype", one_hot},
    {"ops.multi_hot", "inputs num_classes|num_tokens axis?-1 dtype ~sparse", multi_hot},
    {"tf.sequence_mask", "lengths maxlen dtype", sequence_mask},
    {"ops.tril", "x k=0", triangle, KM_LESS_EQUAL},
    {"ops.triu", "x k=0", triangle, KM_GREATER_EQUAL},
    {"tf.band_part v1.matrix_band_part raw.MatrixBandPart", "input num_lower num_upper", band},
    {"ops.eye", "N M k=0 dtype", pattern, KM_EQUAL},
    {"ops.identity K.eye", "n|size =0@2 dtype", pattern, KM_EQUAL},
    {"tf.eye", "num_rows num_columns =0 batch_shape@4 dtype@3", pattern, KM_EQUAL},
    {"ops.tri", "N M k=0 dtype", pattern, KM_LESS_EQUAL},
    {"tf.linalg.diag v1.matrix_diag raw.MatrixDiag",
     "diagonal ~name !k=0 !num_rows=-1 !num_cols=-1 !padding_value=0 ~align", diagonal_matrix},
    {"ops.diag", "x k=0 =0 =1", to_or_from_diagonal},
    {"ops.diagonal", "x offset=0 axis1=0 axis2=1", diagonal},
    {"tf.linalg.diag_part v1.matrix_diag_part raw.MatrixDiagPart",
     "input ~name k=0 ~padding_value ~align =-2 =-1", diagonal},
    {"ops.trace", "x offset=0 axis1=0 axis2=1", trace},
    {"tf.trace", "x =0 =-2 =-1", trace},
    {0}};
