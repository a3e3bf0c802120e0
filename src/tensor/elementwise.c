/* Arithmetic, comparisons and conversions, element by element. */
#include "tensor/tensor.h"

#include <math.h>

km_dtype km_promote(km_dtype first, km_dtype second)
{
    if (first == second || second == KM_BOOL || !km_is_real(first)) return first;
    if (first == KM_BOOL || !km_is_real(second)) return second;
    if (first == KM_FLOAT32 || second == KM_FLOAT32) return KM_FLOAT32;
    km_dtype wide = km_dtype_size(first) >= km_dtype_size(second) ? first : second;
    km_dtype narrow = wide == first ? second : first;
    int size = km_dtype_size(wide);
    if (size > km_dtype_size(narrow) && (!km_is_unsigned(wide) || km_is_unsigned(narrow)))
        return wide;
    return size == 1 ? KM_INT16 : size == 2 ? KM_INT32 : KM_INT64;
}

km_value *km_activate(km_program *p, km_value *x, km_activation activation)
{
    x = km_cast(p, x, KM_FLOAT32);
    km_term term = {
        .op = activation.kind, .a = activation.a, .b = activation.b, .dtype = KM_FLOAT32};
    return term.op == KM_IDENTITY ? x : km_elementwise(p, term, &x, 1);
}

km_value *km_unary(km_program *p, km_scalar_op op, km_value *x)
{
    return km_activate(p, x, (km_activation){op});
}

km_value *km_clamp(km_program *p, km_value *x, float low, float high)
{
    return km_activate(p, x, (km_activation){KM_CLAMP, low, high});
}

km_value *km_affine(km_program *p, km_value *x, float scale, float offset)
{
    x = km_cast(p, x, KM_FLOAT32);
    if (scale != 1) x = km_with_number(p, KM_MULTIPLY, x, scale);
    return offset != 0 ? km_with_number(p, KM_ADD, x, offset) : x;
}

km_value *km_binary(km_program *p, km_scalar_op op, km_value *a, km_value *b)
{
    km_dtype dtype = km_promote(a->dtype, b->dtype);
    bool compares_strings = dtype == KM_STRING && (op == KM_EQUAL || op == KM_NOT_EQUAL);
    if (!km_is_real(dtype) && !compares_strings)
        km_fail(KM_UNSUPPORTED, "cannot do arithmetic on %T.", dtype);
    if (op >= KM_BIT_AND && op <= KM_SHIFT_RIGHT && dtype == KM_FLOAT32)
        km_fail(KM_BAD_CONFIG, "needs integers, but was given %T", dtype);
    if (op == KM_DIVIDE || op >= KM_ATAN2) dtype = KM_FLOAT32;
    if (op == KM_AND || op == KM_OR) dtype = KM_BOOL;
    km_value *operands[] = {km_cast(p, a, dtype), km_cast(p, b, dtype)};
    km_term term = {.op = op, .dtype = km_gives_bools(op) ? KM_BOOL : dtype};
    return km_elementwise(p, term, operands, 2);
}

km_value *km_add(km_program *p, km_value *a, km_value *b) { return km_binary(p, KM_ADD, a, b); }

km_value *km_subtract(km_program *p, km_value *a, km_value *b)
{
    return km_binary(p, KM_SUBTRACT, a, b);
}

km_value *km_multiply(km_program *p, km_value *a, km_value *b)
{
    return km_binary(p, KM_MULTIPLY, a, b);
}

km_value *km_divide(km_program *p, km_value *a, km_value *b)
{
    return km_binary(p, KM_DIVIDE, a, b);
}

km_value *km_with_number(km_program *p, km_scalar_op op, km_value *x, double number)
{
    return km_binary(p, op, x, km_typed_scalar(p, x->dtype, number));
}

km_value *km_select(km_program *p, km_value *condition, km_value *yes, km_value *no)
{
    km_dtype dtype = km_promote(yes->dtype, no->dtype);
    km_value *operands[] = {km_cast(p, condition, KM_BOOL), km_cast(p, yes, dtype),
                            km_cast(p, no, dtype)};
    return km_elementwise(p, (km_term){.op = KM_SELECT, .dtype = dtype}, operands, 3);
}

km_value *km_or_zero(km_program *p, km_value *condition, km_value *x)
{
    return km_select(p, condition, x, km_typed_scalar(p, x->dtype, 0));
}

km_value *km_not(km_program *p, km_value *x) { return km_with_number(p, KM_EQUAL, x, 0); }

km_value *km_raise(km_program *p, km_value *x, double exponent)
{
    x = km_cast(p, x, KM_FLOAT32);
    if (exponent == 1) return x;
    if (exponent == 2) return km_multiply(p, x, x);
    if (exponent == 3) return km_multiply(p, km_multiply(p, x, x), x);
    if (exponent == 0.5) return km_unary(p, KM_SQRT, x);
    return km_with_number(p, KM_POWER, x, exponent);
}

double km_highest(km_dtype integers)
{
    int bits = 8 * km_dtype_size(integers) - !km_is_unsigned(integers);
    return integers == KM_BOOL ? 1 : (double)((1ULL << bits) - 1);
}

static double lowest(km_dtype integers)
{
    return integers == KM_BOOL || km_is_unsigned(integers) ? 0 : -km_highest(integers) - 1;
}

km_value *km_saturate(km_program *p, km_value *x, km_dtype dtype)
{
    if (dtype == KM_FLOAT32 || dtype == x->dtype || !km_is_real(dtype)) return km_cast(p, x, dtype);
    double low = lowest(dtype), high = km_highest(dtype);
    if (x->dtype == KM_FLOAT32) {
        /* The largest of a wide type is not a float, and would round up out of its range. */
        float ceiling = km_dtype_size(dtype) > 2 ? (float)high * (1 - 0x1p-24F) : (float)high;
        return km_cast(p, km_clamp(p, x, (float)low, ceiling), dtype);
    }
    if (low > lowest(x->dtype)) x = km_with_number(p, KM_MAXIMUM, x, low);
    if (high < km_highest(x->dtype)) x = km_with_number(p, KM_MINIMUM, x, high);
    return km_cast(p, x, dtype);
}

km_value *km_narrow(km_program *p, km_value *x, km_narrow_float type)
{
    static const km_activation ROUNDINGS[] = {
        [KM_FLOAT16] = {KM_NARROW, 10, -14},
        [KM_BFLOAT16] = {KM_NARROW, 7, -126},
        [KM_FLOAT8] = {KM_NARROW, 3, -6}, /* E4M3 */
    };
    return km_activate(p, x, ROUNDINGS[type]);
}
