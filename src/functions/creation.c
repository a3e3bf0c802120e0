/* New tensors: fills, ranges, one-hot rows, and the patterns of matrices. */
#include "functions/function.h"
#include "tensor/complex.h"

#include <math.h>

static km_value *filled(km_fn *f, km_shape shape, km_dtype fallback)
{
    const km_arg *given = km_fn_arg(f, "fill_value");
    km_dtype dtype = km_fn_dtype(f, "dtype", fallback);
    if (km_is_number(given) && (km_is_real(dtype) || given->number == 0))
        return km_fill(f->p, dtype, shape, given->number);
    km_value *value = km_fn_tensor(f, "fill_value");
    if (dtype == KM_COMPLEX64 && value->dtype != dtype)
        value = km_complex(f->p, value, km_scalar(f->p, 0));
    return km_broadcast(f->p, km_cast(f->p, value, dtype), shape);
}

static km_value *fill(km_fn *f)
{
    return filled(f, km_fn_shape(f, KM_FIRST),
                  f->variant ? km_fn_tensor(f, "fill_value")->dtype : KM_FLOAT32);
}

static km_value *fill_like(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    return filled(f, x->shape, x->dtype);
}

/* A scalar that sets a size, or NaN where a symbolic program cannot tell. */
static double bound(km_fn *f, const char *name)
{
    const km_arg *arg = km_fn_arg(f, name);
    if (arg->kind != KM_ARG_TENSOR || arg->value->is_constant) return km_fn_number(f, name);
    if (arg->value->dtype == KM_FLOAT32) return f->p->is_symbolic ? NAN : km_fn_number(f, name);
    int element = km_fn_element(f, name, arg);
    return element == KM_UNKNOWN_ELEMENT ? NAN : (double)element;
}

static km_value *range(km_fn *f)
{
    km_program *p = f->p;
    if (!km_fn_given(f, "stop")) {
        km_fn_set(f, "stop", *km_fn_arg(f, "start"));
        km_fn_set(f, "start", km_integer_arg(0));
    }
    km_value *start = NULL, *stop = NULL;
    km_fn_operands(f, "start", "stop", &start, &stop);
    double first = bound(f, "start"), limit = bound(f, "stop"), step = bound(f, "step");
    double count = ceil((limit - first) / step);
    if (start->dtype == KM_FLOAT32 && f->library == KM_TENSORFLOW) /* which counts in float32 */
        count = ceilf(((float)limit - (float)first) / (float)step);
    if (count > INT32_MAX || (isnan(count) && !p->is_symbolic))
        km_fn_refuse(f, "step", "a larger step");
    km_value *steps = km_iota(p, isnan(count) ? KM_UNKNOWN : (int)fmax(count, 0));
    km_value *x = km_add(p, start, km_multiply(p, steps, km_fn_numeric(f, "step")));
    return km_cast(p, x, km_fn_dtype(f, "dtype", x->dtype));
}

static km_value *linear_space(km_fn *f)
{
    km_program *p = f->p;
    km_value *start = km_fn_floats(f, "start"),
             *span = km_subtract(p, km_fn_floats(f, "stop"), start);
    km_fn_need_rank(f, span, 0, 0);
    int count = km_fn_size(f, "num"), intervals = km_max(count - km_fn_flag(f, "endpoint"), 1);
    km_value *fractions = km_divide(p, km_iota(p, count), km_scalar(p, (float)intervals));
    return km_cast(p, km_add(p, start, km_multiply(p, span, fractions)),
                   km_fn_dtype(f, "dtype", KM_FLOAT32));
}

static km_value *mesh_grid(km_fn *f)
{
    int count = 0;
    km_value **lines = km_fn_tensors(f, KM_FIRST, &count);
    bool swaps = km_equal(km_fn_choice(f, "indexing", "ij xy"), "xy") && count > 1;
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

static km_value *one_hot(km_fn *f)
{
    km_program *p = f->p;
    km_value *indices = km_fn_indices(f, KM_FIRST);
    int rank = km_rank(indices) + 1, axis = km_fn_axis(f, "axis", rank);
    km_value *classes = km_along_axis(p, km_iota(p, km_fn_size(f, KM_SECOND)), axis, rank);
    if (km_count(classes) <= 1 << 24) /* floats hold these exactly, and compare in vectors */
        classes = km_cast(p, classes, KM_FLOAT32);
    km_value *hot = km_binary(p, KM_EQUAL, km_expand_dims(p, indices, axis), classes);
    if (!km_fn_given(f, "on_value") && !km_fn_given(f, "off_value"))
        return km_cast(p, hot, km_fn_dtype(f, "dtype", KM_FLOAT32));
    km_dtype dtype = km_fn_dtype(
        f, "dtype", km_fn_tensor(f, km_fn_given(f, "on_value") ? "on_value" : "off_value")->dtype);
    km_value *on = km_fn_given(f, "on_value") ? km_fn_tensor(f, "on_value") : km_scalar(p, 1);
    km_value *off = km_fn_given(f, "off_value") ? km_fn_tensor(f, "off_value") : km_scalar(p, 0);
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
    km_value *lengths = km_fn_numeric(f, "lengths");
    if (!km_fn_given(f, "maxlen"))
        km_fn_set(f, "maxlen",
                  km_tensor_arg(km_reduce(p, KM_MAX, km_flattened(p, lengths), 1, false)));
    km_value *mask =
        km_binary(p, KM_LESS, km_iota(p, km_fn_size(f, "maxlen")), km_expand_dims(p, lengths, -1));
    return km_cast(p, mask, km_fn_dtype(f, "dtype", KM_BOOL));
}

/* ---- Matrices ---- */

/* Compares each entry's diagonal (its column less its row) to `diagonal`. */
static km_value *by_diagonal(km_program *p, int rows, int columns, km_scalar_op kind,
                             km_value *diagonal)
{
    km_value *row = km_expand_dims(p, km_iota(p, rows), 1);
    return km_binary(p, kind, km_iota(p, columns), km_add(p, row, diagonal));
}

static km_value *kept(km_program *p, km_value *x, km_scalar_op kind, km_value *diagonal)
{
    km_value *keeps = by_diagonal(p, km_dim(x, -2), km_dim(x, -1), kind, diagonal);
    return km_or_zero(p, keeps, x);
}

static km_value *triangle(km_fn *f)
{
    return kept(f->p, km_fn_numeric(f, KM_FIRST), (km_scalar_op)f->variant, km_fn_indices(f, "k"));
}

static km_value *band(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_numeric(f, KM_FIRST), *keeps = NULL;
    km_value *row = km_expand_dims(p, km_iota(p, km_dim(x, -2)), 1),
             *column = km_iota(p, km_dim(x, -1));
    for (int side = 0; side < 2; side++) {
        km_value *width = km_fn_scalar(f, side ? "num_upper" : "num_lower", KM_INT64);
        width = km_saturate(p, width, KM_INT32);
        km_value *distance = side ? km_subtract(p, column, row) : km_subtract(p, row, column);
        km_value *is_near = km_binary(p, KM_OR, km_with_number(p, KM_LESS, width, 0),
                                      km_binary(p, KM_LESS_EQUAL, distance, width));
        keeps = side ? km_binary(p, KM_AND, keeps, is_near) : is_near;
    }
    return km_or_zero(p, keeps, x);
}

static km_value *pattern(km_fn *f)
{
    int rows = km_fn_size(f, KM_FIRST), columns = km_fn_given(f, "M") ? km_fn_size(f, "M") : rows;
    km_value *x = by_diagonal(f->p, rows, columns, (km_scalar_op)f->variant, km_fn_indices(f, "k"));
    x = km_cast(f->p, x, km_fn_dtype(f, "dtype", KM_FLOAT32));
    if (!km_fn_given(f, "batch_shape")) return x;
    km_shape shape = km_fn_shape(f, "batch_shape");
    km_shape_append(&shape, rows);
    km_shape_append(&shape, columns);
    return km_broadcast(f->p, x, shape);
}

static km_value *diagonal_matrix(km_fn *f)
{
    km_value *x = km_expand_dims(f->p, km_fn_numeric(f, KM_FIRST), -1);
    km_shape shape = x->shape;
    shape.dims[shape.rank - 1] = km_dim(x, -2);
    return kept(f->p, km_broadcast(f->p, x, shape), KM_EQUAL, km_typed_scalar(f->p, KM_INT32, 0));
}

static km_value *diagonal(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_tensor(f, KM_FIRST);
    int rank = km_rank(x), first = km_fn_axis(f, "axis1", rank),
        second = km_fn_axis(f, "axis2", rank);
    if (first == second) km_fn_refuse(f, "axis2", "another axis");
    x = km_move_axis(p, km_move_axis(p, x, first, -1), second - (second > first), -1);
    int64_t rows = km_dim(x, -2), columns = km_dim(x, -1), offset = km_fn_integer(f, "offset");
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
    km_fn_need_rank(f, km_fn_tensor(f, KM_FIRST), 1, 2);
    if (km_rank(km_fn_tensor(f, KM_FIRST)) == 2) return diagonal(f);
    if (km_fn_integer(f, "offset") != 0) km_fn_refuse(f, "offset", "0");
    return diagonal_matrix(f);
}

static const km_function FUNCTIONS[] = {
    {"ops.zeros tf.zeros K.zeros", "shape #fill_value=0 dtype", fill},
    {"raw.Empty", "shape #fill_value=0 dtype ~init", fill},
    {"ops.ones tf.ones K.ones", "shape #fill_value=1 dtype", fill},
    {"raw.Zeros", "shape #fill_value=0 T|dtype", fill},
    {"raw.Ones", "shape #fill_value=1 T|dtype", fill},
    {"ops.full", "shape fill_value dtype", fill},
    {"tf.fill raw.Fill", "dims value|fill_value ~index_type", fill, true},
    {"ops.zeros_like K.zeros_like raw.ZerosLike", "x #fill_value=0 dtype", fill_like},
    {"tf.zeros_like", "input|tensor #fill_value=0 dtype ~name ~optimize", fill_like},
    {"ops.ones_like K.ones_like raw.OnesLike", "x #fill_value=1 dtype", fill_like},
    {"tf.ones_like", "input|tensor #fill_value=1 dtype ~name ~optimize", fill_like},
    {"ops.full_like", "x fill_value dtype", fill_like},
    {"ops.arange tf.range raw.Range", "start stop|limit step|delta?1 dtype", range},
    {"K.arange", "start stop step?1 dtype?int32", range},
    {"ops.linspace", "start stop num=50 endpoint=true !retstep dtype !axis=0", linear_space},
    {"tf.linspace raw.LinSpace", "start stop num #endpoint=true ~name !axis=0", linear_space},
    {"ops.meshgrid tf.meshgrid", "*x indexing=xy", mesh_grid},
    {"ops.one_hot K.one_hot", "x|indices num_classes axis?-1 dtype ~sparse", one_hot},
    {"tf.one_hot raw.OneHot", "indices depth on_value off_value axis?-1 dtype", one_hot},
    {"ops.multi_hot", "inputs num_classes|num_tokens axis?-1 dtype ~sparse", multi_hot},
    {"tf.sequence_mask", "lengths maxlen dtype", sequence_mask},
    {"ops.tril", "x k=0", triangle, KM_LESS_EQUAL},
    {"ops.triu", "x k=0", triangle, KM_GREATER_EQUAL},
    {"tf.band_part v1.matrix_band_part raw.MatrixBandPart", "input num_lower num_upper", band},
    {"ops.eye", "N M k=0 dtype", pattern, KM_EQUAL},
    {"ops.identity K.eye", "n|size #k=0 dtype", pattern, KM_EQUAL},
    {"tf.eye", "num_rows num_columns|M #k=0 batch_shape dtype", pattern, KM_EQUAL},
    {"ops.tri", "N M k=0 dtype", pattern, KM_LESS_EQUAL},
    {"ops.diag", "x k|offset=0 #axis1=0 #axis2=1", to_or_from_diagonal},
    {"ops.diagonal", "x offset=0 axis1=0 axis2=1", diagonal},
    {"ops.trace", "x offset=0 axis1=0 axis2=1", trace},
    {"tf.trace", "x #offset=0 #axis1=-2 #axis2=-1", trace},
    {0},
};
const km_feature km_creation_functions = {km_functions_role, FUNCTIONS};
