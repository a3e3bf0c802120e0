/*
 * Which tensor of the checkpoint each variable holds. Only the saver's restore op knows: it reads
 * a list of keys, and assigns each result to a variable, at the top level or inside a function.
 */
#include "formats/checkpoint.h"
#include "formats/graph/parts.h"

#include <string.h>

enum { MOST_IDENTITIES = 16 };

/* The top level, or a function that the restore op calls. */
typedef struct {
    km_map nodes;
    km_map handles; /* for each argument's name, the top-level node that it stands for */
    km_list found;  /* the nodes to look at */
} restoring_scope;

typedef struct {
    km_graph_reader *reader;
    km_list scopes;
    km_map called; /* the set of functions */
    km_map texts;  /* by km_graph_tensor, its strings */
    km_checkpoint *checkpoint;
} restoring;

static const char *input_at(const km_node_def *node, int index)
{
    return index < node->inputs.count ? node->inputs.items[index] : "";
}

static const km_node_def *producer(restoring *r, const restoring_scope *scope, const char *input)
{
    return km_map_find(&scope->nodes, km_producer_name(r->reader->arena, input));
}

/* An input may be looked at many times, so each look is charged. */
static const char *past_identities(restoring *r, const restoring_scope *scope, const char *input)
{
    for (int i = 0; i < MOST_IDENTITIES; i++) {
        km_file_charge(r->reader->graph->file, strlen(input));
        const km_node_def *node = producer(r, scope, input);
        if (!node || !km_equal(node->op, "Identity")) break;
        input = input_at(node, 0);
    }
    return input;
}

/* The name of the top-level node behind an input, or NULL. */
static const char *handle_of(restoring *r, const restoring_scope *scope, const char *input)
{
    const char *name = km_producer_name(r->reader->arena, past_identities(r, scope, input));
    return scope == r->scopes.items[0] ? name : km_map_find(&scope->handles, name);
}

/* One of the strings of a constant, or NULL. */
static const char *text_at(restoring *r, const restoring_scope *scope, const char *input, int index)
{
    km_arena *arena = r->reader->arena;
    km_file *file = r->reader->graph->file;
    const km_node_def *node = producer(r, scope, past_identities(r, scope, input));
    if (!node || !km_equal(node->op, "Const")) return NULL;
    km_file_charge(file, node->attributes.count);
    const km_graph_tensor *tensor = km_attribute_named(node, "value")->tensor;
    int count = km_shape_count(&tensor->shape);
    if (index >= count) return NULL;
    km_string **texts = km_lookup(&r->texts, tensor);
    if (!texts) {
        km_file_charge(file, count);
        texts = KM_ARRAY(arena, km_string *, count);
        tensor->read(tensor, KM_STRING, arena, texts);
        km_relate(arena, &r->texts, tensor, texts);
    }
    km_file_charge(file, texts[index]->length);
    return texts[index]->bytes;
}

static km_graph_tensor *saved_tensor(restoring *r, const char *key, const char *slice)
{
    km_file *file = r->reader->graph->file;
    if (!r->checkpoint)
        r->checkpoint =
            km_checkpoint_open(km_saved_model_file(file, "variables/variables.index", true));
    km_text part = km_slice_key(r->reader->arena, key, slice ? slice : "");
    km_stored *stored = km_checkpoint_find(r->checkpoint, key, &part);
    if (!stored)
        km_fail(KM_BAD_WEIGHTS, "the variables beside %q lack %q: they belong to another model.",
                file->name, key);
    const km_tensor_type *type = km_checkpoint_type(stored);
    return km_tensor_of_stored(stored, type,
                               km_equal(type->name, "string") ? km_checkpoint_strings : NULL);
}

/* `node` puts its input `index` into the variable or table that is its first. */
static void note_assignment(restoring *r, const restoring_scope *scope, const km_node_def *node,
                            int index, const char *suffix)
{
    km_arena *arena = r->reader->arena;
    const char *handle = handle_of(r, scope, input_at(node, 0));
    const char *value = past_identities(r, scope, input_at(node, index));
    const km_node_def *restore = producer(r, scope, value);
    if (!handle || !restore || !km_equal(restore->op, "RestoreV2")) return;
    int position = km_output_number(value);
    const char *key = text_at(r, scope, input_at(restore, 1), position);
    const char *slice = text_at(r, scope, input_at(restore, 2), position);
    if (!key) return;
    km_file_charge(r->reader->graph->file, strlen(handle));
    km_map_put(arena, &r->reader->graph->variables, km_format(arena, "%s%s", handle, suffix),
               saved_tensor(r, key, slice));
}

static restoring_scope *add_scope(restoring *r, const km_function_def *function)
{
    restoring_scope *scope = KM_NEW(r->reader->arena, restoring_scope);
    scope->nodes = km_nodes_by_name(r->reader->arena, function);
    km_list_add(r->reader->arena, &r->scopes, scope);
    return scope;
}

static void note_call(restoring *r, const restoring_scope *outer, const km_node_def *call)
{
    km_arena *arena = r->reader->arena;
    const km_attribute *callee = km_attribute_named(call, "f");
    const km_function_def *function =
        callee && callee->text ? km_map_find(&r->reader->graph->functions, callee->text) : NULL;
    if (!function || !km_note(arena, &r->called, function)) return;
    restoring_scope *scope = add_scope(r, function);
    scope->found = function->nodes;
    for (int i = 0; i < function->arguments.count; i++)
        km_map_put(arena, &scope->handles, function->arguments.items[i],
                   (void *)handle_of(r, outer, input_at(call, i)));
}

/* A graph may have other savers, so only what this one reaches counts. */
static void find_reached(restoring *r, restoring_scope *top, const char *restore_op)
{
    km_arena *arena = r->reader->arena;
    km_map seen = {0};
    km_list inputs = {0};
    km_list_add(arena, &inputs, (void *)restore_op);
    KM_EACH (char, input, inputs) {
        const km_node_def *node = producer(r, top, input);
        if (!node || !km_note(arena, &seen, node)) continue;
        km_list_add(arena, &top->found, (void *)node);
        KM_EACH (char, next, node->inputs) km_list_add(arena, &inputs, next);
    }
}

/*
 * tf.saved_model.save() of Keras 3's layers saves a copy of each variable, while the functions read
 * the original. The copy's initializer tells which that is.
 */
static void note_originals(restoring *r, const restoring_scope *top)
{
    km_map *variables = &r->reader->graph->variables;
    KM_EACH (km_node_def, node, r->reader->graph->main.nodes) {
        if (!km_equal(node->op, "AssignVariableOp")) continue;
        const km_node_def *read = producer(r, top, past_identities(r, top, input_at(node, 1)));
        if (!read || !km_equal(read->op, "ReadVariableOp")) continue;
        km_graph_tensor *saved = km_map_find(variables, handle_of(r, top, input_at(node, 0)));
        const char *original = handle_of(r, top, input_at(read, 0));
        if (saved && !km_map_find(variables, original))
            km_map_put(r->reader->arena, variables, original, saved);
    }
}

void km_find_variables(km_graph_reader *reader, const char *restore_op)
{
    restoring r = {.reader = reader};
    find_reached(&r, add_scope(&r, &reader->graph->main), restore_op);
    KM_EACH (restoring_scope, scope, r.scopes)
        KM_EACH (km_node_def, node, scope->found) {
            if (km_word_index("Assign AssignVariableOp", node->op) >= 0) {
                note_assignment(&r, scope, node, 1, "");
            } else if (km_starts_with(node->op, "LookupTableImport")) {
                note_assignment(&r, scope, node, 1, "-keys");
                note_assignment(&r, scope, node, 2, "-values");
            } else if (km_ends_with(node->op, "PartitionedCall")) {
                note_call(&r, scope, node);
            }
        }
    note_originals(&r, r.scopes.items[0]);
}
