/* What the readers of TensorFlow graphs share. */
#pragma once

#include "formats/format.h"
#include "formats/graph-def.h"
#include "formats/tensor-types.h"

/* docs/limits.md states these. They count the functions' too. */
enum { KM_MAX_FILE_NODES = 1000000, KM_MAX_GRAPH_ENTRIES = 10000000 };

typedef struct {
    km_arena *arena;
    km_graph_file *graph;
    int node_count, entry_count;
} km_graph_reader;

/* Each counts what it adds against the limits. */
km_node_def *km_add_node(km_graph_reader *reader, km_function_def *function);
void km_add_entry(km_graph_reader *reader, km_list *list, const void *entry);
void km_add_attribute(km_graph_reader *reader, km_list *list, km_attribute attribute);
km_function_def *km_add_function(km_graph_reader *reader, const char *name);

/* Adds an axis, which is unknown if `size` is not one. Gives NULL past KM_MAX_RANK, or for NULL. */
km_shape *km_with_axis(km_shape *shape, int64_t size);

int km_output_number(const char *input); /* of "x:1" or "x:output:1", 1 */
km_map km_nodes_by_name(km_arena *arena, const km_function_def *function);

/* ---- Tensors ---- */

/* The values that a TensorProto holds itself. */
typedef struct {
    const km_tensor_type *type;
    const km_shape *shape; /* or NULL, as km_with_axis() gives it */
    km_cursor content;     /* all of the elements, as they lie in memory */
    km_text numbers;       /* or the first of them, with the last standing for the rest */
    km_list strings;       /* the same, each a km_cursor */
} km_literal;

void km_add_bits(km_literal *literal, uint64_t bits);
void km_add_string(km_graph_reader *reader, km_literal *literal, km_cursor bytes);
km_graph_tensor *km_tensor_of_literal(km_graph_reader *reader, const km_literal *literal);

/* `strings` is NULL unless it holds those, and then gives one for each element. */
km_graph_tensor *km_tensor_of_stored(km_stored *stored, const km_tensor_type *type,
                                     km_cursor *(*strings)(const km_stored *stored));

km_cursor *km_kept_strings(const km_stored *stored); /* those that its `layout` holds */

/* One that fails when it is read, since the signature may well not need it. */
km_graph_tensor *km_unreadable_tensor(km_arena *arena, const km_tensor_type *type, km_status status,
                                      const char *message);

/* ---- The forms of file ---- */

void km_read_graph_def(km_graph_reader *reader, km_cursor message);
const km_shape *km_read_shape_proto(km_arena *arena, km_cursor message); /* or NULL */
void km_read_saved_model(km_graph_reader *reader, km_cursor message, const char *signature);
void km_read_graph_json(km_graph_reader *reader, const km_source *from, km_file *weights);

/* Fills `variables`, by following the saver's restore op. */
void km_find_variables(km_graph_reader *reader, const char *restore_op);

/* `slice` is as RestoreV2 takes it: "5 2 0,3:-" is the first 3 rows of a 5 by 2 variable. */
km_text km_slice_key(km_arena *arena, const char *name, const char *slice);

/* Adds TensorFlow.js's second graph to `main`. Gives the prefix that its nodes' names take. */
const char *km_merge_initializer(km_graph_reader *reader, const km_function_def *initializer);
void km_make_identity(km_graph_reader *reader, km_node_def *node, const char *input);
