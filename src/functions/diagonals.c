/* TensorFlow's bands of diagonals, packed as rows from the highest diagonal to the lowest. */
#include "functions/function.h"

typedef struct {
    int lowest, highest, count;      /* a diagonal is a column less a row */
    bool shifts_upper, shifts_lower; /* whether a short diagonal lies at the end of its row */
    int rows, columns, length;       /* `length` is that of the longest diagonal */
} band;

static band read_band(km_fn *f)
{
    km_integers k = km_fn_integers(f, "k");
    if (k.count != 1 && k.count != 2) km_fn_refuse(f, "k", "one diagonal or two");
    band b = {.lowest = k.values[0], .highest = k.values[k.count - 1]};
    if (b.lowest == KM_UNKNOWN_ELEMENT || b.highest == KM_UNKNOWN_ELEMENT) {
        f->has_guessed = true;
        b = (band){.highest = k.count - 1};
    }
    if (b.lowest > b.highest) km_fn_refuse(f, "k", "the lowest diagonal first");
    b.count = km_size((int64_t)b.highest - b.lowest + 1);
    const char *align = km_fn_choice(f, "align", "left_right right_left left_left right_right");
    b.shifts_upper = km_starts_with(align, "right");
    b.shifts_lower = km_ends_with(align, "right");
    return b;
}

static int diagonal_length(const band *b, int lowest, int highest)
{
    return km_min(b->rows + km_min(highest, 0), b->columns - km_max(lowest, 0));
}

/* False while a size is unknown. */
static bool fit_band(km_fn *f, band *b, int rows, int columns)
{
    b->rows = rows;
    b->columns = columns;
    b->length = KM_UNKNOWN;
    if (rows == KM_UNKNOWN || columns == KM_UNKNOWN || f->has_guessed) return false;
    if ((b->lowest && b->lowest <= -rows) || (b->highest && b->highest >= columns) ||
        b->lowest > columns || b->highest < -rows)
        km_fn_refuse(f, "k",
                     km_format(f->p->arena, "diagonals of a %d x %d matrix", rows, columns));
    b->length = km_max(diagonal_length(b, b->lowest, b->highest), 0);
    return true;
}

enum { TO_MATRIX, TO_BAND };

/* For each element of the result, its source in the other form, or else the count of those. */
static km_value *sources_of(km_program *p, const band *b, int direction)
{
    km_shape shapes[] = {KM_SHAPE(b->rows, b->columns), KM_SHAPE(b->count, b->length)};
    km_value *sources = km_blank_constant(p, KM_INT32, shapes[direction]);
    int32_t *table = sources->data, none = km_shape_count(&shapes[!direction]);
    for (int i = 0, end = km_count(sources); i < end; i++) table[i] = none;
    for (int diagonal = b->highest; diagonal >= b->lowest; diagonal--) {
        int length = diagonal_length(b, diagonal, diagonal);
        bool shifts = diagonal > 0 ? b->shifts_upper : diagonal < 0 ? b->shifts_lower : false;
        for (int i = 0; i < length; i++) {
            int packed =
                (b->highest - diagonal) * b->length + (shifts ? b->length - length : 0) + i;
            int placed = (i - km_min(diagonal, 0)) * b->columns + i + km_max(diagonal, 0);
            table[direction == TO_MATRIX ? placed : packed] =
                direction == TO_MATRIX ? packed : placed;
        }
    }
    return sources;
}

/* The last two axes of `x` in the other form, with `filler` where nothing lands. */
static km_value *converted(km_program *p, km_value *x, const band *b, int direction,
                           km_value *filler)
{
    int last = km_rank(x) - 2;
    if (b->length == KM_UNKNOWN) {
        km_shape shape = x->shape;
        shape.dims[last] = direction == TO_MATRIX ? b->rows : b->count;
        shape.dims[last + 1] = direction == TO_MATRIX ? b->columns : KM_UNKNOWN;
        return km_undecided(p, x->dtype, shape);
    }
    x = km_pad_axis_with(p, km_merge_axes(p, x, last, last + 2), last, 0, 1, filler);
    return km_gather(p, x, sources_of(p, b, direction), last, false);
}

static km_value *read_filler(km_fn *f, const km_value *x)
{
    if (!km_fn_given(f, "padding_value")) return km_typed_scalar(f->p, x->dtype, 0);
    return km_reshape(f->p, km_cast(f->p, km_fn_tensor(f, "padding_value"), x->dtype), KM_SCALAR);
}

/* As [..., diagonals, length]. */
static km_value *read_diagonals(km_fn *f, const band *b)
{
    km_value *x = km_fn_tensor(f, "diagonal");
    if (b->count == 1) x = km_expand_dims(f->p, x, -2);
    if (!f->has_guessed && !km_sizes_agree(km_dim(x, -2), b->count))
        km_fn_refuse(f, "diagonal", km_format(f->p->arena, "%d diagonals", b->count));
    km_fn_need_rank(f, x, 2, KM_MAX_RANK);
    return x;
}

static void check_length(km_fn *f, const km_value *diagonals, const band *b)
{
    if (!km_sizes_agree(km_dim(diagonals, -1), b->length))
        km_fn_refuse(f, "diagonal", km_format(f->p->arena, "rows of %d", b->length));
}

static km_value *from_diagonals(km_fn *f)
{
    band b = read_band(f);
    km_value *x = read_diagonals(f, &b);
    int rows = km_fn_integer(f, "num_rows"), columns = km_fn_integer(f, "num_cols");
    int least_rows = km_size_plus(km_dim(x, -1), -(int64_t)km_min(b.highest, 0));
    int least_columns = km_size_plus(km_dim(x, -1), km_max(b.lowest, 0));
    if (rows == -1 && columns == -1) least_rows = least_columns = km_max(least_rows, least_columns);
    fit_band(f, &b, rows == -1 ? least_rows : km_size(rows),
             columns == -1 ? least_columns : km_size(columns));
    if (km_dim(x, -1) == KM_UNKNOWN) b.length = KM_UNKNOWN;
    check_length(f, x, &b);
    return converted(f->p, x, &b, TO_MATRIX, read_filler(f, x));
}

static km_value *to_diagonals(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    band b = read_band(f);
    fit_band(f, &b, km_dim(x, -2), km_dim(x, -1));
    km_value *y = converted(f->p, x, &b, TO_BAND, read_filler(f, x));
    return b.count == 1 ? km_squeeze(f->p, y, -2) : y;
}

static km_value *set_diagonals(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_tensor(f, KM_FIRST);
    band b = read_band(f);
    km_value *diagonals = km_cast(p, read_diagonals(f, &b), x->dtype);
    km_fn_need_rank(f, diagonals, km_rank(x), km_rank(x));
    if (!fit_band(f, &b, km_dim(x, -2), km_dim(x, -1))) return km_undecided(p, x->dtype, x->shape);
    check_length(f, diagonals, &b);
    km_value *is_set = km_with_number(p, KM_LESS, sources_of(p, &b, TO_MATRIX), b.count * b.length);
    km_value *placed = converted(p, diagonals, &b, TO_MATRIX, km_typed_scalar(p, x->dtype, 0));
    return km_select(p, is_set, km_broadcast(p, placed, x->shape), x);
}

/* ---- The diagonal of a whole tensor, whose shape is that of the diagonal twice ---- */

static km_value *tensor_from_diagonal(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    km_shape shape = x->shape;
    for (int axis = 0; axis < km_rank(x); axis++) km_shape_append(&shape, km_dim(x, axis));
    km_fn_set(f, KM_FIRST, km_tensor_arg(km_flattened(f->p, x)));
    return km_reshape(f->p, from_diagonals(f), shape);
}

static km_value *diagonal_of_tensor(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    km_shape half = KM_SCALAR;
    bool is_square = km_rank(x) % 2 == 0;
    for (int axis = 0; axis < km_rank(x) / 2; axis++) {
        is_square &= km_sizes_agree(km_dim(x, axis), km_dim(x, axis + km_rank(x) / 2));
        km_shape_append(&half, km_dim(x, axis));
    }
    if (!is_square) km_fn_refuse(f, KM_FIRST, "a shape whose two halves are equal");
    int side = km_shape_count(&half);
    km_fn_set(f, KM_FIRST, km_tensor_arg(km_reshape(f->p, x, KM_SHAPE(side, side))));
    return km_reshape(f->p, to_diagonals(f), half);
}

#define SIZES "k=0 num_rows=-1 num_cols=-1 padding_value "
#define ALIGNED "align=right_left"
#define AT_THE_LEFT "#align=left_left"

static const km_function FUNCTIONS[] = {
    {"tf.linalg.diag v1.matrix_diag", "diagonal ~name " SIZES ALIGNED, from_diagonals},
    {"raw.MatrixDiagV3", "diagonal " SIZES ALIGNED, from_diagonals},
    {"raw.MatrixDiag raw.MatrixDiagV2", "diagonal " SIZES AT_THE_LEFT, from_diagonals},
    {"tf.linalg.diag_part v1.matrix_diag_part", "input ~name k=0 padding_value " ALIGNED,
     to_diagonals},
    {"raw.MatrixDiagPartV3", "input k padding_value " ALIGNED, to_diagonals},
    {"raw.MatrixDiagPart raw.MatrixDiagPartV2", "input k=0 padding_value " AT_THE_LEFT,
     to_diagonals},
    {"tf.linalg.set_diag v1.matrix_set_diag", "input diagonal ~name k=0 " ALIGNED, set_diagonals},
    {"raw.MatrixSetDiagV3", "input diagonal k " ALIGNED, set_diagonals},
    {"raw.MatrixSetDiag raw.MatrixSetDiagV2", "input diagonal k=0 " AT_THE_LEFT, set_diagonals},
    {"tf.linalg.tensor_diag raw.Diag", "diagonal #k=0 #num_rows=-1 #num_cols=-1 " AT_THE_LEFT,
     tensor_from_diagonal},
    {"tf.linalg.tensor_diag_part raw.DiagPart", "input #k=0 " AT_THE_LEFT, diagonal_of_tensor},
    {0},
};
const km_feature km_diagonal_functions = {km_functions_role, FUNCTIONS};
