/*
 * Keras reads an .h5, a SavedModel and a .keras with different code. This respells what only the
 * older readers, or TensorFlow.js, understand.
 */
#include "keras/layers/operation-entries.h"
#include "keras/saving/saving.h"

typedef struct {
    km_arena *arena;
    km_map sliced; /* the tensor that each SlicingOpLambda reads, by the layer's name */
} respelling;

static bool is_class(const cJSON *json, const char *name)
{
    return km_equal(km_json_string(json, "class_name"), name);
}

static bool is_ellipsis(const cJSON *json) { return is_class(json, "__ellipsis__"); }

static void find_sliced(respelling *r, const km_layer *model)
{
    km_list layers = {0};
    km_all_layers(r->arena, model, &layers);
    KM_EACH (km_layer, layer, layers) {
        if (!km_lists_layers(layer)) continue;
        KM_EACH (km_node, node, layer->graph->order) {
            if (!km_equal(node->layer->class_name, "SlicingOpLambda") || !node->inputs.count)
                continue;
            km_tensor *input = node->inputs.items[0];
            const km_tensor *namesake = km_map_find(&r->sliced, node->layer->name);
            if (namesake && namesake->shape.rank != input->shape.rank)
                km_fail(KM_UNSUPPORTED, "%q slices tensors of several ranks.", node->layer->name);
            km_map_put(r->arena, &r->sliced, node->layer->name, input);
        }
    }
}

/* Keras 2's .keras has no "...", so it becomes a ":" for each axis that it stands for. */
static cJSON *without_ellipsis(km_arena *arena, const cJSON *indices, int rank)
{
    static const char WHOLE_AXIS[] = "{\"start\":null,\"stop\":null,\"step\":null}";
    const cJSON *first = cJSON_IsArray(indices) ? indices->child : km_json_alias(arena, indices);
    int spare = rank;
    bool has_ellipsis = false;
    for (const cJSON *index = first; index; index = index->next) {
        has_ellipsis |= is_ellipsis(index);
        spare -= !cJSON_IsNull(index) && !is_ellipsis(index); /* null adds an axis */
    }
    if (!has_ellipsis) return NULL;
    cJSON *spelled = km_json_new(arena, cJSON_Array);
    for (const cJSON *index = first; index; index = index->next) {
        if (!is_ellipsis(index)) km_json_append(spelled, km_json_alias(arena, index));
        for (; is_ellipsis(index) && spare > 0; spare--)
            km_json_append(spelled, km_json_parse(arena, WHOLE_AXIS, sizeof WHOLE_AXIS - 1, "':'"));
    }
    return spelled;
}

static void respell_layer(respelling *r, cJSON *entry)
{
    const char *class_name = km_json_string(entry, "class_name");
    const char *module = km_json_string(entry, "module");
    const cJSON *config = km_json_get(entry, "config");
    if (km_equal(module, "kerasm"))
        km_fail(KM_UNSUPPORTED, "the layer %q (%p) is kerasm's own.",
                km_json_string(config, "name"), class_name);

    /* An .h5 names no modules, and Keras would look for an op among its layers. */
    if (module || !km_json_get(entry, "inbound_nodes") || km_json_get(config, "trainable")) return;
    const km_layer_kind *kind = km_find_layer_kind(class_name, NULL);
    if (kind && kind->flags & KM_IS_OPERATION)
        km_json_set_text(r->arena, entry, "module", km_operation_module(r->arena, class_name));
}

/* A copy. `sliced` is what the entry around `json` slices, if anything. */
static cJSON *respell(respelling *r, const cJSON *json, const km_tensor *sliced, bool drops_nulls)
{
    const char *key = json->string;
    if ((is_class(json, "__tuple__") || is_class(json, "TensorShape")) &&
        km_json_get(json, "items"))
        json = km_json_get(json, "items");
    if (is_class(json, "__bytes__") && km_json_get(json, "value"))
        json = km_json_get(json, "value");
    if (is_class(json, "SlicingOpLambda") && km_json_string(json, "name"))
        sliced = km_map_find(&r->sliced, km_json_string(json, "name"));
    const cJSON *spelled = sliced && km_equal(key, "slice_spec")
                               ? without_ellipsis(r->arena, json, sliced->shape.rank)
                               : NULL;
    if (spelled) json = spelled;

    /* TensorFlow.js writes null for an initializer's defaults. */
    drops_nulls |= key && km_ends_with(key, "_initializer");
    cJSON *copy = km_json_alias(r->arena, json);
    copy->string = (char *)key;
    copy->child = NULL;
    for (const cJSON *item = json->child; item; item = item->next)
        if (!(drops_nulls && cJSON_IsNull(item) && km_equal(key, "config")))
            km_json_append(copy, respell(r, item, sliced, drops_nulls));
    if (km_json_string(copy, "class_name")) respell_layer(r, copy);
    return copy;
}

cJSON *km_respell_for_keras(km_arena *arena, const cJSON *entry, const km_layer *model)
{
    respelling r = {.arena = arena};
    find_sliced(&r, model);
    return respell(&r, entry, NULL, false);
}
