/* Printing scalar ops: as terms of expressions, as activations and in epilogues. */
#include "gpu/dispatch.h"

#include <math.h>

/*
 * An op on floats and on integers, in terms of kernels/. $0 to $2 are its operands, $a and $b its
 * parameters, and $w the width of its dtype. An op that has no text makes a host step.
 */
static const struct {
    const char *floats, *integers;
} OPS[KM_SCALAR_OP_COUNT] = {
    [KM_IDENTITY] = {"$0"},
    [KM_CLAMP] = {"at_most(at_least($0, $a), $b)"},
    [KM_LEAKY_RELU] = {"select($0, $0 * $a, $0 < 0)"},
    [KM_ELU] = {"$b * select($0, $a * expm1($0), $0 < 0)"},
    [KM_HARD_SIGMOID] = {"hard_sigmoid($0, $a)"},
    [KM_HARD_SWISH] = {"$0 * hard_sigmoid($0, 1.0 / 6)"},
    [KM_SIGMOID] = {"sigmoid($0)"},
    [KM_SWISH] = {"$0 * sigmoid($0)"},
    [KM_TANH] = {"hyperbolic_tangent($0)"},
    [KM_GELU] = {"$0 * normal_tail(-$0)"},
    [KM_GELU_TANH] = {"gelu_tanh($0)"},
    [KM_SOFTPLUS] = {"at_least($0, 0) + log1p(exponential(-abs($0)))"},
    [KM_SOFTSIGN] = {"$0 / (1 + abs($0))"},
    [KM_EXP] = {"exponential($0)"},
    [KM_LOG] = {"logarithm($0)"},
    [KM_ABS] = {"abs($0)"},
    [KM_SQRT] = {"sqrt($0)"},
    [KM_RSQRT] = {"1 / sqrt($0)"},
    [KM_FLOOR] = {"floor($0)"},
    [KM_CEIL] = {"ceil($0)"},
    [KM_ROUND] = {"round($0)"},
    [KM_ADD] = {"$0 + $1", "$0 + $1"},
    [KM_SUBTRACT] = {"$0 - $1", "$0 - $1"},
    [KM_MULTIPLY] = {"$0 * $1", "$0 * $1"},
    [KM_DIVIDE] = {"divide($0, $1)"},
    [KM_MAXIMUM] = {"larger($0, $1)", "max($0, $1)"},
    [KM_MINIMUM] = {"smaller($0, $1)", "min($0, $1)"},
    [KM_EQUAL] = {"i32(!differ($0, $1))", "i32($0 == $1)"},
    [KM_NOT_EQUAL] = {"i32(differ($0, $1))", "i32($0 != $1)"},
    [KM_LESS] = {"i32($0 < $1)", "i32($0 < $1)"},
    [KM_LESS_EQUAL] = {"i32($0 <= $1)", "i32($0 <= $1)"},
    [KM_GREATER] = {"i32($0 > $1)", "i32($0 > $1)"},
    [KM_GREATER_EQUAL] = {"i32($0 >= $1)", "i32($0 >= $1)"},
    [KM_AND] = {NULL, "$0 & $1"},
    [KM_OR] = {NULL, "$0 | $1"},
    [KM_CAST] = {"truncated($0)", "$0"},
    [KM_SELECT] = {NULL, "select($2, $1, $0 != 0)"},
    [KM_BIT_AND] = {NULL, "$0 & $1"},
    [KM_BIT_OR] = {NULL, "$0 | $1"},
    [KM_BIT_XOR] = {NULL, "$0 ^ $1"},
    [KM_SHIFT_LEFT] = {NULL, "$0 << u32(clamp($1, 0, $w - 1))"},
    [KM_SHIFT_RIGHT] = {NULL, "$0 >> u32(clamp($1, 0, $w - 1))"},
    [KM_FLOOR_DIVIDE] = {"floor(divide($0, $1))", "floor_divide_integers($0, $1)"},
    [KM_MODULO] = {"modulo($0, $1)", "$0 - $1 * floor_divide_integers($0, $1)"},
    [KM_QUOTIENT] = {"trunc(divide($0, $1))", "divide_integers($0, $1)"},
    [KM_REMAINDER] = {"remainder($0, $1)", "$0 - $1 * divide_integers($0, $1)"},
    [KM_POWER] = {"power($0, $1)", "integer_power($0, $1)"},
    [KM_ATAN2] = {"angle($0, $1)"},
    [KM_HYPOT] = {"hypot($0, $1)"},
    [KM_SIN] = {"sine_and_cosine($0).x"},
    [KM_COS] = {"sine_and_cosine($0).y"},
    [KM_TAN] = {"tangent($0)"},
    [KM_SINH] = {"hyperbolic_sine($0)"},
    [KM_COSH] = {"hyperbolic_cosine($0)"},
    [KM_ASIN] = {"angle($0, sqrt((1 - $0) * (1 + $0)))"},
    [KM_ACOS] = {"angle(sqrt((1 - $0) * (1 + $0)), $0)"},
    [KM_ATAN] = {"angle($0, 1)"},
    [KM_ASINH] = {"area_sine($0)"},
    [KM_ACOSH] = {"area_cosine($0)"},
    [KM_ATANH] = {"(log1p($0) - log1p(-$0)) / 2"},
    [KM_EXPM1] = {"expm1($0)"},
    [KM_EXP2] = {"power(2, $0)"},
    [KM_LOG1P] = {"log1p($0)"},
    [KM_LOG2] = {"binary_logarithm($0)"},
    [KM_LOG10] = {"logarithm($0) * 0.434294482"},
    [KM_CBRT] = {"with_sign(power(abs($0), 1.0 / 3), $0)"},
    [KM_ERF] = {"erf($0)"},
    [KM_ERFC] = {"2 * normal_tail($0 * 1.41421356)"},
    [KM_TRUNC] = {"trunc($0)"},
    [KM_SIGN] = {"select(sign($0), $0, is_nan($0))"},
    [KM_SIGN_BIT] = {"f32(bitcast<u32>($0) >> 31)"},
    [KM_NARROW] = {"narrowed($0, i32($a), i32($b))"},
};

/* `from` is the dtype of its first operand. */
static const char *text_of(const km_term *term, km_dtype from)
{
    if (term->dtype == KM_INT64 || term->dtype == KM_UINT32) return NULL;
    if (term->op == KM_CAST && term->dtype == KM_FLOAT32) return "f32($0)";
    if (term->op == KM_CAST && term->dtype == KM_BOOL && from == KM_FLOAT32)
        return "i32(differ($0, 0))";
    /* WGSL does not promise what a comparison with an infinity gives. */
    if (term->op == KM_CLAMP && term->b == INFINITY) return "at_least($0, $a)";
    return from == KM_FLOAT32 ? OPS[term->op].floats : OPS[term->op].integers;
}

bool km_gpu_has_term(const km_term *term, km_dtype from) { return text_of(term, from); }

void km_gpu_print_term(km_gpu_dispatch *d, const km_term *term, km_dtype from)
{
    for (const char *at = text_of(term, from); *at; at++)
        if (*at != '$')
            km_gpu_print(d, "%c", *at);
        else if (*++at == 'w')
            km_gpu_print(d, "%d", 8 * km_dtype_size(from));
        else if (*at == 'a' || *at == 'b')
            km_gpu_print(d, "%s", km_gpu_float(d, *at == 'a' ? term->a : term->b));
        else
            km_gpu_print(d, "v%d", term->operands[*at - '0']);
}

void km_gpu_activation(km_gpu_dispatch *d, const char *name, km_activation activation)
{
    km_gpu_print(d, "fn %s(v0: f32) -> f32 { return ", name);
    km_gpu_print_term(d, &(km_term){activation.kind, activation.a, activation.b}, KM_FLOAT32);
    km_gpu_print(d, "; }\n");
}

void km_gpu_epilogue(km_gpu_dispatch *d, const km_step *step, int run)
{
    for (int slot = KM_SCALE; slot <= KM_BIAS; slot++) {
        km_value *vector = step->inputs[slot];
        int length = vector ? km_count(vector) : 1;
        km_gpu_map repeating = {KM_SHAPE(step->columns / length, length), {0, 1}};
        km_gpu_read_mapped(d, slot == KM_SCALE ? "scale" : "bias", vector, run, repeating);
    }
    km_gpu_read(d, "residual", step->inputs[KM_RESIDUAL], run);
    km_gpu_write(d, "out", step->outputs[0], run);
    km_gpu_activation(d, "activate", step->activation);
}
