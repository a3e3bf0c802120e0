/* The ops that Grappler and the TensorFlow.js converter make: a product and what follows it. */
#include "functions/function.h"
#include "functions/graph-ops.h"

/* Calls the graph op with these inputs, and with those of `f`'s arguments that `names` lists. */
static km_value *forward(km_fn *f, const char *op, km_arg *inputs, int count, const char *names)
{
    km_arg list = {.kind = KM_ARG_LIST, .items = inputs, .count = count};
    km_arg attributes = km_list_arg(f->p, f->argument_count);
    attributes.count = 0;
    for (int i = 0; i < f->argument_count; i++)
        if (km_word_index(names, f->arguments[i].key) >= 0)
            attributes.items[attributes.count++] = f->arguments[i];
    return km_call_graph_op(f->caller, op, &list, &attributes).items->value;
}

static km_value *prelu(km_fn *f)
{
    km_value *x = km_fn_floats(f, KM_FIRST);
    return km_prelu(f->p, x, km_fn_floats(f, KM_SECOND));
}

static const struct {
    const char *ops;
    int operands; /* that it takes from `args` */
    const char *attributes;
} FOLLOWERS[] = {
    {"BiasAdd", 1, "data_format"},
    {"FusedBatchNorm", 4, "data_format epsilon is_training"},
    {"Add AddV2 Mul Prelu", 1, ""},
    {"Relu Relu6 Elu Sigmoid Tanh", 0, ""},
};

static km_value *follow(km_fn *f, const char *op, km_value *x, int *used)
{
    const km_arg *args = km_fn_arg(f, "args");
    if (km_equal(op, "NoOp")) return x;
    if (km_equal(op, "GeluExact")) return km_unary(f->p, KM_GELU, x);
    if (km_equal(op, "GeluApproximate")) return km_unary(f->p, KM_GELU_TANH, x);
    if (km_equal(op, "LeakyRelu"))
        return km_activate(
            f->p, x, (km_activation){KM_LEAKY_RELU, (float)km_fn_number(f, "leakyrelu_alpha")});
    for (int i = 0; i < KM_LENGTH(FOLLOWERS); i++) {
        if (km_word_index(FOLLOWERS[i].ops, op) < 0) continue;
        int count = FOLLOWERS[i].operands;
        if (count > args->count - *used) km_fn_refuse(f, "args", "the operands of each fused op");
        km_arg inputs[5] = {km_tensor_arg(x)};
        for (int at = 1; at <= count; at++) inputs[at] = args->items[(*used)++];
        return forward(f, op, inputs, 1 + count, FOLLOWERS[i].attributes);
    }
    km_fail(KM_UNSUPPORTED, "%s does not support the fused op %q", f->name, op);
}

enum { CONVOLUTION, DEPTHWISE, MATMUL };

static km_value *fused(km_fn *f)
{
    static const char *const PRODUCTS[] = {
        [CONVOLUTION] = "Conv2D", [DEPTHWISE] = "DepthwiseConv2dNative", [MATMUL] = "MatMul"};
    km_value *x =
        forward(f, PRODUCTS[f->variant], f->arguments, 2,
                "strides padding data_format dilations explicit_paddings transpose_a transpose_b");
    const km_arg *ops = km_fn_arg(f, "fused_ops");
    int used = 0;
    if (ops->kind != KM_ARG_LIST && ops->kind != KM_ARG_NONE)
        km_fn_refuse(f, "fused_ops", "a list of names");
    for (int i = 0; i < ops->count; i++) {
        if (ops->items[i].kind != KM_ARG_STRING) km_fn_refuse(f, "fused_ops", "a list of names");
        x = follow(f, ops->items[i].text, x, &used);
    }
    if (used != km_fn_arg(f, "args")->count)
        km_fn_refuse(f, "args", "only the operands of the fused ops");
    return x;
}

#define FUSED "*args ~num_args fused_ops epsilon=1e-4 leakyrelu_alpha=0.2 #is_training=false "
#define WINDOW                                                                                     \
    "strides padding data_format dilations explicit_paddings ~use_cudnn_on_gpu|num_host_args"

static const km_function FUNCTIONS[] = {
    {"raw._FusedConv2D", "input filter " FUSED WINDOW " !filter_format=HWIO", fused, CONVOLUTION},
    {"raw.FusedDepthwiseConv2dNative raw._FusedDepthwiseConv2dNative", "input filter " FUSED WINDOW,
     fused, DEPTHWISE},
    {"raw._FusedMatMul", "a b " FUSED "transpose_a transpose_b ~grad_a ~grad_b", fused, MATMUL},
    {"raw.Prelu", "x alpha", prelu},
    {0},
};
const km_feature km_fused_op_functions = {km_functions_role, FUNCTIONS};
