/* Finding the row for a layer's class, and checking its options against it. */
#include "keras/graph/extensions.h"
#include "keras/weights/bind.h"

km_role km_layers_role = "layers";
km_role km_custom_objects_role = "customObjects";
km_role km_checker_role = "checking";
km_role km_operations_role = "keras.ops";
km_role km_keras_1_role = "Keras 1 configs";
km_role km_upgrader_role = "upgrading configs";

const km_layer_kind *km_find_layer_kind(const char *class_name, const char *module)
{
    /* keras.ops has an Add, a Reshape and so on of its own. */
    bool is_operation =
        module && (km_starts_with(module, "keras.src.ops") || km_starts_with(module, "keras.ops") ||
                   km_starts_with(module, "keras.src.activations"));
    KM_EACH_ROW (km_layer_kind, kind, km_layers_role, class_name)
        if (!is_operation && km_equal(kind->class_name, class_name) &&
            (!(kind->flags & KM_IS_OURS) || km_equal(module, "kerasm")))
            return kind;
    const km_operations *operations = km_find_part(km_operations_role);
    const km_layer_kind *kind = operations ? operations->find_kind(class_name, module) : NULL;
    if (!kind) km_miss_feature(class_name);
    return kind;
}

static void check_options(const km_layer *layer)
{
    static const char common[] = "name dtype trainable batch_input_shape batch_shape input_shape "
                                 "input_dtype autocast dynamic";
    if (!layer->kind->options) return;
    for (const cJSON *option = layer->config->child; option; option = option->next) {
        const char *key = option->string;
        if (cJSON_IsNull(option) || km_word_index(layer->kind->options, key) >= 0 ||
            km_word_index(common, key) >= 0 || km_ends_with(key, "initializer") ||
            km_ends_with(key, "regularizer") || km_ends_with(key, "constraint"))
            continue;
        km_text value = {.arena = km_arena_deferred()};
        km_json_write(&value, option);
        km_fail(KM_UNSUPPORTED,
                "unknown option %q, set to %q; a custom layer of this name can be "
                "given in customObjects",
                key, value.data);
    }
}

/* A class from anywhere but Keras may do anything, even under the name of one of Keras's own. */
static bool is_foreign(const cJSON *entry)
{
    const char *module = km_json_string(entry, "module");
    if (!module) return km_json_get(entry, "registered_name") != NULL;
    return !km_equal(module, "keras") && !km_starts_with(module, "keras.") &&
           !km_starts_with(module, "tf_keras") && !km_starts_with(module, "tensorflow.") &&
           !km_equal(module, "kerasm");
}

/*
 * Keras 3's .h5 names no modules, though keras.ops has an Add, a Softmax and so on of its own.
 * Keras writes "trainable" for a model and its layers, and not for an op. A person may write it
 * nowhere.
 */
static bool is_op_with_layer_name(const km_layer *layer)
{
    const char *class_name = layer->class_name;
    if (!km_version_has(layer->dialect, KM_HAS_OPS) || km_json_get(layer->config, "trainable"))
        return false;
    if (km_word_index("Add Subtract Multiply Maximum Minimum Dot Average Concatenate Reshape ReLU "
                      "Softmax",
                      class_name) < 0)
        return false;
    const cJSON *calls = km_json_get(layer->entry, "inbound_nodes");
    const cJSON *args = km_json_untupled(km_json_get(calls ? calls->child : NULL, "args"));
    bool has_two_args = args && args->child && args->child->next;
    return has_two_args || km_json_get(layer->config, "newshape") ||
           (calls && layer->parent && km_json_get(layer->parent->config, "trainable"));
}

/* What is inferred is written down, since a sub-model's JSON would no longer show it. */
static const char *module_of(const km_layer *layer)
{
    cJSON *entry = (cJSON *)layer->entry;
    if (!km_json_get(entry, "module") && is_op_with_layer_name(layer)) {
        bool is_activation = km_equal(layer->class_name, "ReLU");
        km_json_set_text(layer->arena, entry, "module",
                         is_activation ? "keras.src.activations.activations" : "keras.src.ops");
    }
    return km_json_string(entry, "module");
}

/* TensorFlow.js takes options in either case, and people who patch its JSON use both. */
static void spell_as_python(km_layer *layer)
{
    for (cJSON *option = layer->config->child; option; option = option->next) {
        option->string = km_snake_case(layer->arena, option->string);
        if (cJSON_IsString(option) && !km_equal(option->string, "name") &&
            km_word_index("channelsLast channelsFirst hardSigmoid", option->valuestring) >= 0)
            option->valuestring = km_snake_case(layer->arena, option->valuestring);
    }
}

static const km_layer_kind *find_kind(km_layer *layer)
{
    static const km_layer_kind *const own[] = {&km_input_kind, &km_loss_kind, &km_metric_kind};
    const char *module = module_of(layer);
    const km_custom_objects *objects = km_find_part(km_custom_objects_role);
    const km_layer_kind *custom = objects ? objects->find_kind(layer) : NULL;
    const km_user_code *code = layer->family->user_code;
    if (!custom && code) custom = code->find_kind(layer, false);
    if (custom) return custom;
    if (km_is_model_entry(layer->entry)) return &km_model_kind;
    if (is_foreign(layer->entry)) return NULL;
    if (km_version_has(layer->dialect, KM_HAS_FIRST_CONFIGS)) {
        const km_keras_1_reader *reader = km_need_part(km_keras_1_role);
        layer->config = km_json_copy(layer->arena, layer->config);
        layer->class_name = reader->modernize(layer->arena, layer->class_name, layer->config);
    }
    for (int i = 0; i < KM_LENGTH(own); i++)
        if (km_equal(layer->class_name, own[i]->class_name)) return own[i];
    return km_find_layer_kind(layer->class_name, module);
}

static void settle_kind(void *context)
{
    km_layer *layer = context;
    km_origin origin = {layer->name, layer->class_name, NULL};
    const km_origin *outer = km_blame;
    km_blame = &origin;
    const km_layer_kind *kind = find_kind(layer);
    if (!kind && layer->family->user_code) kind = layer->family->user_code->find_kind(layer, true);
    if (!kind)
        km_fail(KM_UNSUPPORTED,
                "%q is a class whose code is not in the file; give its source as the `python` "
                "option, or a traced class in customObjects",
                layer->class_name);
    layer->kind = kind;
    if (kind->options || kind == &km_input_kind) spell_as_python(layer);
    check_options(layer);
    km_blame = outer;
}

void km_settle_kind(km_layer *layer)
{
    const km_checker *checker = km_find_part(km_checker_role);
    if (checker)
        checker->settle_kind(layer, settle_kind);
    else
        settle_kind(layer);
}
