/* Arithmetic, comparisons and logic on two broadcast tensors. */
#include "cpu/internal.h"
#include "cpu/walk.h"

#include <string.h>

km_shape km_broadcast_shapes(const km_shape *a, const km_shape *b)
{
    km_shape shape = {km_max(a->rank, b->rank)};
    for (int back = 1; back <= shape.rank; back++) {
        int first = back <= a->rank ? a->dims[a->rank - back] : 1;
        int second = back <= b->rank ? b->dims[b->rank - back] : 1;
        if (first != 1 && second != 1 && !km_sizes_agree(first, second))
            km_fail(KM_BAD_CONFIG, "the shapes %S and %S cannot be broadcast together.", a, b);
        shape.dims[shape.rank - back] = first == 1    ? second
                                        : second == 1 ? first
                                                      : km_max(first, second);
    }
    return shape;
}

/* `order` is negative, zero or positive; `unordered` is for NaN. */
static bool compared(km_binary_kind kind, int order, bool unordered)
{
    static const char ACCEPTS[] = {2, 5, 1, 3, 4, 6}; /* bits: less, equal, greater */
    if (unordered) return kind == KM_NOT_EQUAL;
    return ACCEPTS[kind - KM_EQUAL] >> (order + 1) & 1;
}

static int64_t of_integers(km_binary_kind kind, int64_t a, int64_t b)
{
    switch (kind) {
    case KM_ADD: return (int64_t)((uint64_t)a + b);
    case KM_SUBTRACT: return (int64_t)((uint64_t)a - b);
    case KM_MULTIPLY: return (int64_t)((uint64_t)a * b);
    case KM_MAXIMUM: return a > b ? a : b;
    case KM_MINIMUM: return a < b ? a : b;
    case KM_FLOOR_DIVIDE:
        if (b == -1) return (int64_t)(0 - (uint64_t)a);
        return a / b - (a % b && (a < 0) != (b < 0));
    case KM_MODULO:
        if (b == -1) return 0;
        return a % b + (a % b && (a < 0) != (b < 0) ? b : 0);
    case KM_AND: return a && b;
    case KM_OR: return a || b;
    default: return compared(kind, (a > b) - (a < b), false);
    }
}

static float remainder_of(float a, float b)
{
    float rest = __builtin_fmodf(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static void combine_one(km_binary_kind kind, const km_step *step, void *out, const void *first,
                        const void *second)
{
    km_dtype dtype = step->inputs[0]->dtype;
    int64_t result;
    if (dtype == KM_FLOAT32) {
        float a = *(const float *)first;
        float b = *(const float *)second;
        if (kind < KM_EQUAL) {
            *(float *)out = kind == KM_MODULO ? remainder_of(a, b) : __builtin_floorf(a / b);
            return;
        }
        result = compared(kind, (a > b) - (a < b), a != a || b != b);
    } else if (dtype == KM_STRING) {
        const km_string *a = *(const km_string *const *)first;
        const km_string *b = *(const km_string *const *)second;
        result = compared(
            kind, a->length != b->length || memcmp(a->bytes, b->bytes, a->length) != 0, false);
    } else {
        result =
            of_integers(kind, km_load_integer(dtype, first, 0), km_load_integer(dtype, second, 0));
    }
    km_store_integer(step->outputs[0]->dtype, out, 0, result);
}

static void combine_block(const km_block *block, const km_step *step)
{
    km_binary_kind kind = *(km_binary_kind *)step->options;
    if (step->inputs[0]->dtype == KM_FLOAT32 && kind <= KM_MINIMUM) {
        km_combine_floats(block, (km_float_operation)kind);
        return;
    }
    for (int row = 0; row < block->rows; row++)
        for (int column = 0; column < block->columns; column++)
            combine_one(kind, step, km_block_at(block, 0, row, column),
                        km_block_at(block, 1, row, column), km_block_at(block, 2, row, column));
}

static bool divides_integers(km_binary_kind kind, const km_value *divisor)
{
    return (kind == KM_FLOOR_DIVIDE || kind == KM_MODULO) && divisor->dtype != KM_FLOAT32;
}

static void run_binary(km_step *step)
{
    const km_value *divisor = step->inputs[1];
    if (divides_integers(*(km_binary_kind *)step->options, divisor))
        for (int i = km_count(divisor); i--;)
            if (!km_load_integer(divisor->dtype, divisor->data, i))
                km_fail(KM_BAD_INPUT, "an integer is divided by zero.");
    km_run_broadcast(step, combine_block);
}

const km_op km_binary_op = {"binary", run_binary, km_prepare_broadcast, KM_OP_IN_PLACE};

/* Shape arithmetic keeps the sizes that are known. */
static void combine_partial(km_binary_kind kind, const km_value *a, const km_value *b,
                            km_value *out)
{
    if (!a->data || !b->data || km_rank(out) > 1) return;
    for (int i = 0; i < km_count(out); i++) {
        int64_t first = km_known_integer(a, km_count(a) > 1 ? i : 0);
        int64_t second = km_known_integer(b, km_count(b) > 1 ? i : 0);
        if (first == KM_UNKNOWN_ELEMENT || second == KM_UNKNOWN_ELEMENT) continue;
        if (second || !divides_integers(kind, b))
            km_store_integer(out->dtype, out->data, i, of_integers(kind, first, second));
    }
}

km_value *km_binary(km_program *p, km_binary_kind kind, km_value *a, km_value *b)
{
    km_dtype dtype = km_wider(a->dtype, b->dtype);
    if (dtype > KM_STRING || (dtype == KM_STRING && kind != KM_EQUAL && kind != KM_NOT_EQUAL))
        km_fail(KM_UNSUPPORTED, "cannot do arithmetic on %T.", dtype);
    if (kind == KM_DIVIDE) dtype = KM_FLOAT32;
    if (kind >= KM_AND) dtype = KM_BOOL;
    km_shape shape = km_broadcast_shapes(&a->shape, &b->shape);
    km_value *inputs[] = {km_cast(p, a, dtype), km_cast(p, b, dtype)};
    km_value *result = km_emit(p, &km_binary_op, inputs, 2, KM_OPTIONS(kind),
                               kind >= KM_EQUAL ? KM_BOOL : dtype, shape);
    if (result->is_partial) combine_partial(kind, inputs[0], inputs[1], result);
    return km_keeping_rows(result, true);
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

km_value *km_not(km_program *p, km_value *x)
{
    return km_binary(p, KM_EQUAL, x, km_typed_scalar(p, x->dtype, 0));
}
