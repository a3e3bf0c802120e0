/* Functions of two or three tensors, element by element. */
#include "functions/function.h"

#include <math.h>

static km_value *binary(km_fn *f)
{
    km_value *a = NULL, *b = NULL;
    km_fn_operands(f, 0, 1, &a, &b);
    return km_binary(f->p, (km_binary_kind)f->variant, a, b);
}

/* `==` on TensorFlow's tensors, which also takes None. */
static km_value *compare_to_anything(km_fn *f)
{
    if (km_fn_given(f, 1)) return binary(f);
    return km_typed_scalar(f->p, KM_BOOL, f->variant == KM_NOT_EQUAL);
}

/* ---- What only integers can do, or do differently ---- */

enum { BIT_AND, BIT_OR, BIT_XOR, SHIFT_LEFT, SHIFT_RIGHT, POWER, QUOTIENT, REMAINDER };

static uint64_t integer_power(uint64_t base, int64_t exponent)
{
    if (exponent < 0)
        km_fail(KM_BAD_INPUT, "an integer cannot be raised to the power %l", exponent);
    uint64_t result = 1;
    for (; exponent; exponent /= 2, base *= base)
        if (exponent % 2) result *= base;
    return result;
}

static int64_t combine_integers(int kind, int64_t a, int64_t b, int bits)
{
    int shift = b < 0 ? 0 : b >= bits ? bits - 1 : (int)b;
    if (kind >= QUOTIENT && b == 0) km_fail(KM_BAD_INPUT, "an integer was divided by zero");
    switch (kind) {
    case BIT_AND: return a & b;
    case BIT_OR: return a | b;
    case BIT_XOR: return a ^ b;
    case SHIFT_LEFT: return (int64_t)((uint64_t)a << shift);
    case SHIFT_RIGHT: return a >> shift;
    case POWER: return (int64_t)integer_power((uint64_t)a, b);
    case QUOTIENT: return b == -1 ? (int64_t)(0 - (uint64_t)a) : a / b;
    default: return b == -1 ? 0 : a % b;
    }
}

static void run_integer_pair(km_step *step)
{
    const km_value *a = step->inputs[0], *b = step->inputs[1];
    int kind = *(const int *)step->options, bits = 8 * km_dtype_size(a->dtype);
    for (int i = 0, count = km_count(a); i < count; i++) {
        int64_t result = combine_integers(kind, km_load_integer(a->dtype, a->data, i),
                                          km_load_integer(b->dtype, b->data, i), bits);
        km_store_integer(a->dtype, step->outputs[0]->data, i, result);
    }
}

static km_value *integer_pair(km_program *p, int kind, km_value *a, km_value *b)
{
    static const km_op op = {"integer_pair", run_integer_pair, NULL, 0};
    if (a->dtype == KM_FLOAT32 || a->dtype == KM_STRING || a->dtype == KM_COMPLEX64)
        km_fail(KM_BAD_CONFIG, "needs integers, but was given %T", a->dtype);
    km_shape shape = km_broadcast_shapes(&a->shape, &b->shape);
    km_value *inputs[] = {km_broadcast(p, a, shape), km_broadcast(p, b, shape)};
    return km_keeping_rows(km_emit(p, &op, inputs, 2, &kind, sizeof kind, a->dtype, shape), true);
}

static km_value *bitwise(km_fn *f)
{
    km_value *a = NULL, *b = NULL;
    km_fn_operands(f, 0, 1, &a, &b);
    return integer_pair(f->p, f->variant, a, b);
}

static km_value *invert(km_fn *f)
{
    km_value *x = km_fn_numeric(f, 0);
    if (x->dtype == KM_BOOL) return km_not(f->p, x);
    return integer_pair(f->p, BIT_XOR, x,
                        km_cast(f->p, km_typed_scalar(f->p, KM_INT32, -1), x->dtype));
}

static km_value *logical_not(km_fn *f)
{
    return km_not(f->p, km_cast(f->p, km_fn_numeric(f, 0), KM_BOOL));
}

static km_value *logical_xor(km_fn *f)
{
    return km_binary(f->p, KM_NOT_EQUAL, km_cast(f->p, km_fn_numeric(f, 0), KM_BOOL),
                     km_cast(f->p, km_fn_numeric(f, 1), KM_BOOL));
}

/* ---- Powers and division ---- */

km_value *km_raise(km_program *p, km_value *x, double exponent)
{
    x = km_cast(p, x, KM_FLOAT32);
    if (exponent == 1) return x;
    if (exponent == 2) return km_multiply(p, x, x);
    if (exponent == 3) return km_multiply(p, km_multiply(p, x, x), x);
    if (exponent == 0.5) return km_unary(p, KM_SQRT, x);
    return km_apply_pair(p, powf, x, km_scalar(p, (float)exponent));
}

static km_value *power(km_fn *f)
{
    km_value *a = NULL, *b = NULL;
    km_fn_operands(f, 0, 1, &a, &b);
    if (a->dtype != KM_FLOAT32) return integer_pair(f->p, POWER, a, b);
    if (km_is_number(&f->slots[1])) return km_raise(f->p, a, f->slots[1].number);
    return km_apply_pair(f->p, powf, a, b);
}

km_value *km_truncating_divide(km_program *p, km_value *a, km_value *b)
{
    if (a->dtype != KM_FLOAT32) return integer_pair(p, QUOTIENT, a, b);
    return km_apply(p, truncf, km_divide(p, a, b));
}

enum { ALWAYS_TRUNCATES, TRUNCATES_INTEGERS, FLOORS_INTEGERS };

static km_value *old_divide(km_fn *f)
{
    km_value *a = NULL, *b = NULL;
    km_fn_operands(f, 0, 1, &a, &b);
    if (a->dtype == KM_FLOAT32 && f->variant != ALWAYS_TRUNCATES) return km_divide(f->p, a, b);
    if (f->variant == FLOORS_INTEGERS) return km_binary(f->p, KM_FLOOR_DIVIDE, a, b);
    return km_truncating_divide(f->p, a, b);
}

static km_value *truncating_modulo(km_fn *f)
{
    km_value *a = NULL, *b = NULL;
    km_fn_operands(f, 0, 1, &a, &b);
    if (a->dtype != KM_FLOAT32) return integer_pair(f->p, REMAINDER, a, b);
    return km_apply_pair(f->p, fmodf, a, b);
}

/* Zero where the second operand is zero, whatever the first holds. */
static km_value *unless_zero(km_fn *f)
{
    km_value *a = km_fn_floats(f, 0), *b = km_fn_floats(f, 1), *zero = km_scalar(f->p, 0);
    return km_select(f->p, km_binary(f->p, KM_EQUAL, b, zero), zero,
                     km_binary(f->p, (km_binary_kind)f->variant, a, b));
}

/* ---- Rare functions of two floats ---- */

static float log_add_exp(float a, float b)
{
    return a == b ? a + logf(2) : fmaxf(a, b) + log1pf(expf(-fabsf(a - b)));
}
static float log_add_exp2(float a, float b)
{
    return a == b ? a + 1 : fmaxf(a, b) + log2f(1 + exp2f(-fabsf(a - b)));
}
static float x_log_y(float x, float y) { return x == 0 ? 0 : x * logf(y); }
static float x_log1p_y(float x, float y) { return x == 0 ? 0 : x * log1pf(y); }
static float x_over_y(float x, float y) { return x == 0 ? 0 : x / y; }
static float heaviside(float x, float at_zero) { return x < 0 ? 0 : x > 0 ? 1 : at_zero; }

enum { ARCTAN2, HYPOT, LOGADDEXP, LOGADDEXP2, XLOGY, XLOG1PY, XDIVY, HEAVISIDE, FMAX, FMIN };

static km_value *float_pair(km_fn *f)
{
    static float (*const functions[])(float, float) = {
        atan2f,    hypotf,   log_add_exp, log_add_exp2, x_log_y,
        x_log1p_y, x_over_y, heaviside,   fmaxf,        fminf};
    km_value *a = NULL, *b = NULL;
    km_fn_operands(f, 0, 1, &a, &b);
    if (f->variant >= FMAX && a->dtype != KM_FLOAT32)
        return km_binary(f->p, f->variant == FMAX ? KM_MAXIMUM : KM_MINIMUM, a, b);
    return km_apply_pair(f->p, functions[f->variant], km_cast(f->p, a, KM_FLOAT32),
                         km_cast(f->p, b, KM_FLOAT32));
}

static km_value *squared_difference(km_fn *f)
{
    km_value *difference = binary(f);
    return km_multiply(f->p, difference, difference);
}

static km_value *is_close(km_fn *f)
{
    km_program *p = f->p;
    km_value *a = km_fn_floats(f, 0), *b = km_fn_floats(f, 1);
    km_value *allowed =
        km_affine(p, km_unary(p, KM_ABS, b), (float)km_fn_number(f, 2), (float)km_fn_number(f, 3));
    return km_binary(p, KM_LESS_EQUAL, km_unary(p, KM_ABS, km_subtract(p, a, b)), allowed);
}

static km_value *is_in(km_fn *f)
{
    km_value *x = NULL, *set = NULL;
    km_fn_operands(f, 0, 1, &x, &set);
    km_value *matches =
        km_binary(f->p, KM_EQUAL, km_expand_dims(f->p, x, -1), km_flattened(f->p, set));
    km_value *found = km_reduce(f->p, KM_MAX, matches, 1U << km_rank(x), false);
    return km_fn_flag(f, 2) ? km_not(f->p, found) : found;
}

/* ---- Several operands ---- */

static km_value *add_all(km_fn *f)
{
    int count = 0;
    km_value **terms = km_fn_tensors(f, 0, &count), *sum = terms[0];
    for (int i = 1; i < count; i++) sum = km_add(f->p, sum, terms[i]);
    return sum;
}

static km_value *add_bias(km_fn *f)
{
    km_value *x = NULL, *bias = NULL;
    km_fn_operands(f, 0, 1, &x, &bias);
    if (km_fn_is_channels_first(f, 2)) {
        km_fn_need_rank(f, bias, 1, 1);
        bias = km_along_axis(f->p, bias, km_axis(1, km_rank(x)), km_rank(x));
    }
    return km_add(f->p, x, bias);
}

static km_value *clip(km_fn *f)
{
    km_value *x = km_fn_numeric(f, 0);
    if (x->dtype == KM_BOOL) x = km_cast(f->p, x, KM_INT32);
    const km_arg *low = &f->slots[1], *high = &f->slots[2];
    if (x->dtype == KM_FLOAT32 && km_is_number(low) && km_is_number(high))
        return km_clamp(f->p, x, (float)low->number, (float)fmax(low->number, high->number));
    if (km_fn_given(f, 2)) x = km_binary(f->p, KM_MINIMUM, x, km_fn_operand(f, 2, x));
    return km_fn_given(f, 1) ? km_binary(f->p, KM_MAXIMUM, x, km_fn_operand(f, 1, x)) : x;
}

enum { BROADCASTS, SELECTS_ROWS };

static km_value *where(km_fn *f)
{
    km_value *condition = km_cast(f->p, km_fn_numeric(f, 0), KM_BOOL), *yes = NULL, *no = NULL;
    if (!km_fn_given(f, 1) && !km_fn_given(f, 2)) {
        km_value *positions = km_positions_where(f->p, condition);
        if (f->library != KM_KERAS_OPS) return km_cast(f->p, positions, KM_INT64);
        km_arg by_axis = km_tensor_arg(km_move_axis(f->p, positions, 0, 1));
        f->result = km_call_path(f->call, "ops.unstack", &by_axis, 1);
        return NULL;
    }
    km_fn_operands(f, 1, 2, &yes, &no);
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
    km_value **conditions = km_fn_tensors(f, 0, &conditions_count);
    km_value **choices = km_fn_tensors(f, 1, &count), *x = km_fn_operand(f, 2, choices[0]);
    if (count != conditions_count) km_fn_refuse(f, 1, "one choice for each condition");
    while (count--) x = km_select(f->p, conditions[count], choices[count], x);
    return x;
}

#define PAIR "x|x1 y|x2"

const km_function km_arithmetic_functions[] = {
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
    {"tf.__operators__.eq", "self other", compare_to_anything, KM_EQUAL},
    {"tf.__operators__.ne", "self other", compare_to_anything, KM_NOT_EQUAL},
    {"ops.less tf.less K.less raw.Less", PAIR, binary, KM_LESS},
    {"ops.less_equal tf.less_equal K.less_equal raw.LessEqual", PAIR, binary, KM_LESS_EQUAL},
    {"ops.greater tf.greater K.greater raw.Greater", PAIR, binary, KM_GREATER},
    {"ops.greater_equal tf.greater_equal K.greater_equal raw.GreaterEqual", PAIR, binary,
     KM_GREATER_EQUAL},
    {"ops.logical_and tf.logical_and raw.LogicalAnd", PAIR, binary, KM_AND},
    {"ops.logical_or tf.logical_or raw.LogicalOr", PAIR, binary, KM_OR},
    {"ops.logical_xor tf.logical_xor", PAIR, logical_xor},
    {"ops.logical_not tf.logical_not raw.LogicalNot", "x", logical_not},
    {"ops.bitwise_and tf.bitwise.bitwise_and raw.BitwiseAnd", PAIR, bitwise, BIT_AND},
    {"ops.bitwise_or tf.bitwise.bitwise_or raw.BitwiseOr", PAIR, bitwise, BIT_OR},
    {"ops.bitwise_xor tf.bitwise.bitwise_xor raw.BitwiseXor", PAIR, bitwise, BIT_XOR},
    {"ops.left_shift ops.bitwise_left_shift tf.bitwise.left_shift raw.LeftShift", PAIR, bitwise,
     SHIFT_LEFT},
    {"ops.right_shift ops.bitwise_right_shift tf.bitwise.right_shift raw.RightShift", PAIR, bitwise,
     SHIFT_RIGHT},
    {"ops.bitwise_invert ops.bitwise_not tf.bitwise.invert raw.Invert", "x", invert},
    {"ops.power tf.pow raw.Pow", PAIR, power},
    {"K.pow", "x a", power},
    {"tf.truncatediv raw.TruncateDiv", PAIR, old_divide, ALWAYS_TRUNCATES},
    {"raw.Div", PAIR, old_divide, TRUNCATES_INTEGERS},
    {"v1.div", PAIR, old_divide, FLOORS_INTEGERS},
    {"ops.fmod tf.truncatemod raw.TruncateMod raw.Mod", PAIR, truncating_modulo},
    {"ops.divide_no_nan tf.divide_no_nan v1.div_no_nan raw.DivNoNan", PAIR, unless_zero, KM_DIVIDE},
    {"tf.multiply_no_nan raw.MulNoNan", PAIR, unless_zero, KM_MULTIPLY},
    {"ops.arctan2", PAIR, float_pair, ARCTAN2},
    {"tf.atan2 raw.Atan2", "y x", float_pair, ARCTAN2},
    {"ops.hypot", PAIR, float_pair, HYPOT},
    {"ops.logaddexp", PAIR, float_pair, LOGADDEXP},
    {"ops.logaddexp2", PAIR, float_pair, LOGADDEXP2},
    {"tf.xlogy raw.Xlogy", PAIR, float_pair, XLOGY},
    {"tf.xlog1py raw.Xlog1py", PAIR, float_pair, XLOG1PY},
    {"tf.xdivy raw.Xdivy", PAIR, float_pair, XDIVY},
    {"ops.heaviside", PAIR, float_pair, HEAVISIDE},
    {"ops.fmax", PAIR, float_pair, FMAX},
    {"ops.fmin", PAIR, float_pair, FMIN},
    {"tf.squared_difference raw.SquaredDifference", PAIR, squared_difference, KM_SUBTRACT},
    {"ops.isclose", "x1 x2 rtol=1e-5 atol=1e-8 !equal_nan", is_close},
    {"ops.isin", "x1 x2 ~assume_unique invert", is_in},
    {"tf.add_n raw.AddN", "inputs", add_all},
    {"tf.bias_add K.bias_add raw.BiasAdd", "value|x bias data_format", add_bias},
    {"ops.clip K.clip", "x x_min|min_value x_max|max_value", clip},
    {"tf.clip_by_value raw.ClipByValue", "t clip_value_min clip_value_max", clip},
    {"ops.where tf.where v1.where_v2", "condition " PAIR, where, BROADCASTS},
    {"ops.nonzero", "x", where},
    {"raw.SelectV2", "condition t e", where, BROADCASTS},
    {"v1.where raw.Select raw.Where", "condition x y", where, SELECTS_ROWS},
    {"K.switch", "condition then_expression else_expression", where, SELECTS_ROWS},
    {"ops.select", "condlist choicelist default=0", select_first},
    {0}};
