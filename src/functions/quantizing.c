/* Rounding floats to the levels of a quantized type, as quantization-aware training does. */
#include "functions/function.h"

#include <float.h>
#include <math.h>

static km_value *round_half_up(km_program *p, km_value *x)
{
    return km_unary(p, KM_FLOOR, km_affine(p, x, 1, 0.5F));
}

/* The range is first moved so that zero is one of its levels. */
static km_value *fake_quantize(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, KM_FIRST), *low = km_fn_floats(f, "min"),
             *high = km_fn_floats(f, "max");
    int bits = km_fn_count(f, "num_bits");
    if (bits < 2 || bits > 16) km_fn_refuse(f, "num_bits", "2 to 16");
    float first = km_fn_flag(f, "narrow_range"), last = (float)((1 << bits) - 1);
    km_value *span = km_subtract(p, high, low), *levels = km_scalar(p, last - first);
    km_value *step = km_divide(p, span, levels), *inverse = km_divide(p, levels, span);
    km_value *zero = km_affine(p, km_divide(p, low, step), -1, first);
    zero = round_half_up(p, km_clamp(p, zero, first, last));
    km_value *lowest = km_multiply(p, km_affine(p, zero, -1, first), step);
    km_value *highest = km_multiply(p, km_affine(p, zero, -1, last), step);

    x = km_binary(p, KM_MAXIMUM, km_binary(p, KM_MINIMUM, x, highest), lowest);
    x = km_multiply(p, km_subtract(p, x, lowest), inverse);
    x = km_multiply(p, round_half_up(p, km_subtract(p, x, km_affine(p, zero, 1, -first))), step);
    return km_or_zero(p, km_binary(p, KM_OR, low, high), x);
}

/* An end of the range: as given, or else that of the input. */
static km_value *range_end(km_fn *f, km_value *x, const char *name, km_reduction kind)
{
    int axis = km_fn_given(f, "axis") ? km_fn_integer(f, "axis") : -1;
    if (axis != -1) axis = km_axis(axis, km_rank(x));
    if (!km_fn_flag(f, "range_given"))
        return km_reduce(f->p, kind, x, km_all_axes(x) & ~(axis < 0 ? 0 : 1U << axis), true);
    if (axis < 0) return km_fn_scalar(f, name, KM_FLOAT32);
    return km_along_axis(f->p, km_fn_floats(f, name), axis, km_rank(x));
}

/* Zero stays where it is, and the end of the range that needs the coarser step sets it. */
static km_value *quantize_and_dequantize(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, KM_FIRST);
    km_value *ends[] = {range_end(f, x, "input_min", KM_MIN), range_end(f, x, "input_max", KM_MAX)};
    bool is_signed = km_fn_flag(f, "signed_input");
    int bits = km_fn_integer(f, "num_bits");
    if (!f->has_guessed && (bits < 1 || bits > 61)) km_fn_refuse(f, "num_bits", "1 to 61");
    double count = ldexp(1, bits - is_signed);
    float levels[] = {is_signed ? (float)(km_fn_flag(f, "narrow_range") - count) : 0,
                      (float)(count - 1)};
    km_value *scales[2], *steps[2];
    for (int i = 0; i < 2; i++) {
        km_value *level = km_scalar(p, levels[i]);
        km_value *is_usable = km_with_number(p, KM_GREATER, km_multiply(p, level, ends[i]), 0);
        scales[i] = km_select(p, is_usable, km_divide(p, level, ends[i]), km_scalar(p, FLT_MAX));
        steps[i] = km_divide(p, ends[i], level);
    }
    km_value *follows_low = km_binary(p, KM_LESS, scales[0], scales[1]);
    km_value *step = km_select(p, follows_low, steps[0], steps[1]);
    if (km_fn_flag(f, "range_given")) {
        km_value *low = km_select(p, follows_low, ends[0], km_affine(p, step, levels[0], 0));
        km_value *high = km_select(p, follows_low, km_affine(p, step, levels[1], 0), ends[1]);
        x = km_binary(p, KM_MAXIMUM, km_binary(p, KM_MINIMUM, x, high), low);
    }
    x = km_multiply(p, x, km_select(p, follows_low, scales[0], scales[1]));
    bool is_even = km_equal(km_fn_choice(f, "round_mode", "half_to_even half_up"), "half_to_even");
    return km_multiply(p, is_even ? km_unary(p, KM_ROUND, x) : round_half_up(p, x), step);
}

#define RANGE "input input_min input_max "

static const km_function FUNCTIONS[] = {
    {"tf.quantization.fake_quant_with_min_max_args tf.quantization.fake_quant_with_min_max_vars "
     "tf.quantization.fake_quant_with_min_max_vars_per_channel raw.FakeQuantWithMinMaxArgs "
     "raw.FakeQuantWithMinMaxVars raw.FakeQuantWithMinMaxVarsPerChannel",
     "inputs min=-6 max=6 num_bits=8 narrow_range", fake_quantize},
    {"tf.quantization.quantize_and_dequantize_v2 raw.QuantizeAndDequantizeV2 "
     "raw.QuantizeAndDequantizeV4",
     RANGE
     "signed_input=true num_bits=8 range_given round_mode=half_to_even ~name narrow_range axis",
     quantize_and_dequantize},
    {"raw.QuantizeAndDequantizeV3",
     RANGE "num_bits signed_input=true range_given=true #round_mode=half_to_even narrow_range axis",
     quantize_and_dequantize},
    {0},
};
const km_feature km_quantizing_functions = {km_functions_role, FUNCTIONS};
