/* Reading a graph's constants and variables, wherever their values lie. */
#include "formats/graph/parts.h"
#include "formats/protobuf.h"

#include <math.h>
#include <string.h>

static km_graph_tensor *new_tensor(km_arena *arena, km_graph_tensor tensor)
{
    return km_arena_copy(arena, &tensor, sizeof tensor);
}

/* ---- Unreadable ---- */

typedef struct {
    km_status status;
    const char *message;
} refusal;

static void refuse(const km_graph_tensor *tensor, km_dtype dtype, km_arena *arena, void *values)
{
    (void)dtype, (void)arena, (void)values;
    const refusal *why = tensor->source;
    km_fail(why->status, "%s", why->message);
}

km_graph_tensor *km_unreadable_tensor(km_arena *arena, const km_tensor_type *type, km_status status,
                                      const char *message)
{
    refusal *why = km_arena_copy(arena, &(refusal){status, message}, sizeof(refusal));
    return new_tensor(arena, (km_graph_tensor){.type = type->name, .read = refuse, .source = why});
}

/* ---- Stored ---- */

/* `stored` may have fewer elements than the tensor. */
typedef struct {
    km_stored stored;
    const km_tensor_type *type;
    km_cursor *(*strings)(const km_stored *stored);
} stored_source;

static const km_string *new_string(km_arena *arena, km_cursor bytes)
{
    km_string *string = km_arena_take(arena, 1, sizeof(km_string) + bytes.left + 1);
    string->length = (uint32_t)bytes.left;
    memcpy(string->bytes, bytes.at, bytes.left);
    return string;
}

/* TensorFlow.js quantises integers too, and rounds them when it reads them. */
static void read_rounded(km_stored stored, int count, km_dtype dtype, void *values)
{
    stored.kind = KM_STORED_UNSIGNED;
    int32_t *levels = KM_ARRAY(km_arena_deferred(), int32_t, count);
    km_stored_check(&stored, dtype);
    km_stored_read(&stored, KM_INT32, levels);
    for (int i = 0; i < count; i++) {
        double value = floor(levels[i] * stored.scale + stored.minimum + 0.5);
        if (!(fabs(value) < 0x1p62)) km_file_damaged(stored.file, "a weight's scale is invalid");
        km_store_integer(dtype, values, i, (int64_t)value);
    }
    km_undo();
}

static void read_numbers(const stored_source *source, int count, km_dtype dtype, void *values)
{
    km_stored stored = source->stored;
    if (source->type->is_complex && dtype == KM_COMPLEX64 && !stored.kind && stored.width) {
        stored.shape = KM_SHAPE(count, 2);
        stored.kind = KM_STORED_FLOAT;
        stored.width /= 2;
        dtype = KM_FLOAT32;
    }
    if (dtype == KM_COMPLEX64) stored.kind = KM_STORED_OTHER;
    if (stored.kind == KM_STORED_QUANTISED && dtype != KM_FLOAT32) {
        read_rounded(stored, count, dtype, values);
        return;
    }
    km_stored_check(&stored, dtype);
    km_stored_read(&stored, dtype, values);
}

/* The last element that is given stands for the rest. With none, they are zero or empty. */
static void read_stored(const km_graph_tensor *tensor, km_dtype dtype, km_arena *arena,
                        void *values)
{
    const stored_source *source = tensor->source;
    int count = km_shape_count(&tensor->shape), given = km_shape_count(&source->stored.shape);
    size_t size = (size_t)km_dtype_size(dtype);
    if (!count) return;
    if (dtype == KM_STRING && source->strings) {
        const km_cursor *strings = source->strings(&source->stored);
        const km_string **to = values;
        for (int i = 0; i < given; i++) to[i] = new_string(arena, strings[i]);
        if (!given) to[0] = new_string(arena, (km_cursor){.at = (const uint8_t *)""});
    } else {
        if (!given) memset(values, 0, size);
        read_numbers(source, given, dtype, values);
    }
    uint8_t *bytes = values;
    for (size_t i = km_max(given, 1); i < (size_t)count; i++)
        memcpy(bytes + i * size, bytes + (i - 1) * size, size);
}

km_graph_tensor *km_tensor_of_stored(km_stored *stored, const km_tensor_type *type,
                                     km_cursor *(*strings)(const km_stored *stored))
{
    km_arena *arena = stored->file->reader->arena;
    stored_source source = {.stored = *stored, .type = type, .strings = strings};
    return new_tensor(arena, (km_graph_tensor){
                                 .type = type->name,
                                 .shape = stored->shape,
                                 .read = read_stored,
                                 .source = km_arena_copy(arena, &source, sizeof source),
                             });
}

/* ---- Literal ---- */

void km_add_bits(km_literal *literal, uint64_t bits)
{
    km_text_add(&literal->numbers, (const char *)&bits, literal->type->width);
}

void km_add_string(km_graph_reader *reader, km_literal *literal, km_cursor bytes)
{
    km_add_entry(reader, &literal->strings, km_arena_copy(reader->arena, &bytes, sizeof bytes));
}

static void copy_numbers(const km_stored *stored, uint8_t *bytes)
{
    memcpy(bytes, stored->layout, (size_t)km_stored_bytes(stored));
}

km_cursor *km_kept_strings(const km_stored *stored) { return stored->layout; }

/* In `content` they are all their lengths, and then all their bytes. */
static km_cursor *split_strings(km_arena *arena, const km_literal *literal, int count)
{
    km_cursor content = literal->content;
    km_cursor *strings = KM_ARRAY(arena, km_cursor, count);
    for (int i = 0; i < count; i++)
        if (literal->content.left)
            strings[i].left = (uint32_t)km_take_varint(&content);
        else
            strings[i] = *(km_cursor *)literal->strings.items[i];
    for (int i = 0; i < count && literal->content.left; i++)
        strings[i] = km_take_part(&content, strings[i].left);
    return strings;
}

km_graph_tensor *km_tensor_of_literal(km_graph_reader *reader, const km_literal *literal)
{
    km_arena *arena = reader->arena;
    const km_tensor_type *type = literal->type;
    if (!literal->shape || !km_shape_is_known(literal->shape))
        return km_unreadable_tensor(arena, type, KM_LIMIT,
                                    "a constant has more axes or elements than the limit.");
    km_stored stored = {.name = "a constant", .file = reader->graph->file, .gather = copy_numbers};
    km_store_as(&stored, type);
    size_t content = literal->content.left, width = (size_t)stored.width;
    int count = km_shape_count(literal->shape);
    bool is_text = km_equal(type->name, "string");
    if (content &&
        (is_text ? content < (size_t)count : width && content != (uint64_t)count * width))
        km_file_damaged(stored.file, "a constant's size differs from its shape");

    size_t listed = width ? literal->numbers.length / width : (size_t)literal->strings.count;
    int given = content || listed > (size_t)count ? count : (int)listed;
    stored.shape = KM_SHAPE(given);
    stored.layout = is_text   ? split_strings(arena, literal, given)
                    : content ? (void *)literal->content.at
                              : literal->numbers.data;
    km_graph_tensor *tensor = km_tensor_of_stored(&stored, type, is_text ? km_kept_strings : NULL);
    tensor->shape = *literal->shape;
    return tensor;
}
