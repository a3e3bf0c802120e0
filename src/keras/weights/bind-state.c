/* The adapted state of preprocessing layers, which they need before they know their shapes. */
#include "base/json.h"
#include "formats/checkpoint.h"
#include "keras/weights/bind-parts.h"

#include <string.h>

/* One token a line; Python writes CR LF on Windows. */
static void read_lines(km_file *file, bool drops_last_blanks, km_arena *arena, km_list *tokens)
{
    km_cursor view = km_file_view(file, 0, file->size);
    const char *text = (const char *)view.at;
    size_t size = view.left;
    while (drops_last_blanks && size && (text[size - 1] == '\n' || text[size - 1] == '\r')) size--;
    for (size_t start = 0, end = 0; (size || !drops_last_blanks) && end <= size; end++) {
        if (end < size && text[end] != '\n') continue;
        km_add_token(arena, tokens, text + start,
                     end - start - (end > start && text[end - 1] == '\r'));
        start = end + 1;
    }
}

/* TextVectorization keeps its state in a lookup layer of its own. */
static km_saved_object *lookup_object(km_store *store, const km_layer *layer)
{
    km_saved_object *object = km_layer_object(store, layer);
    km_saved_object *inner = object ? km_map_find(&object->children, "_lookup_layer") : NULL;
    return inner ? inner : object;
}

/* A table leaves out the OOV tokens. The idf weights do not, and the two must line up. */
static void add_oov_tokens(const km_layer *layer, km_arena *arena, km_list *tokens)
{
    const cJSON *token = km_json_get(layer->config, "oov_token");
    const cJSON *count = km_json_get(layer->config, "num_oov_indices");
    const char *text = cJSON_IsString(token) ? token->valuestring : "[UNK]";
    if (cJSON_IsNumber(token)) text = km_format(arena, "%l", km_json_integer(token));
    for (int left = count ? km_size(km_json_integer(count)) : 1; left > 0; left--) {
        km_file_charge(layer->family->store->saved_model, strlen(text));
        km_add_token(arena, tokens, text, strlen(text));
    }
}

static bool read_table(km_store *store, const km_layer *layer, km_arena *arena, km_list *tokens)
{
    const km_saved_object *object = lookup_object(store, layer);
    const km_saved_object *table = object ? km_map_find(&object->children, "lookup_table") : NULL;
    if (!table || !store->saved_model) return false;
    if (km_equal(km_json_string(layer->config, "output_mode"), "tf_idf"))
        add_oov_tokens(layer, arena, tokens);
    int special = tokens->count;
    km_saved_model_tokens(store, table, cJSON_IsTrue(km_json_get(layer->config, "invert")), arena,
                          tokens);
    return tokens->count > special;
}

bool km_saved_vocabulary(km_layer *layer, km_arena *arena, km_list *tokens)
{
    km_store *store = layer->family->store;
    if (!store) return false;
    if (store->layout == KM_BY_OBJECT) return read_table(store, layer, arena, tokens);
    if (store->layout != KM_BY_PATH || !store->has_assets) return false;
    const char *path = km_layer_path(store, layer);
    km_file *file =
        km_file_beside(store->file, km_format(store->arena, "assets/%svocabulary.txt", path));
    km_reader_settle(store->file->reader);
    bool drops_last_blanks = km_version_has(layer->dialect, KM_VOCABULARY_DROPS_LAST_BLANKS);
    if (file) read_lines(file, drops_last_blanks, arena, tokens);
    return file;
}

static km_stored *find_by_order(const km_store *store, const km_layer *layer, const char *name)
{
    const km_layer *top = layer;
    while (top->parent && top->parent->parent) top = top->parent;
    const km_saved_layer *saved = km_map_find(&store->layers_by_name, top->name);
    km_stored *first = NULL;
    if (!saved) return NULL;
    KM_EACH (km_stored, stored, saved->tensors) {
        if (stored->is_used || !km_names_variable(stored->name, name)) continue;
        if (km_contains(stored->name, km_format(store->arena, "%s/", layer->name))) return stored;
        if (!first) first = stored;
    }
    return first;
}

static km_stored *find_state(km_store *store, const km_layer *layer, const char *name)
{
    if (store->layout == KM_BY_ORDER) return find_by_order(store, layer, name);
    if (store->layout == KM_BY_OBJECT) {
        const km_saved_object *object = lookup_object(store, layer);
        const km_saved_object *variable = object ? km_map_find(&object->children, name) : NULL;
        return variable ? variable->value : NULL;
    }
    if (store->layout != KM_BY_PATH) return NULL;
    const char *key = km_equal(name, "idf_weights") ? name : "0";
    const char *path = km_format(store->arena, "%svars/%s", km_layer_path(store, layer), key);
    return km_map_find(&store->datasets, path);
}

float *km_saved_floats(km_layer *layer, const char *name, km_arena *arena, km_shape *shape)
{
    km_store *store = layer->family->store;
    km_stored *stored = store ? find_state(store, layer, name) : NULL;
    if (!stored) return NULL;
    km_stored_check(stored, KM_FLOAT32);
    float *values = KM_ARRAY(arena, float, km_shape_count(&stored->shape));
    km_stored_read(stored, KM_FLOAT32, values);
    km_reader_settle(store->file->reader);
    stored->is_used = true;
    *shape = stored->shape;
    return values;
}

float *km_saved_idf_weights(km_layer *layer, km_arena *arena, int *count)
{
    km_shape shape = KM_SHAPE(0);
    float *values = km_saved_floats(layer, "idf_weights", arena, &shape);
    *count = km_shape_count(&shape);
    return values;
}
