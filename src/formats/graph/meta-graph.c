/* What a SavedModel says around its graph: the signatures, the init op and the assets. */
#include "formats/graph/parts.h"
#include "formats/protobuf.h"

/* Field numbers, from meta_graph.proto and saver.proto. */
enum { META_GRAPH = 2, INFO = 1, GRAPH_DEF, SAVER, COLLECTION, SIGNATURE, ASSET, INFO_TAG = 4 };
enum { SIGNATURE_INPUT = 1, SIGNATURE_OUTPUT = 2, SAVER_RESTORE_OP = 3 };
enum { TENSOR_NAME = 1, TENSOR_TYPE, TENSOR_SHAPE };
enum { NODE_LIST = 1, ANY_LIST = 5, LIST_ITEM = 1, ANY_VALUE = 2 };
enum { ASSET_TENSOR = 1, ASSET_FILE = 2 };

enum { MOST_NAMES_SHOWN = 20 };

static const char INIT_OP[] = "__saved_model_init_op", TRAIN_OP[] = "__saved_model_train_op";

/* Best when "serve" is its only tag, since others name a device. */
static int fitness_to_serve(km_cursor meta)
{
    km_cursor info = km_field_of(meta, INFO).bytes;
    int tags = 0;
    bool serves = false;
    for (km_field tag; km_next_field(&info, INFO_TAG, &tag); tags++)
        serves |= km_take_tag(&tag.bytes, "serve") && !tag.bytes.left;
    return serves ? 1 + (tags == 1) : 0;
}

static km_cursor choose_meta_graph(km_cursor message)
{
    km_cursor best = km_field_of(message, META_GRAPH).bytes;
    int best_fitness = 0;
    for (km_field meta; km_next_field(&message, META_GRAPH, &meta);) {
        int fitness = fitness_to_serve(meta.bytes);
        if (fitness <= best_fitness) continue;
        best = meta.bytes;
        best_fitness = fitness;
    }
    return best;
}

static const char *choose_signature(km_graph_reader *reader, km_cursor meta, const char *wanted)
{
    km_text names = {.arena = reader->arena};
    const char *name = NULL;
    int count = 0;
    for (km_field entry; km_next_field(&meta, SIGNATURE, &entry);) {
        const char *key = km_text_field(entry.bytes, KM_ENTRY_KEY);
        if (km_equal(key, INIT_OP) || km_equal(key, TRAIN_OP)) continue;
        if (km_equal(key, wanted ? wanted : "serving_default")) return key;
        name = key;
        if (count++ < MOST_NAMES_SHOWN) km_text_format(&names, count > 1 ? ", %q" : "%q", key);
    }
    const char *file = reader->graph->file->name;
    if (!count)
        km_fail(KM_UNSUPPORTED,
                "%q has no signature to run. Save it with model.export(), or give `signatures` to "
                "tf.saved_model.save().",
                file);
    if (wanted || count > 1)
        km_fail(KM_BAD_ARGUMENT, "%q has no signature %q. Give one of these as `signature`: %s.",
                file, wanted ? wanted : "serving_default", names.data);
    return name;
}

static void read_endpoints(km_graph_reader *reader, km_cursor signature, int number, km_list *to)
{
    for (km_field entry; km_next_field(&signature, number, &entry);) {
        km_cursor info = km_field_of(entry.bytes, KM_ENTRY_VALUE).bytes;
        km_field type = km_field_of(info, TENSOR_TYPE), shape = km_field_of(info, TENSOR_SHAPE);
        km_endpoint *endpoint = KM_NEW(reader->arena, km_endpoint);
        *endpoint = (km_endpoint){
            .key = km_text_field(entry.bytes, KM_ENTRY_KEY),
            .tensor = km_text_field(info, TENSOR_NAME),
            .type = type.value ? km_type_numbered(type.value)->name : NULL,
            .shape = shape.number ? km_read_shape_proto(reader->arena, shape.bytes) : NULL,
        };
        if (!*endpoint->tensor)
            km_fail(KM_UNSUPPORTED,
                    "%q in the signature %q is sparse or ragged. Export it as dense tensors.",
                    endpoint->key, reader->graph->name);
        km_add_entry(reader, to, endpoint);
    }
}

static void add_initializer(km_graph_reader *reader, const char *name)
{
    if (*name)
        km_add_entry(reader, &reader->graph->initializers, km_producer_name(reader->arena, name));
}

/* TensorFlow 2 lists the init op as a signature. TensorFlow 1 keeps it in a collection. */
static void find_initializers(km_graph_reader *reader, km_cursor meta)
{
    static const char *const COLLECTIONS[] = {"saved_model_main_op", "legacy_init_op",
                                              "table_initializer"};
    km_cursor info = km_entry_of(km_entry_of(meta, SIGNATURE, INIT_OP), SIGNATURE_OUTPUT, INIT_OP);
    add_initializer(reader, km_text_field(info, TENSOR_NAME));
    for (int i = 0; i < KM_LENGTH(COLLECTIONS) && !reader->graph->initializers.count; i++) {
        km_cursor list =
            km_field_of(km_entry_of(meta, COLLECTION, COLLECTIONS[i]), NODE_LIST).bytes;
        for (km_field name; km_next_field(&list, LIST_ITEM, &name);)
            add_initializer(reader, km_take_text(&name.bytes, name.bytes.left));
    }
}

/* km_file_beside() keeps the path inside the folder, when it comes to be opened. */
static void add_asset(km_graph_reader *reader, km_cursor asset)
{
    km_arena *arena = reader->arena;
    const char *tensor = km_text_field(km_field_of(asset, ASSET_TENSOR).bytes, TENSOR_NAME);
    char *path = km_format(arena, "assets/%s", km_text_field(asset, ASSET_FILE));
    km_map_put(arena, &reader->graph->assets, km_producer_name(arena, tensor), path);
    km_map_put(arena, &reader->graph->asset_paths, path, path);
}

static void find_assets(km_graph_reader *reader, km_cursor meta)
{
    km_cursor collection = km_entry_of(meta, COLLECTION, "saved_model_assets");
    km_cursor older = km_field_of(collection, ANY_LIST).bytes;
    km_field asset;
    while (km_next_field(&older, LIST_ITEM, &asset))
        add_asset(reader, km_field_of(asset.bytes, ANY_VALUE).bytes);
    while (km_next_field(&meta, ASSET, &asset)) add_asset(reader, asset.bytes);
}

void km_read_saved_model(km_graph_reader *reader, km_cursor message, const char *signature)
{
    km_graph_file *graph = reader->graph;
    km_cursor meta = choose_meta_graph(message);
    graph->name = choose_signature(reader, meta, signature);
    km_cursor chosen = km_entry_of(meta, SIGNATURE, graph->name);
    read_endpoints(reader, chosen, SIGNATURE_INPUT, &graph->inputs);
    read_endpoints(reader, chosen, SIGNATURE_OUTPUT, &graph->outputs);
    if (!graph->outputs.count)
        km_fail(KM_UNSUPPORTED, "the signature %q has no outputs.", graph->name);
    km_read_graph_def(reader, km_field_of(meta, GRAPH_DEF).bytes);
    find_initializers(reader, meta);
    find_assets(reader, meta);
    km_find_variables(reader, km_text_field(km_field_of(meta, SAVER).bytes, SAVER_RESTORE_OP));
}
