/* Hash tables. Initializers fill them while the model loads, and a run only reads them. */
#include "tensorflow/lower.h"

#include <stdlib.h>
#include <string.h>

enum { LINE_NUMBER = -1, WHOLE_LINE = -2 };

const km_string *km_tf_new_string(km_arena *arena, km_token token)
{
    km_string *text = km_arena_take(arena, sizeof *text + token.length + 1, 1);
    text->length = (uint32_t)token.length;
    memcpy(text->bytes, token.bytes, token.length);
    return text;
}

void km_tf_keep_strings(km_arena *arena, const km_string **values, int count)
{
    for (int i = 0; i < count; i++) values[i] = km_tf_new_string(arena, km_token_of(values[i]));
}

void km_tf_fill_table(km_tf_graph *graph, km_tf_table *table, const km_value *keys,
                      const km_value *values)
{
    km_arena *arena = graph->arena;
    if (km_rank(keys) != 1 || !km_rank(values) || km_dim(values, 0) != km_count(keys) ||
        keys->dtype == KM_FLOAT32 || keys->dtype == KM_COMPLEX64)
        km_fail(KM_BAD_GRAPH, "a table cannot be made of keys %T %S and values %S", keys->dtype,
                &keys->shape, &values->shape);
    int count = km_count(keys);
    km_vocabulary *vocabulary = &table->keys;
    *vocabulary = (km_vocabulary){
        .dtype = keys->dtype == KM_STRING ? KM_STRING : KM_INT64,
        .first_token = 1,
        .size = count + 1,
        .tokens = KM_ARRAY(arena, const km_string *, count),
    };
    for (int i = 0; i < count; i++) {
        int64_t integer =
            keys->dtype == KM_STRING ? 0 : km_load_integer(keys->dtype, keys->data, i);
        km_token key = keys->dtype == KM_STRING ? km_token_at(keys, i)
                                                : (km_token){(char *)&integer, sizeof integer};
        km_map_set(arena, &vocabulary->indices, key.bytes, key.length,
                   (void *)&vocabulary->tokens[i]);
    }

    km_shape shape = values->shape;
    shape.dims[0] = km_size_add(count, 1);
    char *stored = km_tf_store(&table->values, values->dtype, shape);
    size_t row_bytes = km_tensor_bytes(values->dtype, &shape) / shape.dims[0];
    memset(stored, 0, row_bytes);
    memcpy(stored + row_bytes, values->data, km_bytes(values));
    if (values->dtype != KM_STRING) return;
    static const km_string empty = {0};
    for (size_t i = 0; i < row_bytes / sizeof(void *); i++)
        ((const km_string **)stored)[i] = &empty;
    km_tf_keep_strings(arena, (const km_string **)stored, km_shape_count(&shape));
}

static void give_table(km_tf_call *call)
{
    km_tf_give(call, 0, (km_tf_value){KM_TF_TABLE, .table = call->node->table});
}

static km_tf_table *filled_table(const km_tf_call *call)
{
    km_tf_table *table = km_tf_input(call, "table", KM_TF_TABLE).table;
    if (!table->values.is_set)
        km_fail(KM_BAD_WEIGHTS, "nothing in the file fills the table %q", table->name);
    return table;
}

static void find(km_tf_call *call)
{
    km_program *p = call->p;
    km_tf_table *table = filled_table(call);
    const km_vocabulary *vocabulary = &table->keys;
    km_value *keys = km_tf_tensor_input(call, "keys");
    if ((keys->dtype == KM_STRING) != (vocabulary->dtype == KM_STRING))
        km_fail(KM_BAD_GRAPH, "its table has keys of %T, and is asked for %T", vocabulary->dtype,
                keys->dtype);
    keys = km_cast(p, keys, vocabulary->dtype);
    km_value *places = km_keeping_rows(
        km_emit(p, KM_LOOK_UP, &keys, 1, KM_ATTRIBUTES(vocabulary), KM_INT64, keys->shape), true);
    km_value *values = km_tf_as_tensor(call, (km_tf_value){KM_TF_STORED, .stored = &table->values});
    km_value *found = km_gather(p, values, places, 0, false);
    while (km_rank(places) < km_rank(found)) places = km_expand_dims(p, places, -1);
    km_tf_give(call, 0,
               km_tf_tensor_value(km_select(p, km_cast(p, places, KM_BOOL), found,
                                            km_tf_tensor_input(call, "default"))));
}

static void size_of_table(km_tf_call *call)
{
    int size = filled_table(call)->keys.indices.count;
    km_tf_give(call, 0, km_tf_tensor_value(km_typed_scalar(call->p, KM_INT64, size)));
}

static km_tf_table *table_to_fill(const km_tf_call *call)
{
    km_tf_table *table = km_tf_input(call, "table", KM_TF_TABLE).table;
    if (!call->lowering->file)
        km_fail(KM_UNSUPPORTED, "a table can be filled only while the model loads");
    return table;
}

static void import_table(km_tf_call *call)
{
    km_tf_table *table = table_to_fill(call);
    km_tf_fill_table(call->lowering->graph, table, km_tf_constant_input(call, "keys"),
                     km_tf_constant_input(call, "values"));
}

/* ---- Text files ---- */

static int64_t integer_attribute(const km_tf_call *call, const char *name, int64_t fallback)
{
    const km_arg *attribute = km_arg_item(call->node->attributes, name);
    return attribute && attribute->kind == KM_ARG_INTEGER ? attribute->integer : fallback;
}

/* Only a path that the file lists as an asset is ever opened. */
static km_cursor read_asset(const km_tf_call *call)
{
    const km_graph_file *file = call->lowering->file;
    const km_value *name = km_tf_constant_input(call, "filename");
    const char *path =
        name->dtype == KM_STRING && km_count(name) == 1 ? km_token_at(name, 0).bytes : "";
    if (!km_map_find(&file->asset_paths, path))
        km_fail(KM_UNSUPPORTED, "it reads the file %q, which is not among the model's assets",
                path);
    km_file *asset = km_file_needed(file->file, path);
    km_reader_settle(file->file->reader);
    return km_file_view(asset, 0, asset->size);
}

/* As TensorFlow reads them: it drops each carriage return. */
static km_list lines_of(km_arena *arena, km_cursor text, int64_t most)
{
    km_list lines = {0};
    while (text.left && lines.count != most) {
        const uint8_t *end = memchr(text.at, '\n', text.left);
        size_t length = end ? (size_t)(end - text.at) : text.left;
        km_string *line = km_arena_take(arena, sizeof *line + length + 1, 1);
        for (size_t i = 0; i < length; i++)
            if (text.at[i] != '\r') line->bytes[line->length++] = (char)text.at[i];
        km_skip(&text, length + (end != NULL));
        if (line->length)
            km_list_add(arena, &lines, line);
        else if (end)
            km_fail(KM_BAD_FILE, "line %d of %q is empty", lines.count + 1, text.file->name);
    }
    return lines;
}

static km_token field_of(const km_string *line, int64_t index, char delimiter)
{
    km_token rest = km_token_of(line);
    for (int64_t at = 0; index != WHOLE_LINE; at++) {
        const char *end = memchr(rest.bytes, delimiter, rest.length);
        if (at == index)
            return (km_token){rest.bytes, end ? (size_t)(end - rest.bytes) : rest.length};
        if (!end)
            km_fail(KM_BAD_FILE, "the line %q of an asset has no column %l", line->bytes, index);
        rest = (km_token){end + 1, rest.length - (size_t)(end + 1 - rest.bytes)};
    }
    return rest;
}

static void store_field(km_arena *arena, km_value *column, int row, km_token field)
{
    const km_string *text = km_tf_new_string(arena, field);
    char *end = (char *)text->bytes + text->length;
    if (column->dtype == KM_STRING)
        ((const km_string **)column->data)[row] = text;
    else if (column->dtype == KM_FLOAT32)
        ((float *)column->data)[row] = (float)km_parse_number(text->bytes, &end);
    else
        km_store_integer(column->dtype, column->data, row, strtoll(text->bytes, &end, 10));
    bool is_number = end != text->bytes && !end[strspn(end, " \t")];
    if (column->dtype != KM_STRING && !is_number)
        km_fail(KM_BAD_FILE, "%q in an asset is not a number", text->bytes);
}

static km_value *read_column(const km_tf_call *call, const km_list *lines, const char *index_name,
                             km_dtype dtype)
{
    const km_arg *delimiter = km_arg_item(call->node->attributes, "delimiter");
    int64_t index = integer_attribute(call, index_name, WHOLE_LINE),
            offset = integer_attribute(call, "offset", 0);
    km_value *column =
        km_blank_constant(call->p, index == LINE_NUMBER ? KM_INT64 : dtype, KM_SHAPE(lines->count));
    for (int row = 0; row < lines->count; row++)
        if (index == LINE_NUMBER)
            ((int64_t *)column->data)[row] = (int64_t)((uint64_t)offset + row);
        else
            store_field(call->p->arena, column, row,
                        field_of(lines->items[row], index,
                                 delimiter && delimiter->text ? *delimiter->text : '\t'));
    return column;
}

static void fill_from_file(km_tf_call *call)
{
    km_tf_table *table = table_to_fill(call);
    km_list lines =
        lines_of(call->p->arena, read_asset(call), integer_attribute(call, "vocab_size", -1));
    km_tf_fill_table(call->lowering->graph, table,
                     read_column(call, &lines, "key_index", table->key_dtype),
                     read_column(call, &lines, "value_index", table->value_dtype));
}

const km_tf_op km_tf_table_ops[] = {
    {"HashTable HashTableV2 MutableHashTable MutableHashTableV2 MutableHashTableOfTensorsV2", "",
     give_table, KM_TF_HOLDS_TABLE},
    {"LookupTableFind LookupTableFindV2", "table keys default", find},
    {"LookupTableSize LookupTableSizeV2", "table", size_of_table},
    {"LookupTableImport LookupTableImportV2 InitializeTable InitializeTableV2", "table keys values",
     import_table},
    {"InitializeTableFromTextFile InitializeTableFromTextFileV2", "table filename", fill_from_file},
    {0},
};
