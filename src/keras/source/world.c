/* Entering Python from the graph, and replaying it. */
#include "keras/source/source.h"

#include "tensor/tensor.h"

#include <string.h>

static const py_native *const NATIVES[] = {
    km_source_layer_natives,    km_source_stock_natives,
    km_source_model_natives,    km_source_variable_natives,
    km_source_config_natives,   km_source_lambda_natives,
    km_source_internal_natives, NULL,
};
static const py_host HOST = {
    .natives = NATIVES, .find_class = km_source_find_class, .record = km_source_record};

static py_world *world_for(const km_call *call)
{
    km_program *root = call->p->root;
    if (root->front_end_state) return root->front_end_state;
    py_world *w = KM_NEW(root->arena, py_world);
    w->family = call->layer->family;
    w->code = (py_code *)w->family->user_code;
    km_py_start(&w->py, root, &w->code->sources, &HOST);
    return root->front_end_state = w;
}

typedef struct {
    py_world *w;
    km_call *call;
    py_entry body;
    const void *context;
    km_arg result;
} entry;

static void run_entry(void *context)
{
    entry *e = context;
    km_defer(km_source_note_failure, e->w);
    e->result = e->body(e->w, e->call, e->context);
    km_keep();
    e->w->code->failure = (py_failure){0};
}

km_arg km_source_enter(km_call *call, py_entry body, const void *context)
{
    py_world *w = world_for(call), outside = *w;
    km_py *py = &w->py;
    km_py_allow_more(py);
    py->caller = km_caller_of(call);
    py->caller.stream = km_stream_of(call->layer);
    py->caller.apply_supplied = NULL; /* Python names the function that it means */
    py->maker = call->layer;
    w->lowering = call->lowering;
    int depth = call->lowering->depth;
    entry e = {.w = w, .call = call, .body = body, .context = context};
    const char *chain = NULL;
    km_status status = km_py_try(py, run_entry, &e, &chain);
    km_py_resume(py, &outside.py);
    w->lowering = outside.lowering;
    w->root = outside.root;
    w->root_layer = outside.root_layer;
    w->first_calls = outside.first_calls;
    call->lowering->depth = depth;
    if (!status) return e.result;
    km_blame = NULL; /* the message names the layer already */
    km_fail(status, "%s%s", km_error_message(), chain);
}

bool km_source_is_first(const py_world *w)
{
    return w->py.caller.p->is_symbolic && w->lowering->is_tracing;
}

/* By whose code makes it, at which call, and how many times that has happened before. */
void **km_source_slot(py_world *w, const char *what)
{
    km_py *py = &w->py;
    const py_layer *maker = km_lookup(&w->layers, py->maker);
    if (maker && maker->is_passing) return NULL;
    uint64_t key[] = {(uintptr_t)py->maker, (uintptr_t)(py->scope ? py->scope->at : NULL),
                      km_hash(0, what, strlen(what)), 0};
    int *count = km_map_get(&w->counts, key, sizeof key);
    if (!count) km_map_set(py->arena, &w->counts, key, sizeof key, count = KM_NEW(py->arena, int));
    key[3] = (uint64_t)(*count)++;
    km_py_spend(py, 200);
    void **slot = km_map_get(&w->code->made, key, sizeof key);
    if (slot || !km_source_is_first(w)) return slot;
    km_map_set(w->family->arena, &w->code->made, key, sizeof key,
               slot = KM_NEW(w->family->arena, void *));
    return slot;
}

py_history *km_source_history(py_world *w, km_layer *layer)
{
    py_history *history = km_lookup(&w->code->histories, layer);
    if (!history)
        km_relate(w->family->arena, &w->code->histories, layer,
                  history = KM_NEW(w->family->arena, py_history));
    return history;
}

km_call km_source_call(py_world *w, km_layer *layer)
{
    return (km_call){
        .p = w->py.caller.p,
        .lowering = w->lowering,
        .layer = layer,
        .args.kind = KM_ARG_LIST,
        .keywords.kind = KM_ARG_DICT,
        .training = w->py.caller.training,
    };
}

/* Makes the object of a layer that a config describes, or evaluates the `architecture` option. */
static py_value make_root(py_world *w, km_layer *layer)
{
    km_py *py = &w->py;
    km_py outside = *py;
    py->maker = layer;
    py->is_calling = false;
    km_source_history(w, layer);
    py_value made;
    if (layer == w->code->origin) {
        km_py_push_scope(py, km_py_module_of(py, w->code->sources.files.items[0]), NULL,
                         w->code->sources.architecture);
        made = km_py_evaluate(py, w->code->sources.architecture);
    } else {
        made = km_source_construct(py, km_source_from_json(py, km_source_bare_entry(py, layer)));
    }
    km_py_resume(py, &outside);
    return made;
}

py_value km_source_architecture(py_world *w)
{
    if (!w->architecture.kind && w->code->sources.architecture) {
        w->architecture = PY_NONE_VALUE;
        w->architecture = make_root(w, w->code->origin);
    }
    return w->architecture;
}

py_layer *km_source_layer_of(py_world *w, km_layer *layer)
{
    km_py *py = &w->py;
    py_layer *found = km_lookup(&w->layers, layer);
    if (found) return found;
    km_py_enter(py);
    km_layer *maker = km_source_history(w, layer)->maker;
    if (!maker) {
        py_value made = make_root(w, layer);
        if (!km_source_layer(made)) km_py_expected(py, "a layer", made);
        km_relate(py->arena, &w->layers, layer, km_source_layer(made));
    } else if (maker == w->code->origin) {
        km_source_architecture(w);
    } else {
        km_source_rebuild(w, km_source_layer_of(w, maker));
    }
    py->depth--;
    found = km_lookup(&w->layers, layer);
    if (!found)
        km_fail(KM_UNSUPPORTED,
                "the layer %q was made inside a call, so it cannot run apart from it", layer->name);
    return found;
}

py_arguments km_source_arguments(km_py *py, const km_call *call)
{
    py_arguments arguments = {.positional = *km_py_from_arg(py, &call->args).list,
                              .keywords = *km_py_from_arg(py, &call->keywords).dict};
    km_py_remove(py, &arguments.keywords,
                 py_str("training")); /* the call has the flag that counts */
    return arguments;
}

km_arg km_source_result(km_py *py, py_value result)
{
    py_list leaves = km_py_leaves(py, result);
    for (int i = 0; i < leaves.count; i++)
        if (py_is_given(leaves.items[i]) && leaves.items[i].kind != PY_TENSOR)
            leaves.items[i] = km_py_tensor(py, km_py_as_tensor(py, leaves.items[i]), NULL);
    return km_py_to_arg(py, km_py_pack(py, result, &leaves));
}

/* ---- Calls from the graph ---- */

static km_arg call_object(py_world *w, km_call *call, const void *target)
{
    km_py *py = &w->py;
    km_layer *layer = (km_layer *)target;
    py_layer *self = km_source_layer_of(w, layer);
    bool is_root = !km_source_history(w, layer)->maker;
    if (is_root) {
        w->root = self;
        w->root_layer = layer;
    }
    py_arguments arguments = km_source_arguments(py, call);
    km_arg result = km_source_result(py, km_py_call(py, self->self, &arguments));
    if (is_root && !layer->is_built) km_source_place(w, self, layer);
    return result;
}

typedef struct {
    km_call *call;
    py_entry body;
    const void *context;
    km_arg result;
} attempt;

static void run_attempt(void *context)
{
    attempt *a = context;
    a->result = km_source_enter(a->call, a->body, a->context);
}

static km_value *with_sizes(km_program *p, const km_value *x, int guess, bool *has_changed)
{
    km_shape shape = x->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] == KM_UNKNOWN) shape.dims[axis] = axis ? 8 * guess : guess + 1;
    *has_changed |= !km_shapes_equal(&shape, &x->shape);
    return km_undecided(p, x->dtype, shape);
}

static km_arg guessed(km_program *p, km_arg x, int guess, bool *has_changed)
{
    if (x.kind == KM_ARG_TENSOR && !x.value->is_constant) {
        x.value = with_sizes(p, x.value, guess, has_changed);
        x.mask = x.mask ? with_sizes(p, x.mask, guess, has_changed) : NULL;
    }
    const km_arg *items = x.items;
    x.items = km_list_arg(p, x.count).items;
    for (int i = 0; i < x.count; i++) x.items[i] = guessed(p, items[i], guess, has_changed);
    return x;
}

static km_value *common_part(km_program *p, const km_value *first, const km_value *second)
{
    km_shape shape = first->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] != second->shape.dims[axis]) shape.dims[axis] = KM_UNKNOWN;
    return km_undecided(p, first->dtype, shape);
}

/*
 * Code may need a size that only a plan knows, as for a loop over the steps. Its outputs are then
 * found by tracing it at two sizes.
 */
km_arg km_source_enter_or_guess(km_call *call, py_entry body, const void *context)
{
    km_program *p = call->p;
    if (!p->is_symbolic) return km_source_enter(call, body, context);
    attempt plain = {.call = call, .body = body, .context = context};
    km_status status = km_try(run_attempt, &plain);
    if (!status) return plain.result;
    km_arg results[2];
    km_list outputs[2] = {{0}};
    for (int i = 0; i < 2; i++) {
        km_call sized = *call;
        bool has_changed = false;
        sized.args = guessed(p, call->args, i + 1, &has_changed);
        sized.keywords = guessed(p, call->keywords, i + 1, &has_changed);
        if (!has_changed || status == KM_LIMIT || status == KM_OUT_OF_MEMORY) km_fail_again();
        results[i] = km_source_enter(&sized, body, context);
        km_arg_flatten(p->arena, &results[i], &outputs[i]);
    }
    if (outputs[0].count != outputs[1].count)
        km_fail(KM_UNSUPPORTED, "how many tensors it gives depends on the input's size");
    for (int i = 0; i < outputs[0].count; i++) {
        km_arg *output = outputs[0].items[i], *other = outputs[1].items[i];
        output->value = common_part(p, output->value, other->value);
        output->mask =
            output->mask && other->mask ? common_part(p, output->mask, other->mask) : NULL;
    }
    return results[0];
}

static km_arg lower_python(km_call *call)
{
    return km_source_enter_or_guess(call, call_object, call->layer);
}

km_layer *km_source_wrapped(const km_layer *layer)
{
    const km_list *wrapped = &((py_code *)layer->family->user_code)->wrapped;
    const cJSON *position = km_json_get(layer->entry, "python_layer");
    return cJSON_IsNumber(position) && position->valueint >= 0 &&
                   position->valueint < wrapped->count
               ? wrapped->items[position->valueint]
               : NULL;
}

static km_arg lower_forwarding(km_call *call)
{
    return km_source_enter(call, call_object, km_source_wrapped(call->layer));
}

const km_layer_kind km_python_kind = {"Python", lower_python, 0, 0, NULL};
const km_layer_kind km_made_kind = {"Python", lower_python, 0, KM_HAS_NO_CONFIG, NULL};
const km_layer_kind km_forwarding_kind = {"Python", lower_forwarding, 0, KM_HAS_NO_CONFIG, NULL};
