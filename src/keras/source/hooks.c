/* What the graph asks of the user's Python. */
#include "keras/source/host.h"

#include "functions/activation-names.h"
#include "tensor/tensor.h"

#include <string.h>

static bool defines(const py_code *code, const char *name, py_syntax kind)
{
    if (strchr(name, '>')) return true; /* a registered name is never Keras's own */
    KM_EACH (py_file, file, code->sources.files)
        if (km_map_find(kind == AST_CLASS ? &file->classes : &file->functions, name)) return true;
    return false;
}

/* An .h5 names no modules, so there the user's class hides a built-in one of its name. */
static const km_layer_kind *find_kind(const km_layer *layer, bool has_no_other)
{
    if (km_source_wrapped(layer)) return &km_forwarding_kind;
    const py_code *code = (py_code *)layer->family->user_code;
    bool is_described =
        layer->parent && !layer->has_exact_path && !km_lookup(&code->histories, layer);
    if (is_described && km_source_host_key(layer->family, layer->entry)) return &km_python_kind;
    if (!code->sources.files.count) return NULL;
    bool may_hide = !km_json_get(layer->entry, "module") && !km_is_model_entry(layer->entry);
    return has_no_other || (may_hide && defines(code, layer->class_name, AST_CLASS))
               ? &km_python_kind
               : NULL;
}

typedef struct {
    const char *name;
    km_value *x;
} application;

static km_arg apply_function(py_world *w, km_call *call, const void *context)
{
    km_py *py = &w->py;
    const application *given = context;
    bool is_passed = km_starts_with(given->name, PY_FUNCTION_MARK);
    for (km_layer *layer = call->layer;
         is_passed && layer && !km_py_find(py, &w->functions, given->name).kind;
         layer = layer->parent)
        if (km_lookup(&w->code->histories, layer)) km_source_layer_of(w, layer);
    py_value function = is_passed ? km_py_find(py, &w->functions, given->name)
                                  : km_py_custom_object(py, given->name);
    if (!function.kind) return (km_arg){0};
    py->is_calling = true;
    return km_tensor_arg(km_py_as_tensor(
        py, km_py_call_with(py, function, PY_ITEMS(km_py_tensor(py, given->x, NULL)))));
}

/* Keras 3's .keras, and Python itself, give the name of Keras's own function as a plain string. */
static bool may_mean_the_users(const km_call *call, const char *name)
{
    const km_layer *layer = call->layer;
    const py_code *code = (py_code *)layer->family->user_code;
    bool is_plain = km_json_get(layer->entry, "module") &&
                    km_equal(km_json_string(layer->config, "activation"), name);
    return defines(code, name, AST_DEF) && !km_lookup(&code->histories, layer) &&
           !(is_plain && km_keras_has(call, KM_NAMES_MODULES));
}

static km_value *apply(km_call *call, const char *name, km_value *x)
{
    if (km_is_built_in_activation(name) && !may_mean_the_users(call, name)) return NULL;
    return km_source_enter(call, apply_function, &(application){name, x}).value;
}

static km_arg find_states(py_world *w, km_call *cell, const void *context)
{
    km_py *py = &w->py;
    km_value *x = (km_value *)context;
    py_layer *self = km_source_layer_of(
        w, km_source_wrapped(cell->layer) ? km_source_wrapped(cell->layer) : cell->layer);
    py_value batch =
        km_py_item(py, km_py_attribute(py, km_py_tensor(py, x, NULL), "shape"), py_int(0));
    if (km_source_overrides(py, self, "get_initial_state")) {
        py_arguments arguments = {0};
        km_py_put(py, &arguments.keywords, "batch_size", batch);
        if (!py_keras_has(py, KM_HAS_OPS))
            km_py_put(py, &arguments.keywords, "dtype", py_str("float32"));
        return km_source_result(
            py, km_py_call(py, km_py_attribute(py, self->self, "get_initial_state"), &arguments));
    }
    py_value sizes = km_py_attribute(py, self->self, "state_size");
    const py_list *each = py_is_sequence(sizes) && !sizes.list->is_shape
                              ? sizes.list
                              : &(py_list){.items = &sizes, .count = 1};
    km_arg states = km_list_arg(cell->p, each->count);
    for (int i = 0; i < each->count; i++) {
        km_shape shape = km_py_to_shape(py, each->items[i]);
        km_shape_insert(&shape, 0, km_dim(x, 0));
        states.items[i] = km_tensor_arg(km_fill(cell->p, KM_FLOAT32, shape, 0));
    }
    return states;
}

static km_arg initial_states(km_call *cell, km_value *x)
{
    const km_layer_kind *kind = cell->layer->kind;
    bool is_python = kind == &km_python_kind || kind == &km_forwarding_kind;
    return is_python ? km_source_enter(cell, find_states, x) : (km_arg){0};
}

static km_layer *make_model(km_family *family, cJSON *architecture, km_dialect dialect)
{
    py_code *code = (py_code *)family->user_code;
    code->dialect = dialect;
    km_layer like = {.family = family, .dialect = dialect};
    code->origin = km_new_model_layer(family->arena, &like, "model");
    code->bench = code->origin->graph;
    bool is_whole = km_is_model_entry(architecture) && !code->sources.architecture;
    if (is_whole || !(code->sources.files.count || km_source_host_key(family, architecture)))
        return NULL;
    code->model_entry = architecture;
    const km_checker *checker = km_need_part(km_checker_role);
    return checker->make_model(family, architecture, km_source_make_model);
}

bool km_source_attach(km_family *family, const char *json)
{
    py_code *code = KM_NEW(family->arena, py_code);
    bool has_source = !km_equal(json, "null"); /* or else only the host's traced classes */
    if (has_source) code->sources = km_py_read_sources(family->arena, json);
    code->hooks = (km_user_code){
        .make_model = make_model,
        .check_weights = km_source_check_weights,
        .find_kind = find_kind,
        .apply = apply,
        .lower_lambda = has_source ? km_source_lower_lambda : NULL,
        .initial_states = initial_states,
        .pass_over = km_source_pass_over,
    };
    family->user_code = &code->hooks;
    return code->sources.architecture;
}
