#include "keras/graph/extensions.h"
#include "keras/weights/bind-parts.h"

#include <string.h>

void(km_bind_fail)(const km_store *store, const km_layer *layer, const char *format, ...)
{
    km_text text = {.arena = store->arena};
    va_list arguments;
    va_start(arguments, format);
    km_text_format_list(&text, format, arguments);
    va_end(arguments);
    const km_custom_objects *objects = km_find_part(km_custom_objects_role);
    if (objects && layer) objects->add_candidates(&text, (km_store *)store, layer);
    /* A cell or a projection is known by the layer that owns it. */
    while (layer && layer->parent && !layer->parent->graph) layer = layer->parent;
    km_origin origin = {layer ? layer->name : NULL, layer ? layer->class_name : NULL};
    km_blame = layer ? &origin : NULL;
    km_fail(KM_BAD_WEIGHTS, "%s. Were the weights in %q saved from this model?", text.data,
            store->file->name);
}

void km_bind_fail_count(const km_store *store, const km_layer *layer, int needed, int found)
{
    km_bind_fail(store, layer, "it has %d weights, but the file has %d for it", needed, found);
}

static const char *described(const km_store *store, const km_parameter *parameter)
{
    return km_format(store->arena, parameter->declared_at ? "%q (%s)" : "%q", parameter->name,
                     parameter->declared_at);
}

void km_bind_fail_missing(const km_store *store, const km_parameter *parameter)
{
    km_bind_fail(store, parameter->layer, "the file lacks its %s, of shape %S",
                 described(store, parameter), &parameter->weight.shape);
}

void km_bind_fail_spare(const km_store *store, const km_stored *stored)
{
    km_bind_fail(store, NULL, "no layer takes the saved weight %q, of shape %S", stored->name,
                 &stored->shape);
}

bool km_bind_fits(const km_parameter *parameter, const km_stored *stored)
{
    km_shape shape = stored->shape;
    const km_shape *needed = &parameter->weight.shape;
    /* Keras 1 kept a Conv1D kernel as a 2D one, one column wide. */
    if (shape.rank == 4 && needed->rank == 3 && shape.dims[1] == 1 &&
        km_version_has(parameter->layer->dialect, KM_HAS_FIRST_LAYOUTS))
        km_shape_remove(&shape, 1);
    return km_shapes_equal(&shape, needed);
}

km_role km_compression_role = "compression";

/* Expanded, a weight of this many bytes costs more than fetching a larger module. */
enum { WORTH_ASKING_BYTES = 1 << 19 };

void km_bind(km_parameter *parameter, km_stored *stored)
{
    km_weight *weight = &parameter->weight;
    const km_store *store = parameter->layer->family->store;
    if (!km_bind_fits(parameter, stored))
        km_bind_fail(store, parameter->layer, "its %s has shape %S, but the file's %q has shape %S",
                     described(store, parameter), &weight->shape, stored->name, &stored->shape);
    km_stored_check(stored, weight->dtype);
    if (km_holds_halves(stored) && km_stored_bytes(stored) >= WORTH_ASKING_BYTES)
        km_prefer_full_module();
    const km_compression *compression = km_find_part(km_compression_role);
    if (!compression || !compression->keep(stored, weight))
        km_stored_read(stored, weight->dtype, km_weight_write(weight));
    stored->is_used = true;
}

bool km_names_variable(const char *saved_name, const char *name)
{
    const char *base = km_base_name(saved_name);
    if (!km_starts_with(base, name)) return false;
    const char *rest = base + strlen(name);
    if (*rest == '_' && rest[1] >= '0' && rest[1] <= '9') return true; /* TensorFlow's "kernel_1" */
    return !*rest || *rest == ':';
}

bool km_contains(const char *text, const char *part)
{
    for (int i = 0; text[i] && i < KM_MAX_NAME; i++)
        if (text[i] == *part && km_starts_with(text + i, part)) return true;
    return false;
}

void *km_place_of(const km_store *store, const km_layer *layer)
{
    return km_lookup(&store->places, layer);
}

void km_set_place(km_store *store, const km_layer *layer, void *place)
{
    km_relate(store->arena, &store->places, layer, place);
}

static void expect_no_weights(const km_layer *model)
{
    km_list weights = {0};
    km_layer_weights(km_arena_deferred(), model, &weights);
    km_undo();
    if (weights.count)
        km_fail(KM_BAD_WEIGHTS, "The model's JSON holds its architecture but no weights. Pass the "
                                "file that save_weights() wrote as the `weights` option.");
}

km_role km_binders_role = "binders";

void km_bind_weights(km_store *store, km_layer *model)
{
    if (!store) {
        expect_no_weights(model);
        return;
    }
    KM_EACH_ROW (km_binder, binder, km_binders_role, bind)
        if (binder->layout == store->layout) binder->bind(store, model);
    km_reader_settle(store->file->reader);
}
