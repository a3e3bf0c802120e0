/* Joining, splitting, repeating and padding. */
#include "functions/function.h"
#include "ir/searches.h"

#include <math.h>

enum { MAX_PIECES = 1 << 16 };

enum { CONCATENATES, STACKS };

static km_value *join(km_fn *f)
{
    int count = 0;
    /* TensorFlow takes a lone tensor as a list of one, or as already stacked. */
    if (km_fn_arg(f, KM_FIRST)->kind == KM_ARG_TENSOR && f->library != KM_KERAS_OPS &&
        (f->variant == CONCATENATES || km_fn_integer(f, "axis") == 0))
        return km_fn_tensor(f, KM_FIRST);
    km_value **parts = km_fn_tensors(f, KM_FIRST, &count);
    return (f->variant == STACKS ? km_stack : km_concat)(f->p, parts, count,
                                                         km_fn_integer(f, "axis"));
}

static km_value *join_after_axis(km_fn *f)
{
    int count = 0;
    km_value **parts = km_fn_tensors(f, KM_SECOND, &count);
    return km_concat(f->p, parts, count, km_fn_integer(f, "axis"));
}

static km_value *append(km_fn *f)
{
    km_value *parts[2];
    km_fn_operands(f, KM_FIRST, KM_SECOND, &parts[0], &parts[1]);
    km_fn_axis_or_flatten(f, "axis", &parts[0]);
    return km_concat(f->p, parts, 2, km_fn_axis_or_flatten(f, "axis", &parts[1]));
}

/* NumPy's vstack, hstack and dstack; the variant is the axis. */
static km_value *join_by_direction(km_fn *f)
{
    int count = 0, axis = f->variant;
    km_value **parts = km_fn_tensors(f, KM_FIRST, &count);
    for (int i = 0; i < count && axis == 2; i++) {
        while (km_rank(parts[i]) < 2) parts[i] = km_expand_dims(f->p, parts[i], 0);
        if (km_rank(parts[i]) < 3) parts[i] = km_expand_dims(f->p, parts[i], -1);
    }
    return km_concat(f->p, parts, count, axis == 1 && km_rank(parts[0]) == 1 ? 0 : axis);
}

/* ---- Splitting.  ---- */

static km_value *return_pieces(km_fn *f, km_value *x, int axis, km_integers sizes)
{
    f->result = km_list_arg(f->p, sizes.count);
    int begin = 0;
    for (int i = 0; i < sizes.count; i++) {
        f->result.items[i] = km_tensor_arg(km_slice(f->p, x, axis, begin, sizes.values[i], 1));
        begin = km_size_add(begin, sizes.values[i]);
    }
    if (!km_sizes_agree(begin, km_dim(x, axis)))
        km_fn_refuse(f, "pieces",
                     km_format(f->p->arena, "pieces that add up to %d", km_dim(x, axis)));
    return NULL;
}

static km_integers equal_pieces(km_fn *f, int length, int count, bool may_differ)
{
    if (count > MAX_PIECES)
        km_fail(KM_LIMIT, "%d pieces are past the limit of %d", count, MAX_PIECES);
    km_integers sizes = {count, KM_ARRAY(f->p->arena, int, count)};
    for (int i = 0; i < count; i++)
        sizes.values[i] =
            km_size_plus(km_size_over(length, count), may_differ && i < length % count);
    return sizes;
}

/* From the positions of the cuts. */
static km_integers pieces_between(km_fn *f, int length)
{
    km_integers cuts = km_fn_integers(f, "pieces");
    km_integers sizes = {cuts.count + 1, KM_ARRAY(f->p->arena, int, cuts.count + 1)};
    for (int i = 0, begin = 0; i < sizes.count; i++) {
        int end = i < cuts.count ? km_as_size(cuts.values[i]) : length;
        sizes.values[i] = begin == KM_UNKNOWN ? KM_UNKNOWN : km_size_plus(end, -begin);
        begin = end;
    }
    return sizes;
}

/* From their sizes, of which one may be -1 for the rest. */
static km_integers pieces_of_sizes(km_fn *f, int length)
{
    km_integers sizes = km_fn_integers(f, "pieces");
    int rest = -1, used = 0;
    for (int i = 0; i < sizes.count; i++)
        if (sizes.values[i] == -1 && rest < 0)
            rest = i;
        else
            used = km_size_add(used, sizes.values[i] = km_as_size(sizes.values[i]));
    if (rest >= 0 && used != KM_UNKNOWN) sizes.values[rest] = km_size_plus(length, -used);
    return sizes;
}

enum { EVENLY, UNEVENLY };

static km_value *split(km_fn *f)
{
    km_value *x = km_fn_tensor(f, "value");
    int axis = km_fn_axis(f, "axis", km_rank(x)), length = km_dim(x, axis);
    const km_arg *how = km_fn_arg(f, "pieces");
    if (km_is_number(how) || (how->kind == KM_ARG_TENSOR && km_rank(how->value) == 0))
        return return_pieces(f, x, axis,
                             equal_pieces(f, length, km_fn_count(f, "pieces"), f->variant));
    return return_pieces(
        f, x, axis, (f->library == KM_KERAS_OPS ? pieces_between : pieces_of_sizes)(f, length));
}

static km_value *unstack(km_fn *f)
{
    km_value *x = km_fn_tensor(f, "value");
    int axis = km_fn_axis(f, "axis", km_rank(x));
    int count = km_fn_given(f, "pieces") ? km_fn_size(f, "pieces") : km_dim(x, axis);
    if (count == KM_UNKNOWN) km_fn_refuse(f, "pieces", "a count, as the axis has no fixed size,");
    return_pieces(f, x, axis, equal_pieces(f, count, count, false));
    for (int i = 0; i < count; i++)
        f->result.items[i].value = km_squeeze(f->p, f->result.items[i].value, axis);
    return NULL;
}

/* ---- Repeating ---- */

static km_value *tile(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    km_shape times = km_fn_shape(f, KM_SECOND);
    while (km_rank(x) < times.rank) x = km_expand_dims(f->p, x, 0);
    while (times.rank < km_rank(x)) km_shape_insert(&times, 0, 1);
    for (int axis = times.rank; axis-- > 0;) x = km_tile(f->p, x, axis, times.dims[axis]);
    return x;
}

/* The counts stay values, so only their total needs a plan of its own. */
static km_value *repeat_by_data(km_fn *f, km_value *x, int axis, km_value *times)
{
    km_program *p = f->p;
    times =
        km_broadcast(p, km_cast(p, km_flattened(p, times), KM_INT64), KM_SHAPE(km_dim(x, axis)));
    times = km_fn_checked(f, times, km_with_number(p, KM_GREATER_EQUAL, times, 0),
                          "repeats that are not negative");
    int total = km_data_size(p, km_reduce(p, KM_SUM, times, 1, false));
    km_value *ends = km_scan(p, km_cast(p, times, KM_INT32), (km_scanning){.kind = KM_SUM});
    return km_gather(p, x, km_bucketize(p, km_iota(p, total), ends, true), axis, false);
}

static km_value *repeat(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    int axis = km_fn_axis_or_flatten(f, "axis", &x), total = 0;
    const km_arg *given = km_fn_arg(f, "repeats");
    if (given->kind == KM_ARG_TENSOR && km_depends_on_run(given) && km_count(given->value) != 1)
        return repeat_by_data(f, x, axis, km_fn_indices(f, "repeats"));
    km_integers times = km_fn_integers(f, "repeats");
    if (times.count == 1) return km_repeat(f->p, x, axis, km_as_size(times.values[0]));
    if (!km_sizes_agree(times.count, km_dim(x, axis)))
        km_fn_refuse(f, "repeats", "a count for each entry");
    for (int i = 0; i < times.count; i++) total = km_size_add(total, km_as_size(times.values[i]));
    if (total == KM_UNKNOWN) return km_gather(f->p, x, km_iota(f->p, total), axis, false);
    km_value *sources = km_blank_constant(f->p, KM_INT32, KM_SHAPE(total));
    int32_t *next = sources->data;
    for (int i = 0; i < times.count; i++)
        for (int copy = 0; copy < times.values[i]; copy++) *next++ = i;
    return km_gather(f->p, x, sources, axis, false);
}

static km_value *repeat_vector(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    km_fn_need_rank(f, x, 2, 2);
    return km_repeat(f->p, km_expand_dims(f->p, x, 1), 1, km_fn_size(f, KM_SECOND));
}

static km_value *rolled(km_fn *f, km_value *x, int axis, const km_arg *shift)
{
    km_program *p = f->p;
    int length = km_dim(x, axis), tail = KM_UNKNOWN, head = KM_UNKNOWN;
    if (length == 0) return x;
    if (length != KM_UNKNOWN && km_depends_on_run(shift)) {
        km_value *sources = km_subtract(p, km_iota(p, length), km_fn_position(f, "shift", shift));
        return km_gather(p, x, km_with_number(p, KM_MODULO, sources, length), axis, false);
    }
    if (length != KM_UNKNOWN) {
        tail = (int)(((int64_t)(km_fn_element(f, "shift", shift) % length) + length) % length);
        head = length - tail;
    }
    km_value *parts[] = {km_slice(p, x, axis, head, tail, 1), km_slice(p, x, axis, 0, head, 1)};
    return km_reshape(p, km_concat(p, parts, 2, axis), x->shape);
}

static km_value *roll(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    int count = 0;
    const km_arg *shifts = km_fn_entries(f, "shift", &count);
    km_integers axes = km_fn_given(f, "axis") ? km_fn_integers(f, "axis") : (km_integers){1, NULL};
    if (count != 1 && count != axes.count) km_fn_refuse(f, "shift", "a shift for each axis");
    if (!axes.values)
        return km_reshape(f->p, rolled(f, km_flattened(f->p, x), 0, shifts), x->shape);
    for (int i = 0; i < axes.count; i++)
        x = rolled(f, x, km_axis(axes.values[i], km_rank(x)), &shifts[i % count]);
    return x;
}

/* ---- Padding ---- */

/* Two for each axis, from the first. */
typedef struct {
    int before[KM_MAX_RANK], after[KM_MAX_RANK];
    bool is_known;
} padding;

static padding read_padding(km_fn *f, int first_axis, int axes)
{
    km_integers amounts = km_fn_integers(f, KM_SECOND);
    const km_arg *given = km_fn_arg(f, KM_SECOND);
    bool lists_axes =
        given->kind == KM_ARG_LIST && given->count > 1 && given->items->kind == KM_ARG_LIST;
    if (amounts.count != 2 * axes && (lists_axes || amounts.count < 1 || amounts.count > 2))
        km_fn_refuse(f, KM_SECOND, km_format(f->p->arena, "a pair for each of %d axes", axes));
    padding result = {.is_known = true};
    for (int i = 0; i < 2 * axes; i++) {
        int amount = km_as_size(amounts.values[i % amounts.count]);
        (i % 2 ? result.after : result.before)[first_axis + i / 2] = amount;
        if (amount == KM_UNKNOWN) result.is_known = false;
    }
    return result;
}

static km_value *filler(km_fn *f, km_dtype dtype)
{
    if (!km_fn_given(f, "constant_values")) return km_typed_scalar(f->p, dtype, 0);
    return km_cast(f->p, km_fn_tensor(f, "constant_values"), dtype);
}

static km_value *padded(km_fn *f, km_value *x, const padding *amounts)
{
    const char *mode = km_fn_choice(f, "mode", "constant symmetric reflect");
    bool is_constant = km_equal(mode, "constant");
    bool is_fixed = km_fn_is_fixed(f, "constant_values");
    double value = is_fixed ? km_fn_number(f, "constant_values") : 0;
    /* A double holds the filler exactly, unless it is a large int64. */
    bool is_exact = km_is_real(x->dtype) && (x->dtype != KM_INT64 || fabs(value) < 0x1p53);
    bool is_plain = !km_fn_given(f, "constant_values") || (is_fixed && is_exact);
    if (is_constant && amounts->is_known && is_plain)
        return km_pad(f->p, x, amounts->before, amounts->after, value);
    for (int axis = 0; axis < km_rank(x); axis++) {
        int sides[] = {amounts->before[axis], amounts->after[axis]};
        if (!is_constant)
            x = km_mirror_axis(f->p, x, axis, sides[0], sides[1], km_equal(mode, "reflect"));
        else if (sides[0] || sides[1])
            x = km_pad_axis_with(f->p, x, axis, sides[0], sides[1], filler(f, x->dtype));
    }
    return x;
}

static km_value *pad(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    padding amounts = read_padding(f, 0, km_rank(x));
    return padded(f, x, &amounts);
}

static km_value *pad_spatially(km_fn *f)
{
    km_value *x = km_fn_tensor(f, KM_FIRST);
    km_fn_need_rank(f, x, f->variant + 2, f->variant + 2);
    padding amounts =
        read_padding(f, km_fn_is_channels_first(f, "data_format") ? 2 : 1, f->variant);
    return padded(f, x, &amounts);
}

#define SPATIAL "x padding=1 #mode=constant data_format"

static const km_function FUNCTIONS[] = {
    {"ops.concatenate", "xs axis=0", join, CONCATENATES},
    {"K.concatenate", "tensors axis=-1", join, CONCATENATES},
    {"tf.concat raw.ConcatV2", "values axis ~name", join, CONCATENATES},
    {"raw.Concat", "concat_dim|axis values", join_after_axis},
    {"ops.stack tf.stack K.stack raw.Pack", "x|values axis=0", join, STACKS},
    {"ops.append", "x1 x2 axis", append},
    {"ops.vstack", "xs", join_by_direction, 0},
    {"ops.hstack", "xs", join_by_direction, 1},
    {"ops.dstack", "xs", join_by_direction, 2},
    {"ops.split", "x|value indices_or_sections|pieces axis=0", split, EVENLY},
    {"ops.array_split", "x|value indices_or_sections|pieces axis=0", split, UNEVENLY},
    {"ops.vsplit", "x|value indices_or_sections|pieces #axis=0", split, EVENLY},
    {"ops.hsplit", "x|value indices_or_sections|pieces #axis=1", split, EVENLY},
    {"ops.dsplit", "x|value indices_or_sections|pieces #axis=2", split, EVENLY},
    {"tf.split", "value num_or_size_splits|pieces axis=0 ~num", split, EVENLY},
    {"raw.Split", "split_dim|axis value num_split|pieces", split, EVENLY},
    {"raw.SplitV", "value size_splits|pieces split_dim|axis ~num_split", split, EVENLY},
    {"ops.unstack tf.unstack raw.Unpack", "x|value num|pieces axis=0", unstack},
    {"ops.tile K.tile", "x repeats|n", tile},
    {"tf.tile raw.Tile", "input multiples", tile},
    {"ops.repeat tf.repeat K.repeat_elements", "x|input repeats|rep axis", repeat},
    {"K.repeat", "x n", repeat_vector},
    {"ops.roll tf.roll raw.Roll", "x|input shift axis", roll},
    {"ops.pad", "x pad_width mode=constant constant_values", pad},
    {"tf.pad raw.MirrorPad raw.Pad", "tensor|input paddings mode=constant constant_values", pad},
    {"v1.pad", "tensor paddings mode=constant ~name constant_values", pad},
    {"raw.PadV2", "input paddings #mode=constant constant_values", pad},
    {"K.temporal_padding", SPATIAL, pad_spatially, 1},
    {"K.spatial_2d_padding", SPATIAL, pad_spatially, 2},
    {"K.spatial_3d_padding", SPATIAL, pad_spatially, 3},
    {0},
};
const km_feature km_joining_functions = {km_functions_role, FUNCTIONS};
