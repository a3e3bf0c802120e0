/* Legacy .h5: the layers that have weights, in order, and each one's weights in order. */
#include "keras/graph/extensions.h"
#include "keras/weights/bind-parts.h"

typedef struct {
    km_layer *layer;
    km_list weights;
} weighted_layer;

/* How well an order of a layer's weights suits the file's: by shapes, and then by names. */
static int64_t score(const km_list *weights, const km_list *tensors)
{
    int64_t total = 0;
    if (weights->count != tensors->count) return -1;
    for (int i = 0; i < weights->count; i++) {
        const km_parameter *parameter = weights->items[i];
        const km_stored *stored = tensors->items[i];
        total += km_bind_fits(parameter, stored) ? INT32_MAX : 0;
        total += km_names_variable(stored->name, parameter->name) ? 2 : 0;
        total += km_contains(stored->name, parameter->layer->name);
    }
    return total;
}

static void add_by_nature(km_store *store, const km_list *weights, bool trainable, km_list *order)
{
    KM_EACH (km_parameter, parameter, *weights)
        if (parameter->trainable == trainable) km_list_add(store->arena, order, parameter);
}

/*
 * A nested model lists its trainable weights first, or goes layer by layer, depending on the
 * version; and old configs do not say that a model was frozen. The usual order wins a tie.
 */
static km_list choose_order(km_store *store, const weighted_layer *entry, const km_list *tensors)
{
    km_list orders[3] = {entry->weights};
    if (!entry->layer->graph && !entry->layer->children.count) return orders[0];
    km_list members = km_sublayers(store->arena, entry->layer);
    KM_EACH (km_layer, member, members) {
        km_list own = {0};
        km_layer_weights(store->arena, member, &own);
        KM_EACH (km_parameter, parameter, own) km_list_add(store->arena, &orders[1], parameter);
    }
    add_by_nature(store, &orders[1], true, &orders[2]);
    add_by_nature(store, &orders[1], false, &orders[2]);
    int best = 0;
    for (int i = 1; i < KM_LENGTH(orders); i++)
        if (score(&orders[i], tensors) > score(&orders[best], tensors)) best = i;
    return orders[best];
}

static void bind_layer(km_store *store, const weighted_layer *entry, const km_saved_layer *saved)
{
    const km_list *tensors = &saved->tensors;
    if (entry->weights.count != tensors->count)
        km_bind_fail_count(store, entry->layer, entry->weights.count, tensors->count);
    km_list order = choose_order(store, entry, tensors);
    const km_custom_objects *objects = km_find_part(km_custom_objects_role);
    if (objects) objects->order_weights(store->arena, &order, tensors);
    for (int i = 0; i < order.count; i++) {
        km_parameter *parameter = order.items[i];
        if (store->is_theano && km_contains(parameter->layer->class_name, "Conv"))
            km_fail(KM_UNSUPPORTED,
                    "%q was saved with Theano, whose convolution kernels are flipped. Convert it "
                    "to the TensorFlow backend.",
                    store->file->name);
        km_bind(parameter, tensors->items[i]);
    }
}

/* The file's layers, without the state that preprocessing layers took while they were built. */
static km_list remaining_layers(km_store *store, km_map *by_name)
{
    km_list layers = {0};
    KM_EACH (km_saved_layer, saved, store->layers) {
        km_list all = saved->tensors;
        saved->tensors = (km_list){0};
        KM_EACH (km_stored, stored, all)
            if (!stored->is_used) km_list_add(store->arena, &saved->tensors, stored);
        if (!saved->tensors.count) continue;
        km_list_add(store->arena, &layers, saved);
        km_map_put(store->arena, by_name, saved->name, saved);
    }
    return layers;
}

static void bind_by_order(km_store *store, km_layer *model)
{
    km_map by_name = {0};
    km_list saved = remaining_layers(store, &by_name);
    km_list layers = km_sublayers(store->arena, model);
    km_list weighted = {0};
    /* Old versions ordered layers otherwise, so names decide where they must be the same. */
    bool use_names = store->shares_names;
    KM_EACH (km_layer, layer, layers) {
        weighted_layer *entry = KM_NEW(store->arena, weighted_layer);
        entry->layer = layer;
        km_layer_legacy_weights(store->arena, layer, &entry->weights);
        if (!entry->weights.count) continue;
        km_list_add(store->arena, &weighted, entry);
        use_names = use_names && km_map_find(&by_name, layer->name);
    }
    for (int i = 0; i < weighted.count; i++) {
        const weighted_layer *entry = weighted.items[i];
        if (i >= saved.count) km_bind_fail_count(store, entry->layer, entry->weights.count, 0);
        bind_layer(store, entry,
                   use_names ? km_map_find(&by_name, entry->layer->name) : saved.items[i]);
    }
    KM_EACH (km_saved_layer, layer, saved) {
        const km_stored *first = layer->tensors.items[0];
        if (!first->is_used) km_bind_fail_spare(store, first);
    }
}

const km_feature km_order_binder = {km_binders_role,
                                    (const km_binder[]){{KM_BY_ORDER, bind_by_order}, {0}}};
