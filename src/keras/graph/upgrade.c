/* Writing a Keras 1 or 2 layer for Keras 3, where that keeps its meaning. */
#include "keras/graph/extensions.h"

#include <string.h>

static const char unchanged_classes[] =
    "InputLayer Dense EinsumDense Embedding Masking Identity Activation ReLU LeakyReLU PReLU ELU "
    "Softmax Conv1D Conv2D Conv3D Conv1DTranspose Conv2DTranspose Conv3DTranspose DepthwiseConv1D "
    "DepthwiseConv2D SeparableConv1D SeparableConv2D AveragePooling1D AveragePooling2D "
    "AveragePooling3D MaxPooling1D MaxPooling2D MaxPooling3D GlobalAveragePooling1D "
    "GlobalAveragePooling2D GlobalAveragePooling3D GlobalMaxPooling1D GlobalMaxPooling2D "
    "GlobalMaxPooling3D BatchNormalization LayerNormalization GroupNormalization Normalization "
    "Rescaling Add Subtract Multiply Average Maximum Minimum Concatenate Reshape Flatten Permute "
    "RepeatVector ZeroPadding1D ZeroPadding2D ZeroPadding3D Cropping1D Cropping2D Cropping3D "
    "UpSampling1D UpSampling2D UpSampling3D Dropout SpatialDropout1D SpatialDropout2D "
    "SpatialDropout3D GaussianDropout GaussianNoise ActivityRegularization MultiHeadAttention "
    "SimpleRNN LSTM GRU Bidirectional TimeDistributed";
static const char recurrent_classes[] = "SimpleRNN LSTM GRU Bidirectional";
static const char classes_with_other_masks[] =
    "Add Subtract Multiply Average Maximum Minimum Concatenate BatchNormalization "
    "GroupNormalization Softmax MultiHeadAttention TimeDistributed";
static const char dropped_options[] =
    "batch_input_shape input_shape input_dtype input_length time_major implementation query_shape "
    "key_shape value_shape autocast dynamic";

static _Noreturn void refuse(const km_layer *layer, const char *reason)
{
    km_fail(KM_UNSUPPORTED, "in Keras 3, the Keras %d layer %q (%p) would change its meaning: %s",
            layer->dialect.major, layer->name, layer->class_name, reason);
}

static bool is_among(const char *classes, const km_layer *layer)
{
    return km_word_index(classes, layer->class_name) >= 0;
}

static bool holds_negative(const cJSON *option)
{
    if (!option) return false;
    for (const cJSON *item = option->child; item; item = item->next)
        if (holds_negative(item)) return true;
    return cJSON_IsNumber(option) && option->valuedouble < 0;
}

static void check_class(const km_layer *layer, const km_list *calls)
{
    if (!is_among(unchanged_classes, layer)) refuse(layer, "its class is gone or has changed");
    if (km_version_has(layer->dialect, KM_HAS_FIRST_LAYOUTS) &&
        (layer->children.count || strstr(layer->class_name, "Transpose")))
        refuse(layer, "its weights have another layout");
    unsigned keeps = layer->kind->flags & KM_KEEPS_MASK;
    bool masks_differ =
        is_among(classes_with_other_masks, layer) || (keeps && keeps != KM_KEEPS_MASK);
    KM_EACH (km_node, call, *calls) {
        if (is_among(recurrent_classes, layer) && call->inputs.count &&
            !km_is_slot(call->args->child))
            refuse(layer, "its initial state is given among its inputs");
        KM_EACH (km_tensor, input, call->inputs)
            if (input->has_mask && masks_differ) refuse(layer, "it treats masks differently");
    }
    const cJSON *config = layer->config;
    const char *gate = km_json_string(config, "recurrent_activation");
    bool has_gates = is_among("LSTM GRU", layer);
    if (km_equal(km_json_string(config, "activation"), "hard_sigmoid") ||
        (has_gates && (!gate || km_equal(gate, "hard_sigmoid"))))
        refuse(layer, "hard_sigmoid has another slope");
    if (cJSON_IsTrue(km_json_get(config, "time_major"))) refuse(layer, "time_major is gone");
    if (km_version_has(layer->dialect, KM_UPSAMPLES_FROM_CORNER) &&
        km_equal(km_json_string(config, "interpolation"), "bilinear"))
        refuse(layer, "it interpolates between other points");
    if (holds_negative(km_json_get(config, "attention_axes")))
        refuse(layer, "negative attention_axes count from another axis");
}

static bool is_dropped(const km_layer *layer, const char *key)
{
    bool is_per_channel = km_starts_with(layer->class_name, "Depthwise") ||
                          km_starts_with(layer->class_name, "Separable");
    if (is_per_channel && km_word_index("kernel_regularizer kernel_constraint", key) >= 0)
        return true;
    if (km_equal(key, "groups")) return is_per_channel || strstr(layer->class_name, "Transpose");
    return km_word_index(dropped_options, key) >= 0 || km_ends_with(key, "initializer");
}

static cJSON *upgrade_entry(km_arena *arena, const km_layer *layer, const km_list *calls);

static cJSON *upgrade_option(km_arena *arena, const km_layer *layer, const cJSON *option,
                             const km_list *calls)
{
    const char *key = option->string;
    const cJSON *value = km_json_untupled(option);
    if (km_equal(key, "dtype") && cJSON_IsObject(value))
        value = km_json_get(km_json_get(value, "config"), "name");
    if (km_equal(key, "axis") && is_among("BatchNormalization", layer) && cJSON_IsArray(value)) {
        if (!value->child || value->child->next) refuse(layer, "it takes only one axis");
        value = value->child;
    }
    cJSON *upgraded = value ? km_json_alias(arena, value) : km_json_new(arena, cJSON_NULL);
    if (km_word_index("layer backward_layer", key) >= 0 && cJSON_IsObject(option)) {
        km_layer *child = km_map_find(&layer->child_index, key);
        if (!child) child = km_map_find(&layer->child_index, "forward_layer");
        if (!child || child->graph) refuse(layer, "it wraps a model");
        upgraded = upgrade_entry(arena, child, calls);
    }
    bool is_slope = km_equal(key, "alpha") && is_among("LeakyReLU", layer);
    upgraded->string = is_slope ? "negative_slope" : option->string;
    return upgraded;
}

static cJSON *upgrade_entry(km_arena *arena, const km_layer *layer, const km_list *calls)
{
    cJSON *entry = km_json_new(arena, cJSON_Object), *config = km_json_new(arena, cJSON_Object);
    if (layer->graph) {
        bool is_sequential = layer->graph->is_sequential;
        km_json_set_text(arena, entry, "module", km_module_of_model(layer));
        km_json_set_text(arena, entry, "class_name", is_sequential ? "Sequential" : "Functional");
        return entry;
    }
    km_json_set_text(arena, entry, "class_name", layer->class_name);
    km_json_set(entry, "config", config);
    const km_custom_objects *objects = km_need_part(km_custom_objects_role);
    if (objects->find_kind(layer)) {
        config->child = layer->config->child;
        km_json_set_text(arena, entry, "registered_name", layer->class_name);
        return entry;
    }
    check_class(layer, calls ? calls : &(km_list){0});
    km_json_set_text(arena, entry, "module", "keras.layers");
    for (const cJSON *option = layer->config->child; option; option = option->next)
        if (!is_dropped(layer, option->string))
            km_json_append(config, upgrade_option(arena, layer, option, calls));
    const cJSON *shape = km_json_get(layer->config, "batch_input_shape");
    if (layer->kind == &km_input_kind && shape)
        km_json_set(config, "batch_shape", km_json_alias(arena, km_json_untupled(shape)));
    if (is_among("GRU", layer) && !km_json_get(config, "reset_after"))
        km_json_set(config, "reset_after", km_json_new(arena, cJSON_False));
    return entry;
}

const km_feature km_upgrading = {km_upgrader_role, &(const km_upgrader){upgrade_entry}};
