/* What Keras looks for in a .weights.h5, and where. weights/bind-path.c reads the same layout. */
#include "keras/preprocessing/vocabulary.h"
#include "keras/saving/saving.h"
#include "keras/weights/bind.h"

typedef struct {
    km_arena *arena;
    km_hdf5_writer *file;
    km_dialect dialect;
    km_list variables;
    km_map placed; /* a set of layers and parameters */
} listing;

static bool is_lora(const km_parameter *parameter)
{
    return km_starts_with(parameter->name, "lora_");
}

static void add(listing *l, km_variable variable)
{
    km_list_add(l->arena, &l->variables, km_arena_copy(l->arena, &variable, sizeof variable));
}

/* The config holds these too, but Keras reads them from here all the same. */
static void add_idf_weights(listing *l, const km_layer *layer, const char *path)
{
    const km_lookup_state *lookup = layer->cache;
    km_variable idf = {.dtype = KM_FLOAT32, .shape = KM_SHAPE(lookup->depth)};
    idf.constant = lookup->idf;
    idf.path = km_format(l->arena, "%svars/idf_weights", path);
    add(l, idf);
    if (!km_equal(layer->class_name, "TextVectorization")) return;
    idf.path = km_format(l->arena, "%s_lookup_layer/vars/idf_weights", path);
    add(l, idf);
}

static void add_own(listing *l, const km_layer *layer, const char *path)
{
    int count = 0;
    KM_EACH (km_parameter, parameter, layer->parameters) {
        km_note(l->arena, &l->placed, parameter);
        if (is_lora(parameter)) continue;
        add(l, (km_variable){.path = km_format(l->arena, "%svars/%d", path, count++),
                             .dtype = parameter->weight.dtype,
                             .shape = parameter->weight.shape,
                             .parameter = parameter});
    }
    const km_lookup_state *lookup = km_lookup_state_of(layer);
    if (lookup && lookup->idf) add_idf_weights(l, layer, path);
}

/* Keras 3 finds these by a property with no "_", before it comes to the private attribute. */
static const char *attribute_of(const listing *l, const km_layer *child)
{
    const km_layer *parent = child->parent;
    bool has_property =
        !child->has_exact_path && km_version_has(l->dialect, KM_SAVES_ATTRIBUTES_ASCENDING) &&
        km_equal(parent->class_name, "MultiHeadAttention") &&
        km_word_index("_query_dense _key_dense _value_dense _output_dense", child->attribute) >= 0;
    return child->attribute + has_property;
}

static void add_layer(listing *l, const km_layer *layer, const char *path)
{
    km_note(l->arena, &l->placed, layer);
    km_hdf5_add_group(l->file, path);
    add_own(l, layer, path);
    km_list members = km_sublayers(l->arena, layer);
    km_map names = {0};
    KM_EACH (km_layer, member, members) {
        bool is_placed = km_lookup(&l->placed, member);
        bool is_attribute = member->parent == layer && (member->has_exact_path || !layer->graph);
        const char *place = is_attribute ? attribute_of(l, member) : NULL;
        if (km_lists_layers(layer) &&
            (!is_placed || km_version_has(l->dialect, KM_COUNTS_LAYERS_MET_BEFORE))) {
            const char *name = km_snake_case(l->arena, member->class_name);
            name = km_unique_name(l->arena, &names, name);
            if (!place) place = km_format(l->arena, "layers/%s", name);
        }
        if (place && !is_placed)
            add_layer(l, member, km_format(l->arena, *place ? "%s%s/" : "%s", path, place));
    }
}

/* Keras 2 expects the total and the count of the mean that each add_metric() keeps. */
static void add_metrics(listing *l, const km_layer *model)
{
    static const float zero = 0;
    km_list layers = {0};
    km_map names = {0};
    km_all_layers(l->arena, model, &layers);
    KM_EACH (km_layer, layer, layers) {
        if (!km_equal(layer->class_name, "AddMetric")) continue;
        const char *name = km_unique_name(l->arena, &names, "mean");
        for (int i = 0; i < 2; i++)
            add(l, (km_variable){.path = km_format(l->arena, "metrics/%s/vars/%d", name, i),
                                 .dtype = KM_FLOAT32,
                                 .constant = &zero});
    }
}

km_list km_saving_variables(km_arena *arena, km_hdf5_writer *file, const km_layer *model,
                            km_dialect dialect)
{
    listing l = {.arena = arena, .file = file, .dialect = dialect};
    km_hdf5_add_group(file, "vars"); /* which Keras 2 opens even if it is empty */
    add_layer(&l, model, "");
    add_metrics(&l, model);
    km_list parameters = {0};
    km_layer_weights(arena, model, &parameters);
    KM_EACH (km_parameter, parameter, parameters)
        if (!km_lookup(&l.placed, parameter))
            km_fail(KM_UNSUPPORTED,
                    "the weight %q of %q cannot be saved, since the layer that holds it is not in "
                    "this model.",
                    parameter->name, parameter->layer->name);
    return l.variables;
}

static void *read_weight(km_arena *arena, const km_weight *weight)
{
    void *values = km_arena_take(arena, km_tensor_bytes(weight->dtype, &weight->shape), 1);
    km_weight_read(weight, values);
    return values;
}

/* Keras saves a kernel with LoRA's update added, and starts the update from zero again. */
static void merge_lora(km_arena *arena, const km_parameter *kernel, float *values)
{
    const km_layer *layer = kernel->layer;
    const km_weight *factors[2] = {0};
    KM_EACH (km_parameter, parameter, layer->parameters)
        if (is_lora(parameter)) factors[km_ends_with(parameter->name, "_b")] = &parameter->weight;
    if (!factors[0] || !factors[1]) return;
    const float *down = read_weight(arena, factors[0]), *up = read_weight(arena, factors[1]);
    int rank = factors[1]->shape.dims[0], columns = factors[1]->shape.dims[1];
    int rows = km_shape_count(&factors[0]->shape) / rank;
    const cJSON *alpha = km_json_get(layer->config, "lora_alpha");
    float scale = cJSON_IsNumber(alpha) ? (float)(alpha->valuedouble / rank) : 1;
    for (int i = 0; i < rank * columns; i++) {
        if (up[i] == 0) continue;
        if (kernel->weight.dtype != KM_FLOAT32)
            km_fail(KM_UNSUPPORTED, "the layer %q cannot be saved: it is quantised and has LoRA.",
                    layer->name);
        for (int row = 0; row < rows; row++)
            values[row * columns + i % columns] += scale * down[row * rank + i / columns] * up[i];
    }
}

void *km_variable_values(km_arena *arena, const km_variable *variable)
{
    const km_parameter *parameter = variable->parameter;
    if (!parameter)
        return km_arena_copy(arena, variable->constant,
                             km_tensor_bytes(variable->dtype, &variable->shape));
    void *values = read_weight(arena, &parameter->weight);
    if (parameter->is_adapted) merge_lora(arena, parameter, values);
    return values;
}
