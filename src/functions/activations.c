/* Activations called as functions, whose parameters and defaults differ between the libraries. */
#include "functions/function.h"

#include <math.h>

static km_value *activate(km_fn *f, km_activation_kind kind, double a, double b)
{
    return km_activate(f->p, km_fn_floats(f, 0), (km_activation){kind, (float)a, (float)b});
}

static km_value *relu(km_fn *f)
{
    km_value *x = km_fn_numeric(f, 0);
    if (x->dtype == KM_FLOAT32)
        return activate(f, KM_CLAMP, 0, f->variant ? (float)f->variant : INFINITY);
    x = km_binary(f->p, KM_MAXIMUM, x, km_typed_scalar(f->p, x->dtype, 0));
    if (!f->variant) return x;
    return km_binary(f->p, KM_MINIMUM, x, km_typed_scalar(f->p, x->dtype, f->variant));
}

/* Slots: x, slope, ceiling, threshold. */
static km_value *general_relu(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, 0), *y = x;
    float slope = (float)km_fn_number(f, 1), threshold = (float)km_fn_number(f, 3);
    float ceiling = km_fn_given(f, 2) ? (float)km_fn_number(f, 2) : INFINITY;
    if (threshold != 0) y = km_multiply(p, x, km_binary(p, KM_GREATER, x, km_scalar(p, threshold)));
    if (threshold == 0 || km_fn_given(f, 2)) y = km_clamp(p, y, 0, ceiling);
    if (slope == 0) return y;
    km_value *below = km_clamp(p, km_affine(p, x, 1, -threshold), -INFINITY, 0);
    return km_add(p, y, km_affine(p, below, slope, 0));
}

static km_value *with_parameter(km_fn *f)
{
    return activate(f, (km_activation_kind)f->variant, km_fn_number(f, 1), 1);
}

static km_value *selu(km_fn *f)
{
    return activate(f, KM_ELU, 1.6732632423543772, 1.0507009873554805);
}
static km_value *gelu(km_fn *f)
{
    return activate(f, km_fn_flag(f, 1) ? KM_GELU_TANH : KM_GELU, 0, 0);
}
static km_value *hard_tanh(km_fn *f) { return activate(f, KM_CLAMP, -1, 1); }
static km_value *hard_sigmoid(km_fn *f)
{
    return activate(f, KM_HARD_SIGMOID, 1.0 / f->variant, 0);
}

static km_value *silu(km_fn *f)
{
    if (km_is_number(&f->slots[1]) && f->slots[1].number == 1) return activate(f, KM_SWISH, 0, 0);
    km_value *x = km_fn_floats(f, 0);
    return km_multiply(f->p, x,
                       km_unary(f->p, KM_SIGMOID, km_multiply(f->p, x, km_fn_floats(f, 1))));
}

static km_value *celu(km_fn *f)
{
    float alpha = (float)km_fn_number(f, 1);
    km_value *scaled = km_affine(f->p, km_fn_floats(f, 0), 1 / alpha, 0);
    if (!(alpha > 0)) km_fn_refuse(f, 1, "a positive number");
    return km_activate(f->p, scaled, (km_activation){KM_ELU, 1, alpha});
}

static km_value *log_sigmoid(km_fn *f)
{
    km_value *flipped = km_affine(f->p, km_fn_floats(f, 0), -1, 0);
    return km_affine(f->p, km_unary(f->p, KM_SOFTPLUS, flipped), -1, 0);
}

static km_value *tanh_shrink(km_fn *f)
{
    return km_subtract(f->p, km_fn_floats(f, 0), activate(f, KM_TANH, 0, 0));
}

static km_value *soft_shrink(km_fn *f)
{
    double limit = km_fn_number(f, 1);
    return km_subtract(f->p, km_fn_floats(f, 0), activate(f, KM_CLAMP, -limit, limit));
}

enum { BY_VALUE, BY_MAGNITUDE };

static km_value *threshold(km_fn *f)
{
    km_value *x = km_fn_floats(f, 0);
    km_value *measure = f->variant == BY_MAGNITUDE ? km_unary(f->p, KM_ABS, x) : x;
    km_value *passes = km_binary(f->p, KM_GREATER, measure, km_fn_floats(f, 1));
    return km_select(f->p, passes, x, km_fn_floats(f, 2));
}

static km_value *square_plus(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, 0);
    km_value *root = km_unary(p, KM_SQRT, km_add(p, km_multiply(p, x, x), km_fn_floats(f, 1)));
    return km_affine(p, km_add(p, x, root), 0.5F, 0);
}

static km_value *sparse_plus(km_fn *f)
{
    km_program *p = f->p;
    km_value *x = km_fn_floats(f, 0), *curve = km_raise(p, activate(f, KM_HARD_SIGMOID, 0.5, 0), 2);
    return km_select(p, km_binary(p, KM_LESS, x, km_scalar(p, 1)), curve, x);
}

static km_value *gated_linear(km_fn *f)
{
    km_value *x = km_fn_floats(f, 0);
    int axis = km_fn_axis(f, 1, km_rank(x)), size = km_dim(x, axis), half = km_size_over(size, 2);
    if (size != KM_UNKNOWN && size % 2) km_fn_refuse(f, 0, "an even size along the axis");
    km_value *gate = km_unary(f->p, KM_SIGMOID, km_slice(f->p, x, axis, half, half, 1));
    return km_multiply(f->p, km_slice(f->p, x, axis, 0, half, 1), gate);
}

static km_value *concatenated_relu(km_fn *f)
{
    km_value *x = km_fn_floats(f, 0), *signs[] = {x, km_affine(f->p, x, -1, 0)};
    return km_clamp(f->p, km_concat(f->p, signs, 2, km_fn_integer(f, 1)), 0, INFINITY);
}

static km_value *sparsemax(km_fn *f)
{
    int axis = km_fn_integer(f, 1);
    km_value *x = km_move_axis(f->p, km_fn_floats(f, 0), axis, -1);
    x = km_apply_activation(f->call, km_json_new_string(f->p->arena, "sparsemax"), x);
    return km_move_axis(f->p, x, -1, axis);
}

static km_value *log_softmax(km_fn *f)
{
    km_value *x = km_fn_floats(f, 0);
    unsigned axes = km_fn_axes(f, 1, km_rank(x));
    /* Shifting first keeps the digits of large logits. */
    x = km_subtract(f->p, x, km_reduce(f->p, KM_MAX, x, axes, true));
    km_value *total = km_reduce(f->p, KM_SUM, km_unary(f->p, KM_EXP, x), axes, true);
    return km_subtract(f->p, x, km_unary(f->p, KM_LOG, total));
}

static km_value *softmax(km_fn *f)
{
    if (km_is_number(&f->slots[1]))
        return km_softmax(f->p, km_fn_floats(f, 0), km_fn_integer(f, 1));
    return km_unary(f->p, KM_EXP, log_softmax(f));
}

const km_function km_activation_functions[] = {
    {"ops.relu tf.relu raw.Relu", "x|features", relu, 0},
    {"ops.relu6 tf.relu6 raw.Relu6", "x|features", relu, 6},
    {"K.relu", "x alpha|negative_slope=0 max_value threshold=0", general_relu},
    {"ops.leaky_relu tf.leaky_relu raw.LeakyRelu", "x|features negative_slope|alpha=0.2",
     with_parameter, KM_LEAKY_RELU},
    {"ops.elu tf.elu K.elu raw.Elu", "x|features alpha=1", with_parameter, KM_ELU},
    {"ops.selu tf.selu raw.Selu", "x|features", selu},
    {"ops.celu", "x alpha=1", celu},
    {"ops.gelu", "x approximate=true", gelu},
    {"tf.gelu", "features|x approximate=false", gelu},
    {"ops.silu ops.swish tf.silu tf.swish", "x|features beta=1", silu},
    {"ops.hard_sigmoid", "x", hard_sigmoid, 6},
    {"K.hard_sigmoid", "x", hard_sigmoid, 5},
    {"ops.sparse_sigmoid", "x", hard_sigmoid, 2},
    {"ops.hard_tanh", "x", hard_tanh},
    {"ops.log_sigmoid tf.log_sigmoid", "x", log_sigmoid},
    {"ops.tanh_shrink", "x", tanh_shrink},
    {"ops.soft_shrink", "x threshold=0.5", soft_shrink},
    {"ops.hard_shrink", "x threshold=0.5 =0", threshold, BY_MAGNITUDE},
    {"ops.threshold", "x threshold default_value", threshold, BY_VALUE},
    {"ops.squareplus", "x b=4", square_plus},
    {"ops.sparse_plus", "x", sparse_plus},
    {"ops.glu", "x axis=-1", gated_linear},
    {"tf.crelu", "features axis=-1", concatenated_relu},
    {"ops.softmax K.softmax", "x axis=-1", softmax},
    {"tf.softmax raw.Softmax", "logits axis|dim?-1 ~name", softmax},
    {"ops.sparsemax", "x axis=-1", sparsemax},
    {"ops.log_softmax", "x axis=-1", log_softmax},
    {"tf.log_softmax raw.LogSoftmax", "logits axis|dim?-1 ~name", log_softmax},
    {0}};
