/* Activations called as functions, whose parameters and defaults differ between the libraries. */
#include "functions/function.h"

#include <math.h>

static km_value *input(km_fn *f) { return km_fn_floats(f, KM_FIRST); }

static km_value *activate(km_fn *f, km_scalar_op op, double a, double b)
{
    return km_activate(f->p, input(f), (km_activation){op, (float)a, (float)b});
}

/* Integers stay integers. */
static km_value *relu(km_fn *f)
{
    km_value *x = km_fn_numeric(f, KM_FIRST);
    double ceiling = km_fn_given(f, "ceiling") ? km_fn_number(f, "ceiling") : INFINITY;
    if (x->dtype == KM_FLOAT32) return km_relu(f->p, x, 0, (float)ceiling, 0);
    x = km_with_number(f->p, KM_MAXIMUM, x, 0);
    return ceiling == INFINITY ? x : km_with_number(f->p, KM_MINIMUM, x, ceiling);
}

static km_value *general_relu(km_fn *f)
{
    float ceiling = km_fn_given(f, "max_value") ? (float)km_fn_number(f, "max_value") : INFINITY;
    return km_relu(f->p, input(f), (float)km_fn_number(f, "negative_slope"), ceiling,
                   (float)km_fn_number(f, "threshold"));
}

static km_value *with_parameter(km_fn *f)
{
    return activate(f, (km_scalar_op)f->variant, km_fn_number(f, KM_SECOND), 1);
}

static km_value *selu(km_fn *f) { return activate(f, KM_ELU, KM_SELU_ALPHA, KM_SELU_SCALE); }
static km_value *gelu(km_fn *f)
{
    return activate(f, km_fn_flag(f, KM_SECOND) ? KM_GELU_TANH : KM_GELU, 0, 0);
}
static km_value *hard_tanh(km_fn *f) { return activate(f, KM_CLAMP, -1, 1); }
static km_value *hard_sigmoid(km_fn *f)
{
    return activate(f, KM_HARD_SIGMOID, 1 / km_fn_number(f, "width"), 0);
}

static km_value *silu(km_fn *f)
{
    if (km_is_number(km_fn_arg(f, KM_SECOND)) && km_fn_arg(f, KM_SECOND)->number == 1)
        return activate(f, KM_SWISH, 0, 0);
    km_value *x = km_fn_floats(f, KM_FIRST);
    return km_multiply(
        f->p, x, km_unary(f->p, KM_SIGMOID, km_multiply(f->p, x, km_fn_floats(f, KM_SECOND))));
}

static km_value *celu(km_fn *f)
{
    float alpha = (float)km_fn_number(f, "alpha");
    if (!(alpha > 0)) km_fn_refuse(f, "alpha", "a positive number");
    return km_celu(f->p, input(f), alpha);
}

static km_value *log_sigmoid(km_fn *f) { return km_log_sigmoid(f->p, input(f)); }

static km_value *tanh_shrink(km_fn *f) { return km_tanh_shrink(f->p, input(f)); }

static km_value *soft_shrink(km_fn *f)
{
    return km_soft_shrink(f->p, input(f), km_fn_floats(f, "threshold"));
}

static km_value *hard_shrink(km_fn *f)
{
    return km_hard_shrink(f->p, input(f), km_fn_floats(f, "threshold"));
}

static km_value *threshold(km_fn *f)
{
    km_value *x = input(f), *passes = km_binary(f->p, KM_GREATER, x, km_fn_floats(f, "threshold"));
    return km_select(f->p, passes, x, km_fn_floats(f, "default_value"));
}

static km_value *square_plus(km_fn *f)
{
    return km_square_plus(f->p, input(f), km_fn_floats(f, "b"));
}

static km_value *sparse_plus(km_fn *f) { return km_sparse_plus(f->p, input(f)); }

static km_value *gated_linear(km_fn *f) { return km_glu(f->p, input(f), km_fn_integer(f, "axis")); }

static km_value *concatenated_relu(km_fn *f)
{
    km_value *x = km_fn_floats(f, KM_FIRST), *signs[] = {x, km_affine(f->p, x, -1, 0)};
    return km_clamp(f->p, km_concat(f->p, signs, 2, km_fn_integer(f, KM_SECOND)), 0, INFINITY);
}

static km_value *sparsemax(km_fn *f)
{
    return km_sparsemax(f->p, input(f), km_fn_integer(f, "axis"),
                        km_version_has(f->caller->dialect, KM_SPARSEMAX_ADDS_SUMS));
}

static km_value *log_softmax(km_fn *f)
{
    km_value *x = input(f);
    return km_log_softmax(f->p, x, km_fn_axes(f, "axis", km_rank(x)));
}

static km_value *softmax(km_fn *f)
{
    km_value *x = input(f);
    return km_softmax(f->p, x, km_fn_axes(f, "axis", km_rank(x)));
}

static const km_function FUNCTIONS[] = {
    {"ops.relu tf.relu raw.Relu", "x|features", relu},
    {"ops.relu6 tf.relu6 raw.Relu6", "x|features #ceiling=6", relu},
    {"K.relu", "x alpha|negative_slope=0 max_value threshold=0", general_relu},
    {"ops.leaky_relu tf.leaky_relu raw.LeakyRelu", "x|features negative_slope|alpha=0.2",
     with_parameter, KM_LEAKY_RELU},
    {"ops.elu tf.elu K.elu raw.Elu", "x|features alpha=1", with_parameter, KM_ELU},
    {"ops.selu tf.selu raw.Selu", "x|features", selu},
    {"ops.celu", "x alpha=1", celu},
    {"ops.gelu", "x approximate=true", gelu},
    {"tf.gelu", "features|x approximate=false", gelu},
    {"ops.silu ops.swish tf.silu tf.swish", "x|features beta=1", silu},
    {"ops.hard_sigmoid", "x #width=6", hard_sigmoid},
    {"K.hard_sigmoid", "x #width=5", hard_sigmoid},
    {"ops.sparse_sigmoid", "x #width=2", hard_sigmoid},
    {"ops.hard_tanh", "x", hard_tanh},
    {"ops.log_sigmoid tf.log_sigmoid", "x", log_sigmoid},
    {"ops.tanh_shrink", "x", tanh_shrink},
    {"ops.soft_shrink", "x threshold=0.5", soft_shrink},
    {"ops.hard_shrink", "x threshold=0.5", hard_shrink},
    {"ops.threshold", "x threshold default_value", threshold},
    {"ops.squareplus", "x b=4", square_plus},
    {"ops.sparse_plus", "x", sparse_plus},
    {"ops.glu", "x axis=-1", gated_linear},
    {"tf.crelu", "features axis=-1", concatenated_relu},
    {"ops.softmax K.softmax", "x axis=-1", softmax},
    {"tf.softmax raw.Softmax", "logits axis|dim?-1 ~name", softmax},
    {"ops.sparsemax", "x axis=-1", sparsemax},
    {"ops.log_softmax", "x axis=-1", log_softmax},
    {"tf.log_softmax raw.LogSoftmax", "logits axis|dim?-1 ~name", log_softmax},
    {0},
};
const km_feature km_activation_functions = {km_functions_role, FUNCTIONS};
