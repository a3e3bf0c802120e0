/* The lifetimes of models, and of the family that they share. */
#include "keras/graph/extensions.h"

void km_family_release(void *family)
{
    km_family *self = family;
    if (!self || --self->references) return;
    km_arena_free(self->arena);
    if (km_current_budget == &self->budget) km_current_budget = NULL;
    km_free(self);
}

km_family *km_family_new(uint64_t max_memory, int host_id)
{
    km_current_budget = NULL;
    km_family *family = km_allocate_zeroed(sizeof *family);
    family->references = 1;
    family->budget.limit = max_memory;
    family->host_id = host_id;
    km_defer(km_family_release, family);
    km_current_budget = &family->budget;
    family->arena = km_arena_new();
    km_keep();
    return family;
}

/* A model's arena stays while one that was cut from it points there. */
static void release_model(km_model *model)
{
    km_keras_model *self = (km_keras_model *)model;
    while (self && !--self->references) {
        km_keras_model *source = self->source;
        km_family *family = self->family;
        if (!self->is_a_layer) km_arena_free(self->arena);
        km_family_release(family);
        self = source;
    }
}

static const km_front_end KERAS = {"a Keras model", km_lower_feeds, release_model};

km_keras_model *km_keras(km_model *model)
{
    if (model->front_end != &KERAS)
        km_fail(KM_UNSUPPORTED, "this needs %s, and has no meaning for %s.", KERAS.name,
                model->front_end->name);
    km_current_budget = model->budget;
    return (km_keras_model *)model;
}

km_keras_model *km_model_begin(km_family *family, km_keras_model *source)
{
    km_current_budget = &family->budget;
    km_arena *arena = km_arena_deferred();
    km_keras_model *model = KM_NEW(arena, km_keras_model);
    *model = (km_keras_model){
        .base = {.front_end = &KERAS, .budget = &family->budget, .host_id = family->host_id},
        .family = family,
        .arena = arena,
        .source = source,
        .references = 1,
    };
    family->references++;
    if (source) source->references++;
    model->base.is_exact = source && source->base.is_exact;
    km_keep();
    km_defer(km_model_free, model);
    return model;
}

void km_model_finish(km_keras_model *model, km_layer *layer)
{
    const km_list *inputs = &layer->graph->inputs;
    if (!inputs->count) km_fail(KM_BAD_GRAPH, "the model %q has no inputs", layer->name);
    km_input_spec *spec = model->base.inputs = KM_ARRAY(model->arena, km_input_spec, inputs->count);
    KM_EACH (km_tensor, input, *inputs) {
        spec->name = input->node->layer->name;
        spec->dtype = input->dtype;
        spec->is_optional = km_is_optional(input);
        spec->declared = spec->allowed = input->shape;
        for (int axis = 0; axis < input->shape.rank; axis++) /* Keras takes any batch */
            if (!axis || input->node->layer->takes_any_size) spec->allowed.dims[axis] = KM_UNKNOWN;
        spec++;
    }
    layer->is_built = true;
    model->layer = layer;
    model->base.input_count = inputs->count;
    model->base.session = km_session_new(&model->base);
}

static km_layer *read_model(km_family *family, cJSON *architecture, km_dialect dialect)
{
    const char *class_name = km_json_string(architecture, "class_name");
    if (!class_name) km_fail(KM_BAD_FILE, "the JSON is not a Keras model: it has no class_name");
    if (!km_is_model_entry(architecture)) {
        const km_checker *checker = km_find_part(km_checker_role);
        if (checker) checker->note_missing_model(family, architecture);
        km_fail(KM_UNSUPPORTED,
                "%q is a subclassed model or a lone layer, whose code is not in the file; give "
                "its source as the `python` option, or a traced class in customObjects",
                class_name);
    }
    km_layer *layer = km_read_layer(family, NULL, architecture, "model", dialect);
    km_check_batch_sizes(layer->graph);
    km_trace_graph(&(km_lowering){.is_tracing = true}, layer->graph);
    return layer;
}

km_model *km_model_from_config(km_family *family, cJSON *architecture, const char *keras_version)
{
    if (family->host_id) km_need_part(km_custom_objects_role);
    km_keras_model *model = km_model_begin(family, NULL);
    if (keras_version && cJSON_IsObject(architecture))
        km_json_set_text(family->arena, architecture, "keras_version", keras_version);
    km_dialect dialect = km_find_dialect(architecture, NULL);
    const km_user_code *code = family->user_code;
    km_layer *layer = code ? code->make_model(family, architecture, dialect) : NULL;
    km_model_finish(model, layer ? layer : read_model(family, architecture, dialect));
    if (code) code->check_weights(family);
    km_keep();
    return &model->base;
}
