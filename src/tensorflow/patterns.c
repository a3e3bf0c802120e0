/* Recognising what tracing took apart, so that it reaches the fused kernels. */
#include "tensorflow/match.h"

#include <string.h>

static km_word_pairs RULES = {
    {"Ramp", "(Relu6 (Add x 3))"},
    {"HardSigmoid", "(RealDiv Ramp 6)"},
    {"HardSigmoid", "(Mul Ramp 0.16666667)"},

    {"Cube", "(Pow x 3)"},
    {"Cube", "(Mul x (Square x))"},
    {"Cube", "(Mul x (Mul x x))"},
    {"NearBell", "(Add 1 (Tanh (Mul 0.79788456 (Add x (Mul 0.044715 Cube)))))"},
    {"Bell", "(Erfc (Mul (Neg x) 0.70710678))"},
    {"Bell", "(Add 1 (Erf (RealDiv x 1.41421356)))"},
    {"Bell", "(Add 1 (Erf (Mul x 0.70710678)))"},

    {"Mean", "mean:(Mean x axes)"},
    {"Variance", "variance:(Mean (SquaredDifference x Mean) same_axes)"},
    {"Variance", "variance:(Mean (Square (Sub x Mean)) same_axes)"},
    {"Inverse", "(Rsqrt (Add Variance epsilon))"},
    {"Factor", "(Mul Inverse gamma)"},
    {"Factor", "Inverse"},
    {"Offset", "(Sub beta (Mul mean factor))"},
    {"Offset", "(Add (Mul (Neg mean) factor) beta)"},
    {"Offset", "(Mul (Neg mean) factor)"},

    {"Blocks", "blocks:(SpaceToBatchND x block paddings)"},
    {0},
};

static km_value *activation(const km_tf_matcher *m, int variant)
{
    km_value *x = km_tf_bound_value(m, "x");
    return km_activate(m->call->p, x,
                       (km_activation){variant, variant == KM_HARD_SIGMOID ? 1.0F / 6 : 0});
}

/* 0 unless they are known. */
static unsigned axes_named(const km_tf_matcher *m, const char *name, int rank)
{
    const km_value *axes = km_tf_bound_value(m, name);
    unsigned bits = 0;
    for (int i = 0; axes && axes->is_constant && i < km_count(axes); i++)
        bits |= 1U << km_axis(km_known_integer(axes, i), rank);
    return bits;
}

static km_value *normalization(const km_tf_matcher *m, int variant)
{
    (void)variant;
    km_program *p = m->call->p;
    km_value *x = km_tf_bound_value(m, "x"), *gamma = km_tf_bound_value(m, "gamma"),
             *beta = km_tf_bound_value(m, "beta");
    unsigned axes = axes_named(m, "axes", km_rank(x));
    float epsilon = 0;
    if (!axes || axes != axes_named(m, "same_axes", km_rank(x)) ||
        !km_tf_is_number(km_tf_bound_value(m, "epsilon"), &epsilon) ||
        km_rank(km_tf_bound_value(m, "mean")) != km_rank(x) ||
        km_rank(km_tf_bound_value(m, "variance")) != km_rank(x))
        return NULL;
    x = km_standardize(p, x, axes, epsilon, NULL);
    if (gamma) x = km_multiply(p, x, gamma);
    return beta ? km_add(p, x, beta) : x;
}

static bool is_all_ones(const km_arg *list)
{
    for (int i = 0; list && i < list->count; i++)
        if (list->items[i].integer != 1) return false;
    return true;
}

static bool is_plain_convolution(const km_tf_node *node)
{
    const km_arg *padding = km_arg_item(node->attributes, "padding");
    return padding && km_equal(padding->text, "VALID") &&
           is_all_ones(km_arg_item(node->attributes, "strides")) &&
           is_all_ones(km_arg_item(node->attributes, "dilations"));
}

/* TensorFlow dilates a convolution by moving every n-th pixel to an image of its own. */
static km_value *dilated(const km_tf_matcher *m, int has_one_axis)
{
    km_program *p = m->call->p;
    const km_tf_node *node = km_tf_bound(m, "convolution")->node;
    km_value *x = km_tf_bound_value(m, "x"), *kernel = km_tf_bound_value(m, "kernel");
    const km_value *block = km_tf_bound_value(m, "block"),
                   *same_block = km_tf_bound_value(m, "same_block");
    const km_value *paddings = km_tf_bound_value(m, "paddings"),
                   *crops = km_tf_bound_value(m, "crops");
    km_window window = {.rank = km_rank(x) - 2};
    if (!is_plain_convolution(node) || !kernel->is_static || km_count(block) != window.rank ||
        km_count(same_block) != window.rank || !block->is_constant || !paddings->is_constant ||
        !crops->is_constant || km_rank(kernel) != km_rank(x) + has_one_axis)
        return NULL;
    if (has_one_axis && (km_dim(kernel, 0) != 1 || km_dim(km_tf_bound_value(m, "image"), 1) != 1))
        return NULL;
    if (has_one_axis) kernel = km_squeeze(p, kernel, 0);
    for (int axis = 0; axis < window.rank; axis++) {
        window.size[axis] = km_dim(kernel, axis);
        window.stride[axis] = 1;
        window.dilation[axis] = (int)km_known_integer(block, axis);
        window.before[axis] =
            (int)(km_known_integer(paddings, 2 * axis) - km_known_integer(crops, 2 * axis));
        window.after[axis] =
            (int)(km_known_integer(paddings, 2 * axis + 1) - km_known_integer(crops, 2 * axis + 1));
        if (window.before[axis] < 0 || window.after[axis] < 0 ||
            window.dilation[axis] != km_known_integer(same_block, axis))
            return NULL;
    }
    if (km_starts_with(node->origin.class_name, "Depthwise"))
        return km_depthwise(p, x, kernel, &window);
    return km_dim(kernel, -2) > 0
               ? km_conv(p, x, kernel, &window, km_dim(x, -1) / km_dim(kernel, -2))
               : NULL;
}

static const struct {
    const char *pattern;
    km_value *(*fuse)(const km_tf_matcher *m, int variant); /* NULL if it does not apply */
    int variant;
} PATTERNS[] = {
    {"(Mul x (Sigmoid x))", activation, KM_SWISH},
    {"(Mul x (Sigmoid (Mul 1 x)))", activation, KM_SWISH},
    {"(Mul x HardSigmoid)", activation, KM_HARD_SWISH},
    {"(RealDiv (Mul x Ramp) 6)", activation, KM_HARD_SWISH},
    {"(Mul (Mul x Ramp) 0.16666667)", activation, KM_HARD_SWISH},
    {"HardSigmoid", activation, KM_HARD_SIGMOID},
    {"(Mul (Mul 0.5 x) Bell)", activation, KM_GELU},
    {"(Mul x (Mul 0.5 Bell))", activation, KM_GELU},
    {"(Mul (Mul 0.5 x) NearBell)", activation, KM_GELU_TANH},
    {"(Mul x (Mul 0.5 NearBell))", activation, KM_GELU_TANH},
    {"(Add (Mul x factor:Factor) Offset)", normalization},
    {"(Mul (Sub x mean) Inverse)", normalization},
    {"(RealDiv (Sub x mean) (Sqrt (Add Variance epsilon)))", normalization},
    {"(BatchToSpaceND convolution:(Conv2D|Conv3D|DepthwiseConv2dNative Blocks kernel) same_block "
     "crops)",
     dilated, false},
    {"(BatchToSpaceND (Squeeze convolution:(Conv2D image:(ExpandDims Blocks) kernel)) same_block "
     "crops)",
     dilated, true},
};

/* A pattern may reach back past the start of this plan, where its values are not to be had. */
static bool has_values(const km_tf_matcher *m)
{
    for (int i = 0; i < m->count; i++)
        if (!km_tf_value_of(m->call, m->bindings[i].tensor)) return false;
    return km_tf_bound_value(m, "x")->dtype == KM_FLOAT32;
}

static km_value *fused(const km_tf_call *call)
{
    for (int i = 0; i < KM_LENGTH(PATTERNS); i++) {
        km_tf_matcher m = {call, RULES};
        if (km_tf_match(&m, PATTERNS[i].pattern, call->node->outputs.items[0]) && has_values(&m))
            return PATTERNS[i].fuse(&m, PATTERNS[i].variant);
    }
    return km_tf_recognize_attention(call);
}

km_value *km_tf_recognize(const km_tf_call *call, km_value *x)
{
    const km_step *step = x->producer;
    if (x->is_static || !step || !call->node->outputs.count) return x;
    if (step->primitive == KM_TRANSPOSE && km_equal(call->node->origin.class_name, "Transpose"))
        return km_tf_transpose(call->p, step->inputs[0], ((km_selection *)step->attributes)->axes);
    km_value *same = x->dtype == KM_FLOAT32 ? fused(call) : NULL;
    return same && km_shapes_equal(&same->shape, &x->shape) ? same : x;
}
