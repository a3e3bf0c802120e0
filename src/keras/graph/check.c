/* Going on past a layer that cannot run, for a host that wants to hear of them all. */
#include "base/host.h"
#include "keras/graph/extensions.h"

KM_IMPORT(listsProblems) bool km_host_lists_problems(int host_id);
KM_IMPORT(reportProblem)
void km_host_report_problem(int host_id, km_status status, const char *message);

enum { GUESSED_OUTPUTS = 8 };

static bool attempt(km_family *family, void (*body)(void *), void *context, bool is_guess)
{
    if (!family->host_id || !km_host_lists_problems(family->host_id)) {
        body(context);
        return true;
    }

    km_status status = km_try(body, context);
    if (status == KM_OUT_OF_MEMORY || status == KM_LIMIT) km_fail_again();

    /* KM_HOST_FAILED follows a problem that was reported further in. Guessed shapes prove none. */
    if (status && status != KM_HOST_FAILED && (!is_guess || status == KM_UNSUPPORTED))
        km_host_report_problem(family->host_id, status, km_error_message());
    return !status;
}

static void trace_nested(void *context)
{
    const km_tracing *t = context;
    km_trace_graph(t->lowering, t->node->layer->graph);
}

/* A node that fails is taken to give what it was given. */
static void trace_or_guess(km_tracing *t)
{
    int depth = t->lowering->depth;
    km_node *node = t->node;
    km_layer *layer = node->layer;
    if (layer->kind && attempt(layer->family, km_trace_node, t, t->has_guessed)) return;
    t->lowering->depth = depth;
    if (layer->graph && !layer->graph->is_traced && t->has_guessed)
        attempt(layer->family, trace_nested, t, true);
    t->lowering->depth = depth;
    t->has_guessed = true;
    const km_tensor *input = node->inputs.count ? node->inputs.items[0] : NULL;
    km_value *x =
        input ? t->values[input->node->position]->value : km_input(t->p, KM_FLOAT32, KM_SCALAR);
    km_arg *outputs = t->values[node->position] = KM_ARRAY(t->p->arena, km_arg, GUESSED_OUTPUTS);
    node->outputs.count = 0;
    for (int i = 0; i < GUESSED_OUTPUTS; i++) {
        outputs[i] = km_tensor_arg(x);
        km_add_output(node->graph->layer->arena, node, x->dtype, x->shape);
    }
    node->result = km_one_slot;
}

const km_feature km_checking = {km_checker_role, &(const km_checker){attempt, trace_or_guess}};
