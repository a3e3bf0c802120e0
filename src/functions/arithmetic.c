/* Functions of two or three tensors, element by element. */
#include "functions/strings.h"
#include "tensor/complex.h"

#include <math.h>

static km_value *binary(km_fn *f)
{
    km_value *a = km_fn_tensor(f, KM_FIRST), *b = km_fn_tensor(f, KM_SECOND);
    if (f->variant == KM_ADD && a->dtype == KM_STRING && b->dtype == KM_STRING)
        return km_join_each(f->p, (km_value *[]){a, b}, 2,
                            km_blank_constant(f->p, KM_STRING, KM_SCALAR));
    if (a->dtype != KM_COMPLEX64 && b->dtype != KM_COMPLEX64)
        km_fn_operands(f, KM_FIRST, KM_SECOND, &a, &b);
    return km_any_binary(f->p, (km_scalar_op)f->variant, a, b);
}

/* `==` on TensorFlow's tensors. Keras 2 can save the node without its second operand. */
static km_value *equality_operator(km_fn *f)
{
    if (!km_fn_given(f, KM_SECOND))
        km_fail(KM_BAD_CONFIG,
                "%s was saved without its second operand; in Keras, call tf.equal or tf.not_equal "
                "in place of == or !=, and save again",
                f->name);
    return binary(f);
}

static km_value *invert(km_fn *f)
{
    km_value *x = km_fn_numeric(f, KM_FIRST);
    if (x->dtype == KM_BOOL) return km_not(f->p, x);
    return km_with_number(f->p, KM_BIT_XOR, x, -1);
}

static km_value *logical_not(km_fn *f)
{
    return km_not(f->p, km_cast(f->p, km_fn_numeric(f, KM_FIRST), KM_BOOL));
}

static km_value *logical_xor(km_fn *f)
{
    return km_binary(f->p, KM_NOT_EQUAL, km_cast(f->p, km_fn_numeric(f, KM_FIRST), KM_BOOL),
                     km_cast(f->p, km_fn_numeric(f, KM_SECOND), KM_BOOL));
}

/* ---- Powers and division ---- */

static km_value *power(km_fn *f)
{
    km_value *a = NULL, *b = NULL;
    km_fn_operands(f, KM_FIRST, KM_SECOND, &a, &b);
    if (a->dtype == KM_FLOAT32 && km_fn_is_fixed(f, KM_SECOND))
        return km_raise(f->p, a, km_fn_number(f, KM_SECOND));
    return km_binary(f->p, KM_POWER, a, b);
}

enum { ALWAYS_TRUNCATES, TRUNCATES_INTEGERS, FLOORS_INTEGERS };

static km_value *old_divide(km_fn *f)
{
    km_value *a = NULL, *b = NULL;
    km_fn_operands(f, KM_FIRST, KM_SECOND, &a, &b);
    bool is_inexact = a->dtype == KM_FLOAT32 || a->dtype == KM_COMPLEX64;
    if (is_inexact && f->variant != ALWAYS_TRUNCATES) return km_any_binary(f->p, KM_DIVIDE, a, b);
    if (f->variant == FLOORS_INTEGERS) return km_binary(f->p, KM_FLOOR_DIVIDE, a, b);
    return km_binary(f->p, KM_QUOTIENT, a, b);
}

/* Zero where the second operand is zero, whatever the first holds. */
static km_value *unless_zero(km_fn *f)
{
    km_value *a = km_fn_floats(f, KM_FIRST), *b = km_fn_floats(f, KM_SECOND),
             *zero = km_scalar(f->p, 0);
    return km_select(f->p, km_binary(f->p, KM_EQUAL, b, zero), zero,
                     km_binary(f->p, (km_scalar_op)f->variant, a, b));
}

/* ---- Rare functions of two floats ---- */

enum { BASE_E, BASE_2 };

static km_value *log_add_exp(km_fn *f)
{
    km_program *p = f->p;
    km_value *a = km_fn_floats(f, KM_FIRST), *b = km_fn_floats(f, KM_SECOND);
    float log_of_base = f->variant == BASE_2 ? (float)M_LN2 : 1;
    /* Equal infinities have no difference. */
    km_value *gap = km_or_zero(p, km_binary(p, KM_NOT_EQUAL, a, b), km_subtract(p, a, b));
    km_value *power = km_unary(p, KM_EXP, km_affine(p, km_unary(p, KM_ABS, gap), -log_of_base, 0));
    return km_add(p, km_binary(p, KM_MAXIMUM, a, b),
                  km_affine(p, km_unary(p, KM_LOG1P, power), 1 / log_of_base, 0));
}

/* Zero where x is zero, whatever y holds. The variant divides by y, or is the log to take of it. */
static km_value *x_times(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, KM_FIRST), *y = km_fn_floats(f, KM_SECOND);
    y = f->variant == KM_DIVIDE ? km_divide(p, x, y)
                                : km_multiply(p, x, km_unary(p, f->variant, y));
    return km_or_zero(p, x, y);
}

static km_value *heaviside(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, KM_FIRST), *is_positive = km_with_number(p, KM_GREATER, x, 0);
    km_value *has_sign = km_binary(p, KM_OR, is_positive, km_with_number(p, KM_LESS, x, 0));
    return km_select(p, has_sign, is_positive, km_fn_floats(f, KM_SECOND));
}

/* Neighbouring floats have neighbouring bits. Keras takes a float64's step, which is lost here. */
static km_value *next_after(km_fn *f)
{
    km_program *p = f->p;
    km_value *from = km_fn_floats(f, KM_FIRST), *to = km_fn_floats(f, KM_SECOND), *next = from;
    if (f->library != KM_KERAS_OPS &&
        km_equal(km_fn_choice(f, "T", "float32 float64"), "float32")) {
        km_value *rises = km_binary(p, KM_GREATER, to, from);
        km_value *grows = km_binary(p, KM_EQUAL, rises, km_with_number(p, KM_GREATER, from, 0));
        km_value *bits = km_add(p, km_reinterpret(p, from, KM_INT32, from->shape),
                                km_cast(p, km_affine(p, grows, 2, -1), KM_INT32));
        next = km_select(p, from, km_reinterpret(p, bits, KM_FLOAT32, bits->shape),
                         km_select(p, rises, km_scalar(p, 0x1p-149F), km_scalar(p, -0x1p-149F)));
    }
    km_value *moves =
        km_binary(p, KM_OR, km_binary(p, KM_LESS, from, to), km_binary(p, KM_GREATER, from, to));
    return km_select(p, moves, next, km_select(p, km_binary(p, KM_EQUAL, from, from), to, from));
}

/* A NaN gives way to the other operand. */
static km_value *extreme_number(km_fn *f)
{
    km_program *p = f->p;
    km_value *a = NULL, *b = NULL;
    km_fn_operands(f, KM_FIRST, KM_SECOND, &a, &b);
    return km_binary(p, f->variant, km_select(p, km_binary(p, KM_EQUAL, a, a), a, b),
                     km_select(p, km_binary(p, KM_EQUAL, b, b), b, a));
}

static km_value *squared_difference(km_fn *f)
{
    km_value *difference = binary(f);
    return km_multiply(f->p, difference, difference);
}

static km_value *is_close(km_fn *f)
{
    km_program *p = f->p;
    km_value *a = km_fn_floats(f, KM_FIRST), *b = km_fn_floats(f, KM_SECOND);
    km_value *allowed = km_affine(p, km_unary(p, KM_ABS, b), (float)km_fn_number(f, "rtol"),
                                  (float)km_fn_number(f, "atol"));
    return km_binary(p, KM_LESS_EQUAL, km_unary(p, KM_ABS, km_subtract(p, a, b)), allowed);
}

static km_value *is_near(km_fn *f)
{
    km_value *gap = km_subtract(f->p, km_fn_floats(f, KM_FIRST), km_fn_floats(f, KM_SECOND));
    return km_with_number(f->p, KM_LESS, km_unary(f->p, KM_ABS, gap), km_fn_number(f, "tolerance"));
}

static km_value *is_in(km_fn *f)
{
    km_value *x = NULL, *set = NULL;
    km_fn_operands(f, KM_FIRST, KM_SECOND, &x, &set);
    km_value *matches =
        km_binary(f->p, KM_EQUAL, km_expand_dims(f->p, x, -1), km_flattened(f->p, set));
    km_value *found = km_reduce(f->p, KM_MAX, matches, 1U << km_rank(x), false);
    return km_fn_flag(f, "invert") ? km_not(f->p, found) : found;
}

/* ---- Several operands ---- */

static km_value *add_all(km_fn *f)
{
    int count = 0;
    km_value **terms = km_fn_tensors(f, KM_FIRST, &count), *sum = terms[0];
    for (int i = 1; i < count; i++) sum = km_any_binary(f->p, KM_ADD, sum, terms[i]);
    return sum;
}

static km_value *add_bias(km_fn *f)
{
    km_value *x = NULL, *bias = NULL;
    km_fn_operands(f, KM_FIRST, "bias", &x, &bias);
    if (km_fn_is_channels_first(f, "data_format")) {
        km_fn_need_rank(f, bias, 1, 1);
        bias = km_along_axis(f->p, bias, km_axis(1, km_rank(x)), km_rank(x));
    }
    return km_add(f->p, x, bias);
}

static km_value *clip(km_fn *f)
{
    km_value *x = km_fn_numeric(f, KM_FIRST);
    if (x->dtype == KM_BOOL) x = km_cast(f->p, x, KM_INT32);
    if (x->dtype == KM_FLOAT32 && km_fn_is_fixed(f, "x_min") && km_fn_is_fixed(f, "x_max")) {
        double low = km_fn_number(f, "x_min");
        return km_clamp(f->p, x, (float)low, (float)fmax(low, km_fn_number(f, "x_max")));
    }
    if (km_fn_given(f, "x_max")) x = km_binary(f->p, KM_MINIMUM, x, km_fn_operand(f, "x_max", x));
    return km_fn_given(f, "x_min") ? km_binary(f->p, KM_MAXIMUM, x, km_fn_operand(f, "x_min", x))
                                   : x;
}

enum { BROADCASTS, SELECTS_ROWS };

static km_value *where(km_fn *f)
{
    km_value *condition = km_cast(f->p, km_fn_numeric(f, KM_FIRST), KM_BOOL), *yes = NULL,
             *no = NULL;
    if (!km_fn_given(f, KM_SECOND) && !km_fn_given(f, "y")) {
        km_value *positions = km_positions_where(f->p, condition);
        if (f->library != KM_KERAS_OPS) return km_cast(f->p, positions, KM_INT64);
        km_arg by_axis = km_tensor_arg(km_move_axis(f->p, positions, 0, 1));
        f->result = km_call_path(f->caller, "ops.unstack", &by_axis, 1);
        return NULL;
    }
    km_fn_operands(f, KM_SECOND, "y", &yes, &no);
    if (f->variant == SELECTS_ROWS) {
        while (km_rank(condition) < km_rank(yes)) condition = km_expand_dims(f->p, condition, -1);
    } else if (f->library == KM_TENSORFLOW && km_fn_may_be_tensorflow_1(f) &&
               km_rank(condition) == 1 && km_rank(yes) > 1) {
        km_fail(KM_UNSUPPORTED, "tf.where reads a vector of conditions by rows in TensorFlow 1 and "
                                "by columns in TensorFlow 2, and the file could be from either");
    }
    return km_select(f->p, condition, yes, no);
}

static km_value *select_first(km_fn *f)
{
    int conditions_count = 0, count = 0;
    km_value **conditions = km_fn_tensors(f, "condlist", &conditions_count);
    km_value **choices = km_fn_tensors(f, "choicelist", &count),
             *x = km_fn_operand(f, "default", choices[0]);
    if (count != conditions_count) km_fn_refuse(f, "choicelist", "one choice for each condition");
    while (count--) x = km_select(f->p, conditions[count], choices[count], x);
    return x;
}

#define PAIR "x|x1 y|x2"

static const km_function FUNCTIONS[] = {
    {"ops.add tf.add tf.__operators__.add raw.Add raw.AddV2", PAIR, binary, KM_ADD},
    {"ops.subtract tf.subtract raw.Sub", PAIR, binary, KM_SUBTRACT},
    {"ops.multiply tf.multiply raw.Mul", PAIR, binary, KM_MULTIPLY},
    {"tf.scalar_mul", "scalar x", binary, KM_MULTIPLY},
    {"ops.divide ops.true_divide tf.divide tf.truediv tf.realdiv raw.RealDiv", PAIR, binary,
     KM_DIVIDE},
    {"ops.floor_divide tf.floordiv v1.floor_div raw.FloorDiv", PAIR, binary, KM_FLOOR_DIVIDE},
    {"ops.mod tf.mod tf.floormod raw.FloorMod", PAIR, binary, KM_MODULO},
    {"ops.maximum tf.maximum K.maximum raw.Maximum", PAIR, binary, KM_MAXIMUM},
    {"ops.minimum tf.minimum K.minimum raw.Minimum", PAIR, binary, KM_MINIMUM},
    {"ops.equal tf.equal K.equal raw.Equal", PAIR " ~incompatible_shape_error", binary, KM_EQUAL},
    {"ops.not_equal tf.not_equal K.not_equal raw.NotEqual", PAIR " ~incompatible_shape_error",
     binary, KM_NOT_EQUAL},
    {"tf.__operators__.eq", "self other", equality_operator, KM_EQUAL},
    {"tf.__operators__.ne", "self other", equality_operator, KM_NOT_EQUAL},
    {"ops.less tf.less K.less raw.Less", PAIR, binary, KM_LESS},
    {"ops.less_equal tf.less_equal K.less_equal raw.LessEqual", PAIR, binary, KM_LESS_EQUAL},
    {"ops.greater tf.greater K.greater raw.Greater", PAIR, binary, KM_GREATER},
    {"ops.greater_equal tf.greater_equal K.greater_equal raw.GreaterEqual", PAIR, binary,
     KM_GREATER_EQUAL},
    {"ops.logical_and tf.logical_and raw.LogicalAnd", PAIR, binary, KM_AND},
    {"ops.logical_or tf.logical_or raw.LogicalOr", PAIR, binary, KM_OR},
    {"ops.logical_xor tf.logical_xor", PAIR, logical_xor},
    {"ops.logical_not tf.logical_not raw.LogicalNot", "x", logical_not},
    {"ops.bitwise_and tf.bitwise.bitwise_and raw.BitwiseAnd", PAIR, binary, KM_BIT_AND},
    {"ops.bitwise_or tf.bitwise.bitwise_or raw.BitwiseOr", PAIR, binary, KM_BIT_OR},
    {"ops.bitwise_xor tf.bitwise.bitwise_xor raw.BitwiseXor", PAIR, binary, KM_BIT_XOR},
    {"ops.left_shift ops.bitwise_left_shift tf.bitwise.left_shift raw.LeftShift", PAIR, binary,
     KM_SHIFT_LEFT},
    {"ops.right_shift ops.bitwise_right_shift tf.bitwise.right_shift raw.RightShift", PAIR, binary,
     KM_SHIFT_RIGHT},
    {"ops.bitwise_invert ops.bitwise_not tf.bitwise.invert raw.Invert", "x", invert},
    {"ops.power tf.pow raw.Pow", PAIR, power},
    {"K.pow", "x a", power},
    {"tf.truncatediv raw.TruncateDiv", PAIR, old_divide, ALWAYS_TRUNCATES},
    {"raw.Div", PAIR, old_divide, TRUNCATES_INTEGERS},
    {"v1.div", PAIR, old_divide, FLOORS_INTEGERS},
    {"ops.fmod tf.truncatemod raw.TruncateMod raw.Mod", PAIR, binary, KM_REMAINDER},
    {"ops.divide_no_nan tf.divide_no_nan v1.div_no_nan raw.DivNoNan", PAIR, unless_zero, KM_DIVIDE},
    {"tf.multiply_no_nan raw.MulNoNan", PAIR, unless_zero, KM_MULTIPLY},
    {"ops.arctan2", PAIR, binary, KM_ATAN2},
    {"tf.atan2 raw.Atan2", "y x", binary, KM_ATAN2},
    {"ops.hypot", PAIR, binary, KM_HYPOT},
    {"ops.logaddexp", PAIR, log_add_exp, BASE_E},
    {"ops.logaddexp2", PAIR, log_add_exp, BASE_2},
    {"tf.xlogy raw.Xlogy", PAIR, x_times, KM_LOG},
    {"tf.xlog1py raw.Xlog1py", PAIR, x_times, KM_LOG1P},
    {"tf.xdivy raw.Xdivy", PAIR, x_times, KM_DIVIDE},
    {"ops.heaviside", PAIR, heaviside},
    {"ops.nextafter tf.nextafter raw.NextAfter", "x1 x2 T=float32", next_after},
    {"ops.fmax", PAIR, extreme_number, KM_MAXIMUM},
    {"ops.fmin", PAIR, extreme_number, KM_MINIMUM},
    {"tf.squared_difference raw.SquaredDifference", PAIR, squared_difference, KM_SUBTRACT},
    {"ops.isclose", "x1 x2 rtol=1e-5 atol=1e-8 !equal_nan", is_close},
    {"raw.ApproximateEqual", "x y tolerance=1e-5", is_near},
    {"ops.isin", "x1 x2 ~assume_unique invert", is_in},
    {"tf.add_n raw.AddN", "inputs", add_all},
    {"tf.accumulate_n raw.AccumulateNV2", "inputs ~shape ~tensor_dtype", add_all},
    {"tf.bias_add K.bias_add raw.BiasAdd raw.BiasAddV1", "value|x bias data_format", add_bias},
    {"ops.clip K.clip", "x x_min|min_value x_max|max_value", clip},
    {"tf.clip_by_value raw.ClipByValue", "t clip_value_min|x_min clip_value_max|x_max", clip},
    {"ops.where tf.where v1.where_v2", "condition " PAIR, where, BROADCASTS},
    {"ops.nonzero", "x", where},
    {"raw.SelectV2", "condition t e|y", where, BROADCASTS},
    {"v1.where raw.Select raw.Where", "condition x y", where, SELECTS_ROWS},
    {"K.switch", "condition then_expression else_expression|y", where, SELECTS_ROWS},
    {"ops.select", "condlist choicelist default=0", select_first},
    {0},
};
const km_feature km_arithmetic_functions = {km_functions_role, FUNCTIONS};
