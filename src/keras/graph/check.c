/* Going on past a layer that cannot run, for a host that wants to hear of them all. */
#include "base/host.h"
#include "formats/store.h"
#include "keras/graph/extensions.h"
#include "keras/weights/bind.h"

KM_IMPORT(listsProblems) bool km_host_lists_problems(int host_id);

/* With KM_OK, `message` is the JSON of a missing class, as js/graph/stubs.js reads it. */
KM_IMPORT(reportProblem)
void km_host_report_problem(int host_id, km_status status, const char *message);

enum { GUESSED_OUTPUTS = 8, MOST_MISSING_CLASSES = 100 };

static bool is_listing(int host_id) { return host_id && km_host_lists_problems(host_id); }

/* Runs `body`, and reports a failure. `can_retry` says that another try would get further. */
static bool attempt(km_family *family, void (*body)(void *), void *context, bool is_guess,
                    bool *can_retry)
{
    if (!is_listing(family->host_id)) {
        body(context);
        return true;
    }

    km_status status = km_try(body, context);
    if (status == KM_OUT_OF_MEMORY || status == KM_LIMIT) km_fail_again();
    if (!status) return true;

    /* A failure at guessed shapes proves nothing, unless shapes have no part in it. */
    bool is_certain = false;
    if (can_retry)
        *can_retry = family->user_code && family->user_code->pass_over(family, &is_certain);
    if (!is_guess || is_certain || status == KM_UNSUPPORTED)
        km_host_report_problem(family->host_id, status, km_error_message());
    return false;
}

/* ---- Missing classes ---- */

/* `place` is the layer whose weights in the file are this one's. */
static void report_missing(const km_layer *layer, const km_layer *place, const char *problem)
{
    km_family *family = layer->family;
    km_map *reported = &family->missing_classes;
    if (reported->count == MOST_MISSING_CLASSES || km_map_find(reported, layer->class_name)) return;
    km_map_put(family->arena, reported, layer->class_name, family);
    km_store *store = family->store;
    km_arena *arena = km_arena_deferred();
    cJSON *json = km_json_new(arena, cJSON_Object), *weights = km_json_new(arena, cJSON_Array);
    bool has_paths = store && (store->layout == KM_BY_PATH || store->layout == KM_BY_OBJECT);
    km_json_set_text(arena, json, "problem", problem);
    km_json_set_text(arena, json, "className", layer->class_name);
    km_json_set(json, "isModel", km_json_new(arena, layer->parent ? cJSON_False : cJSON_True));
    km_json_set(json, "hasPaths", km_json_new(arena, has_paths ? cJSON_True : cJSON_False));
    km_json_set(json, "isWrapped", km_json_new(arena, place != layer ? cJSON_True : cJSON_False));
    if (layer->config) km_json_set(json, "config", km_json_alias(arena, layer->config));
    km_json_set(json, "weights", weights);
    km_list near = store ? km_weights_near(store, place) : (km_list){0};
    KM_EACH (km_nearby, entry, near) {
        cJSON *weight = km_json_new(arena, cJSON_Object);
        km_json_set_text(arena, weight, "name", entry->name);
        km_json_set(weight, "shape", km_shape_to_json(arena, &entry->stored->shape));
        km_json_append(weights, weight);
    }
    km_text text = {.arena = arena};
    km_json_write(&text, json);
    km_host_report_problem(family->host_id, KM_OK, text.data);
    km_undo();
}

static void note_missing_model(km_family *family, const cJSON *architecture)
{
    km_layer model = {
        .family = family,
        .class_name = km_json_string(architecture, "class_name"),
        .config = km_json_get(architecture, "config"),
        .name = "",
    };
    if (is_listing(family->host_id)) report_missing(&model, &model, "");
}

/*
 * A graph's layer has no place in the file until the whole graph is read, so its problem waits in
 * its `cache`. A wrapper's layer is read while the wrapper is traced.
 */
static void settle_kind(km_layer *layer, void (*settle)(void *layer))
{
    if (layer->kind || layer->has_exact_path) { /* code is making it, and fails with it */
        settle(layer);
        return;
    }
    if (attempt(layer->family, settle, layer, false, NULL)) return;
    bool is_missing = !layer->kind && layer->parent;
    layer->kind = NULL;
    if (!is_missing) return;
    char *problem = km_arena_string(layer->arena, km_error_message());
    if (layer->parent->graph)
        layer->cache = problem;
    else
        report_missing(layer, layer->parent, problem);
}

/* ---- Tracing ---- */

/*
 * Tries again past each class of the user's that fails, to find the next. `t` is set where
 * the tries share a program.
 */
static bool attempt_each_class(km_family *family, void (*body)(void *), void *context,
                               bool is_guess, km_tracing *t)
{
    bool can_retry = false;
    int depth = t ? t->lowering->depth : 0;
    if (attempt(family, body, context, is_guess, &can_retry)) return true;
    while (can_retry) {
        if (t) {
            t->p->front_end_state = NULL; /* the objects that were made before the stand-in */
            t->lowering->depth = depth;
        }
        if (attempt(family, body, context, true, &can_retry)) break;
    }
    return false;
}

typedef struct {
    km_family *family;
    cJSON *architecture;
    km_layer *(*make)(km_family *family, cJSON *architecture);
    km_layer *model;
} making;

static void run_making(void *context)
{
    making *m = context;
    m->model = m->make(m->family, m->architecture);
}

static km_layer *make_model(km_family *family, cJSON *architecture,
                            km_layer *(*make)(km_family *family, cJSON *architecture))
{
    making m = {family, architecture, make, NULL};
    if (!attempt_each_class(family, run_making, &m, false, NULL))
        km_fail(KM_HOST_FAILED, "the model holds layers that cannot run");
    return m.model;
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
    if (layer->kind && attempt_each_class(layer->family, km_trace_node, t, t->has_guessed, t))
        return;
    if (!layer->kind && layer->cache) {
        report_missing(layer, layer, layer->cache);
        layer->cache = NULL;
    }
    t->lowering->depth = depth;
    if (layer->graph && !layer->graph->is_traced && t->has_guessed)
        attempt(layer->family, trace_nested, t, true, NULL);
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

const km_feature km_checking = {km_checker_role, &(const km_checker){
                                                     .settle_kind = settle_kind,
                                                     .trace_or_guess = trace_or_guess,
                                                     .make_model = make_model,
                                                     .note_missing_model = note_missing_model,
                                                     .is_listing = is_listing,
                                                     .report = km_host_report_problem,
                                                 }};
