#include "functions/activation-names.h"

#include "base/text.h"
#include "tensor/tensor.h"

#include <math.h>

km_role km_activations_role = "activations";

static km_value *softmax(km_program *p, km_value *x) { return km_softmax(p, x, km_last_axis(x)); }

static const km_named_activation COMMON[] = {
    {"linear", {KM_IDENTITY}},
    {"relu", {KM_CLAMP, 0, INFINITY}},
    {"relu6", {KM_CLAMP, 0, 6}},
    {"hard_tanh", {KM_CLAMP, -1, 1}},
    {"leaky_relu", {KM_LEAKY_RELU, 0.2F}},
    {"elu celu", {KM_ELU, 1, 1}},
    {"selu", {KM_ELU, KM_SELU_ALPHA, KM_SELU_SCALE}},
    {"hard_sigmoid", {KM_HARD_SIGMOID, 1.0F / 6}},
    {"sparse_sigmoid", {KM_HARD_SIGMOID, 0.5F}},
    {"hard_swish hard_silu", {KM_HARD_SWISH}},
    {"sigmoid", {KM_SIGMOID}},
    {"swish silu", {KM_SWISH}},
    {"tanh", {KM_TANH}},
    {"gelu", {KM_GELU}},
    {"softplus", {KM_SOFTPLUS}},
    {"softsign", {KM_SOFTSIGN}},
    {"exponential", {KM_EXP}},
    {"softmax softmax_v2", .compose = softmax},
    {"mish", .compose = km_mish},
    {0},
};
const km_feature km_common_activations = {km_activations_role, COMMON};

static km_value *log_softmax(km_program *p, km_value *x)
{
    return km_log_softmax(p, x, km_last_axis(x));
}

static km_value *sparsemax(const km_caller *caller, km_value *x)
{
    return km_sparsemax(caller->p, x, -1, km_version_has(caller->dialect, KM_SPARSEMAX_ADDS_SUMS));
}

static km_value *glu(km_program *p, km_value *x) { return km_glu(p, x, -1); }

static km_value *soft_shrink(km_program *p, km_value *x)
{
    return km_soft_shrink(p, x, km_scalar(p, 0.5F));
}

static km_value *hard_shrink(km_program *p, km_value *x)
{
    return km_hard_shrink(p, x, km_scalar(p, 0.5F));
}

static km_value *square_plus(km_program *p, km_value *x)
{
    return km_square_plus(p, x, km_scalar(p, 4));
}

static const km_named_activation RARE[] = {
    {"log_softmax log_softmax_v2", .compose = log_softmax},
    {"gelu_new", {KM_GELU_TANH}}, /* TensorFlow.js's */
    {"sparsemax", .by_version = sparsemax},
    {"glu", .compose = glu},
    {"log_sigmoid", .compose = km_log_sigmoid},
    {"tanh_shrink", .compose = km_tanh_shrink},
    {"soft_shrink", .compose = soft_shrink},
    {"hard_shrink", .compose = hard_shrink},
    {"squareplus", .compose = square_plus},
    {"sparse_plus", .compose = km_sparse_plus},
    {0},
};
const km_feature km_rare_activations = {km_activations_role, RARE};

static const km_named_activation *find_row(const char *name)
{
    KM_EACH_ROW (km_named_activation, row, km_activations_role, names)
        if (km_word_index(row->names, name) >= 0) return row;
    return NULL;
}

bool km_is_built_in_activation(const char *name) { return find_row(name); }

bool km_find_kernel_activation(const km_caller *caller, const char *name, km_activation *found)
{
    const km_named_activation *row = name ? find_row(name) : NULL;
    if (!row || row->compose || row->by_version) return false;
    *found = row->kernel;
    if (km_equal(name, "hard_sigmoid") &&
        km_version_has(caller->dialect, KM_HARD_SIGMOID_IS_STEEPER))
        found->a = 0.2F;
    return true;
}

km_value *km_activate_by_name(const km_caller *caller, const char *name, km_value *x)
{
    if (km_equal(name, "linear")) return x;
    km_value *supplied = caller->apply_supplied ? caller->apply_supplied(caller, name, x) : NULL;
    if (supplied) return supplied;
    km_activation kernel;
    if (km_find_kernel_activation(caller, name, &kernel)) return km_activate(caller->p, x, kernel);
    const km_named_activation *row = find_row(name);
    if (row) {
        x = km_cast(caller->p, x, KM_FLOAT32);
        return row->compose ? row->compose(caller->p, x) : row->by_version(caller, x);
    }
    km_miss_feature(name);
    km_fail(KM_UNSUPPORTED, "unknown activation %q; supply it through customObjects", name);
}
