/* The lifetimes of models, and of the family that they share. */
#include "keras/graph/graph.h"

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

void km_model_free(void *model)
{
    km_model *self = model;
    if (!self) return;
    km_session_free(self->session);
    self->session = NULL;
    while (self && !--self->references) {
        km_model *source = self->source;
        km_family *family = self->family;
        if (!self->is_a_layer) km_arena_free(self->arena);
        km_family_release(family);
        self = source;
    }
}

km_model *km_model_begin(km_family *family, km_model *source)
{
    km_current_budget = &family->budget;
    km_arena *arena = km_arena_deferred();
    km_model *model = KM_NEW(arena, km_model);
    *model = (km_model){.family = family, .arena = arena, .source = source, .references = 1};
    family->references++;
    if (source) source->references++;
    km_keep();
    km_defer(km_model_free, model);
    return model;
}

void km_model_finish(km_model *model, km_layer *layer)
{
    const km_list *inputs = &layer->graph->inputs;
    if (!inputs->count) km_fail(KM_BAD_GRAPH, "the model %q has no inputs", layer->name);
    km_input_spec *spec = model->specs = KM_ARRAY(model->arena, km_input_spec, inputs->count);
    KM_EACH (km_tensor, input, *inputs) {
        spec->shape = input->shape;
        if (input->shape.rank) spec->shape.dims[0] = KM_UNKNOWN; /* Keras takes any batch */
        spec++;
    }
    layer->is_built = true;
    model->layer = layer;
    model->session = km_session_new(km_lower_feeds, model);
}

km_model *km_model_from_config(km_family *family, cJSON *architecture, const char *keras_version)
{
#ifndef KM_FULL
    if (family->host_id) km_fail(KM_NEEDS_FULL, "customObjects need the full module");
#endif
    const char *class_name = km_json_string(architecture, "class_name");
    if (!class_name) km_fail(KM_BAD_FILE, "the JSON is not a Keras model: it has no class_name");
    if (!km_is_model_entry(architecture))
        km_fail(KM_UNSUPPORTED,
                "%q is a subclassed model or a lone layer, whose code is not in the file; wrap "
                "its layers in a Functional or Sequential model, and save that",
                class_name);
    km_model *model = km_model_begin(family, NULL);
    if (keras_version)
        km_json_set_text(family->arena, architecture, "keras_version", keras_version);
    km_layer *layer =
        km_read_layer(family, NULL, architecture, "model", km_find_dialect(architecture, NULL));
    km_check_batch_sizes(layer->graph);
    km_begin_lowering(family);
    family->is_tracing = true;
    km_trace_graph(layer->graph);
    km_model_finish(model, layer);
    km_keep();
    return model;
}
