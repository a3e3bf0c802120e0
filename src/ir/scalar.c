#include "ir/scalar.h"

#include "base/error.h"

bool km_compare(km_scalar_op op, int order)
{
    switch (op) {
    case KM_EQUAL: return order == 0;
    case KM_NOT_EQUAL: return order != 0;
    case KM_LESS: return order < 0;
    case KM_LESS_EQUAL: return order <= 0;
    case KM_GREATER: return order > 0;
    default: return order >= 0;
    }
}

static uint64_t power(uint64_t base, int64_t exponent)
{
    if (exponent < 0)
        km_fail(KM_BAD_INPUT, "an integer cannot be raised to the power %l.", exponent);
    uint64_t result = 1;
    for (; exponent; exponent /= 2, base *= base)
        if (exponent % 2) result *= base;
    return result;
}

static int64_t divide(km_scalar_op op, int64_t a, int64_t b)
{
    if (!b) km_fail(KM_BAD_INPUT, "an integer is divided by zero.");
    /* C leaves the lowest integer over -1 undefined. */
    int64_t quotient = b == -1 ? (int64_t)(0 - (uint64_t)a) : a / b;
    int64_t remainder = b == -1 ? 0 : a % b;
    bool floors = (op == KM_FLOOR_DIVIDE || op == KM_MODULO) && remainder && (a < 0) != (b < 0);
    if (op == KM_FLOOR_DIVIDE || op == KM_QUOTIENT) return quotient - floors;
    return floors ? remainder + b : remainder;
}

/* TensorFlow clamps a shift to the width of its dtype. */
static int shift_of(km_dtype dtype, int64_t shift)
{
    int most = 8 * km_dtype_size(dtype) - 1;
    return shift < 0 ? 0 : shift > most ? most : (int)shift;
}

int64_t km_combine_integers(km_scalar_op op, km_dtype dtype, int64_t a, int64_t b)
{
    switch (op) {
    case KM_ADD: return (int64_t)((uint64_t)a + b);
    case KM_SUBTRACT: return (int64_t)((uint64_t)a - b);
    case KM_MULTIPLY: return (int64_t)((uint64_t)a * b);
    case KM_MAXIMUM: return a > b ? a : b;
    case KM_MINIMUM: return a < b ? a : b;
    case KM_AND:
    case KM_BIT_AND: return a & b;
    case KM_OR:
    case KM_BIT_OR: return a | b;
    case KM_BIT_XOR: return a ^ b;
    case KM_SHIFT_LEFT: return (int64_t)((uint64_t)a << shift_of(dtype, b));
    case KM_SHIFT_RIGHT: return a >> shift_of(dtype, b);
    case KM_POWER: return (int64_t)power((uint64_t)a, b);
    default: return km_gives_bools(op) ? km_compare(op, (a > b) - (a < b)) : divide(op, a, b);
    }
}
