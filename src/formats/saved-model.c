/*
 * A Keras 2 SavedModel: the config is in keras_metadata.pb and the weights in a checkpoint.
 * saved_model.pb is read only for what older versions kept there, and for vocabularies.
 */
#include "base/json.h"
#include "formats/checkpoint.h"
#include "formats/json-model.h"
#include "formats/protobuf.h"

#include <string.h>

/* Field numbers, from TensorFlow's and Keras's .proto files. */
enum { METADATA_NODE = 1, METADATA_JSON = 5 };
enum { META_GRAPH = 2, GRAPH_DEF = 2, OBJECT_GRAPH = 7, OBJECT = 1, CONCRETE_FUNCTION = 2 };
enum { OBJECT_CHILD = 1, USER_OBJECT = 4, FUNCTION = 6, CONSTANT = 9, USER_METADATA = 3 };
enum { CHILD_ID = 1, CHILD_NAME = 2, FUNCTION_NAME = 1, BOUND_INPUTS = 2, CONSTANT_OPERATION = 1 };
enum { GRAPH_NODE = 1, NODE_NAME = 1, NODE_ATTRIBUTE = 5, TENSOR = 8 };
enum { TENSOR_CONTENT = 4, TENSOR_STRING = 8, TENSOR_INT64 = 10 };

km_file *km_saved_model_file(km_file *beside, const char *name, bool is_needed)
{
    if (km_equal(km_base_name(beside->name), name)) return beside;
    km_file *file = is_needed ? km_file_needed(beside, name) : km_file_beside(beside, name);
    km_reader_settle(beside->reader);
    return file;
}

/* Before TensorFlow 2.5, the root object held it. */
static km_cursor older_metadata(km_file *file)
{
    km_cursor graph =
        km_field_of(km_field_of(km_whole_message(file), META_GRAPH).bytes, OBJECT_GRAPH).bytes;
    km_cursor root = km_field_of(graph, OBJECT).bytes;
    return km_field_of(km_field_of(root, USER_OBJECT).bytes, USER_METADATA).bytes;
}

static cJSON *saved_model_config(km_arena *arena, km_file *file)
{
    km_file *metadata = km_saved_model_file(file, "keras_metadata.pb", false);
    km_cursor text = metadata
                         ? km_field_of(km_field_of(km_whole_message(metadata), METADATA_NODE).bytes,
                                       METADATA_JSON)
                               .bytes
                         : older_metadata(file);
    if (!text.left) km_leave_to_graphs(file);
    file->reader->graph = KM_GRAPH_BESIDE_LAYERS;
    const char *what = km_format(file->reader->arena, "%q", text.file->name);
    cJSON *json = km_json_parse(arena, (const char *)text.at, text.left, what);
    /* The config is there twice; "model_config" is the one that to_json() would give. */
    if (km_json_get(km_json_get(json, "model_config"), "config")) km_json_remove(json, "config");
    return json;
}

static km_store *open_store(const km_source *from)
{
    km_file *file = from->file;
    km_store *store =
        km_store_from_checkpoint(km_saved_model_file(file, "variables/variables.index", true));
    store->saved_model = file;
    return store;
}

/* saved_model.pb, indexed. Every value is a km_cursor. */
typedef struct km_saved_graph {
    km_list objects; /* numbered as the checkpoint's are */
    km_map functions, nodes;
} km_saved_graph;

static km_cursor *kept(km_arena *arena, km_cursor bytes)
{
    return km_arena_copy(arena, &bytes, sizeof bytes);
}

static km_saved_graph *index_graph(km_store *store)
{
    km_arena *arena = store->arena;
    km_saved_graph *graph = KM_NEW(arena, km_saved_graph);
    km_file *file = km_saved_model_file(store->saved_model, "saved_model.pb", true);
    km_cursor meta = km_field_of(km_whole_message(file), META_GRAPH).bytes;
    km_cursor objects = km_field_of(meta, OBJECT_GRAPH).bytes;
    km_cursor functions = objects;
    km_cursor nodes = km_field_of(meta, GRAPH_DEF).bytes;
    km_field field;
    while (km_next_field(&objects, OBJECT, &field))
        km_list_add(arena, &graph->objects, kept(arena, field.bytes));
    while (km_next_field(&functions, CONCRETE_FUNCTION, &field))
        km_map_put(arena, &graph->functions, km_text_field(field.bytes, KM_ENTRY_KEY),
                   kept(arena, km_field_of(field.bytes, KM_ENTRY_VALUE).bytes));
    while (km_next_field(&nodes, GRAPH_NODE, &field))
        km_map_put(arena, &graph->nodes, km_text_field(field.bytes, NODE_NAME),
                   kept(arena, field.bytes));
    return graph;
}

/* Absent messages read as empty ones, as absent fields do. */
static km_cursor or_empty(km_store *store, const km_cursor *message)
{
    if (!message) return (km_cursor){(const uint8_t *)"", 0, store->saved_model};
    km_file_charge((km_file *)message->file, message->left);
    return *message;
}

static km_cursor object_at(km_store *store, uint64_t id)
{
    const km_list *objects = &store->saved_graph->objects;
    return or_empty(store, id < (uint64_t)objects->count ? objects->items[id] : NULL);
}

/* A table's initializer is bound to the table, its keys and its values. */
static km_cursor bound_inputs(km_store *store, const km_saved_object *table)
{
    km_cursor children = object_at(store, (uint64_t)table->id);
    km_field child;
    while (km_next_field(&children, OBJECT_CHILD, &child))
        if (km_equal(km_text_field(child.bytes, CHILD_NAME), "_initialize")) break;
    km_cursor function =
        km_field_of(object_at(store, km_field_of(child.bytes, CHILD_ID).value), FUNCTION).bytes;
    const km_map *functions = &store->saved_graph->functions;
    km_cursor concrete =
        or_empty(store, km_map_find(functions, km_text_field(function, FUNCTION_NAME)));
    return km_field_of(concrete, BOUND_INPUTS).bytes;
}

static km_cursor constant_tensor(km_store *store, uint64_t id)
{
    const char *name =
        km_text_field(km_field_of(object_at(store, id), CONSTANT).bytes, CONSTANT_OPERATION);
    km_cursor node = or_empty(store, km_map_find(&store->saved_graph->nodes, name));
    return km_field_of(km_entry_of(node, NODE_ATTRIBUTE, "value"), TENSOR).bytes;
}

static void add_integer(km_arena *arena, km_list *tokens, uint64_t value)
{
    char digits[24];
    km_text text = {.data = digits, .capacity = sizeof digits};
    km_text_format(&text, "%l", (int64_t)value);
    km_add_token(arena, tokens, digits, text.length);
}

void km_add_token(km_arena *arena, km_list *tokens, const char *bytes, size_t length)
{
    km_string *token = km_arena_take(arena, 1, sizeof(km_string) + length + 1);
    token->length = (uint32_t)length;
    memcpy(token->bytes, bytes, length);
    km_list_add(arena, tokens, token);
}

void km_saved_model_tokens(km_store *store, const km_saved_object *table, bool is_inverted,
                           km_arena *arena, km_list *tokens)
{
    if (!store->saved_model) return;
    if (!store->saved_graph) store->saved_graph = index_graph(store);
    km_cursor inputs = bound_inputs(store, table);
    uint64_t ids[3];
    for (int i = 0; i < KM_LENGTH(ids); i++) {
        if (!inputs.left) return;
        ids[i] = km_take_varint(&inputs);
    }
    km_cursor tensor = constant_tensor(store, ids[1 + is_inverted]);
    for (km_cursor content = km_field_of(tensor, TENSOR_CONTENT).bytes; content.left;)
        add_integer(arena, tokens, km_take(&content, 8));
    for (km_cursor packed = km_field_of(tensor, TENSOR_INT64).bytes; packed.left;)
        add_integer(arena, tokens, km_take_varint(&packed));
    for (km_field text; km_next_field(&tensor, TENSOR_STRING, &text);)
        km_add_token(arena, tokens, (const char *)text.bytes.at, text.bytes.left);
}

/* keras_metadata.pb starts with the node whose path is "root". */
static bool is_keras_metadata(km_source *source, km_cursor head)
{
    (void)source;
    for (size_t offset = 2; offset < 10; offset++)
        if (km_holds_at(head, offset, "\032\004root")) return head.at[0] == '\n';
    return false;
}

/* saved_model.pb starts with its schema's version, and then a meta graph. */
bool km_is_saved_model_pb(km_cursor head) { return km_holds_at(head, 0, "\010\001\022"); }

/* A frozen graph has no magic number, but starts with a node: its length, name and op. */
static bool is_frozen_graph(km_source *source, km_cursor head)
{
    (void)source;
    size_t at = 1;
    while (at < head.left && head.at[at++] > 0x7f) continue;
    if (at + 2 >= head.left || head.at[0] != '\n' || head.at[at] != '\n') return false;
    size_t length = head.at[at + 1];
    if (length > 0x7f) length += 128 * (size_t)head.at[at + 2] - 127;
    return km_holds_at(head, at + 2 + length, "\022");
}

static bool is_saved_model(km_source *source, km_cursor head)
{
    return is_keras_metadata(source, head) || km_is_saved_model_pb(head);
}

static bool may_be_graph(km_source *source, km_cursor head)
{
    return km_is_saved_model_pb(head) || is_frozen_graph(source, head);
}

static void read_config(km_arena *arena, km_source *from, km_saved *saved, bool needs_weights)
{
    from->json = saved_model_config(arena, from->file);
    km_read_json_config(arena, from, saved, needs_weights);
}

const km_feature km_saved_model_format = {km_formats_role,
                                          &(const km_file_format){
                                              .recognises = is_saved_model,
                                              .read_architecture = read_config,
                                              .open_store = open_store,
                                          },
                                          "SavedModel"};
const km_feature km_saved_model_signature = {
    km_formats_role, &(const km_file_format){.recognises = is_keras_metadata}, "SavedModel"};

static void leave_to_graphs(km_arena *arena, km_source *from, km_saved *saved, bool needs_weights)
{
    (void)arena, (void)saved, (void)needs_weights;
    km_leave_to_graphs(from->file);
}

static km_store *no_store(const km_source *from)
{
    (void)from;
    return NULL;
}

const km_feature km_frozen_graph_format = {km_formats_role,
                                           &(const km_file_format){
                                               .recognises = is_frozen_graph,
                                               .read_architecture = leave_to_graphs,
                                               .open_store = no_store,
                                           },
                                           "frozen graph"};
const km_feature km_graph_signature = {
    km_formats_role, &(const km_file_format){.recognises = may_be_graph}, km_graphs_role};
