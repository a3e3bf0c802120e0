/* Constants and variables. A handle is the variable itself, and is read where it is used. */
#include "tensorflow/lower.h"

#include "functions/graph-ops.h"

#include <string.h>

static void give_stored(km_tf_call *call)
{
    km_tf_give(call, 0, (km_tf_value){KM_TF_STORED, .stored = call->node->stored});
}

static km_tf_stored *variable_of(const km_tf_call *call)
{
    return km_tf_input(call, "variable", KM_TF_STORED).stored;
}

static void read_variable(km_tf_call *call)
{
    km_tf_value value = km_tf_input(call, "variable", KM_TF_STORED);
    bool may_change = value.stored->weight.is_state || call->lowering->file;
    km_tf_give(call, 0, may_change ? km_tf_tensor_value(km_tf_as_tensor(call, value)) : value);
}

static void is_initialized(km_tf_call *call)
{
    km_tf_give(call, 0,
               km_tf_tensor_value(km_typed_scalar(call->p, KM_BOOL, variable_of(call)->is_set)));
}

/* Calls the op that does the same to a tensor. */
static km_value *apply(const km_tf_call *call, const char *op, km_value **inputs, int count,
                       const km_arg *attributes)
{
    km_arg list = km_tensor_list_arg(call->p, inputs, count);
    return km_call_graph_op(&(km_caller){.p = call->p}, op, &list, attributes).items->value;
}

static const km_arg NO_ATTRIBUTES = {.kind = KM_ARG_DICT};

static void gather(km_tf_call *call)
{
    const km_arg *batch_dims = km_arg_item(call->node->attributes, "batch_dims");
    km_value *inputs[] = {km_tf_tensor_input(call, "variable"), km_tf_tensor_input(call, "indices"),
                          km_typed_scalar(call->p, KM_INT32, batch_dims ? batch_dims->number : 0)};
    km_arg attributes = {
        .kind = KM_ARG_DICT, .items = (km_arg *)batch_dims, .count = batch_dims != NULL};
    km_tf_give(call, 0, km_tf_tensor_value(apply(call, "GatherV2", inputs, 3, &attributes)));
}

static void gather_nd(km_tf_call *call)
{
    km_value *inputs[] = {km_tf_tensor_input(call, "variable"),
                          km_tf_tensor_input(call, "indices")};
    km_tf_give(call, 0, km_tf_tensor_value(apply(call, "GatherNd", inputs, 2, &NO_ATTRIBUTES)));
}

static void shape_of_variable(km_tf_call *call)
{
    km_value *x = km_tf_tensor_input(call, "variable");
    km_tf_give(call, 0, km_tf_tensor_value(apply(call, "Shape", &x, 1, call->node->attributes)));
}

static void write_variable(km_tf_call *call, km_value *x)
{
    km_tf_stored *variable = variable_of(call);
    if (call->lowering->file) {
        if (!x->is_constant) km_fail(KM_UNSUPPORTED, "an initializer cannot draw random numbers");
        void *values = km_tf_store(variable, x->dtype, x->shape);
        memcpy(values, x->data, km_bytes(x));
        if (x->dtype == KM_STRING)
            km_tf_keep_strings(call->lowering->graph->arena, values, km_count(x));
    } else if (variable->weight.dtype == KM_STRING || !variable->is_set ||
               !variable->weight.is_state) {
        km_fail(KM_UNSUPPORTED, "it can assign only to a saved variable that holds numbers");
    } else {
        km_assign(call->p, &variable->weight, x);
    }
    km_tf_give(call, 0, km_tf_input_at(call, 0));
}

static void assign(km_tf_call *call)
{
    km_scalar_op op = call->node->op->variant;
    km_value *x = km_tf_tensor_input(call, "value");
    write_variable(call, op ? km_binary(call->p, op, km_tf_tensor_input(call, "variable"), x) : x);
}

enum { BY_ROWS = 1, ADDS = 2 };

static void scatter(km_tf_call *call)
{
    int variant = call->node->op->variant;
    km_value *inputs[] = {km_tf_tensor_input(call, "variable"), km_tf_tensor_input(call, "indices"),
                          km_tf_tensor_input(call, "updates")};
    if (variant & BY_ROWS) inputs[1] = km_expand_dims(call->p, inputs[1], -1);
    write_variable(call, apply(call, variant & ADDS ? "TensorScatterAdd" : "TensorScatterUpdate",
                               inputs, 3, &NO_ATTRIBUTES));
}

const km_tf_op km_tf_variable_ops[] = {
    {"Const VarHandleOp Variable VariableV2", "", give_stored, KM_TF_HOLDS_TENSOR},
    {"ReadVariableOp", "variable", read_variable},
    {"VarIsInitializedOp IsVariableInitialized", "variable", is_initialized},
    {"VariableShape", "variable", shape_of_variable},
    {"ResourceGather", "variable indices", gather},
    {"ResourceGatherNd", "variable indices", gather_nd},
    {"AssignVariableOp Assign", "variable value", assign, KM_TF_ASSIGNS},
    {"AssignAddVariableOp AssignAdd", "variable value", assign, KM_TF_ASSIGNS, .variant = KM_ADD},
    {"AssignSubVariableOp AssignSub", "variable value", assign, KM_TF_ASSIGNS,
     .variant = KM_SUBTRACT},
    {"ResourceScatterUpdate ScatterUpdate", "variable indices updates", scatter, KM_TF_ASSIGNS,
     .variant = BY_ROWS},
    {"ResourceScatterAdd ScatterAdd", "variable indices updates", scatter, KM_TF_ASSIGNS,
     .variant = BY_ROWS | ADDS},
    {"ResourceScatterNdUpdate ScatterNdUpdate", "variable indices updates", scatter, KM_TF_ASSIGNS},
    {"ResourceScatterNdAdd ScatterNdAdd", "variable indices updates", scatter, KM_TF_ASSIGNS,
     .variant = ADDS},
    {0},
};
