#include "functions/argument.h"

#include "base/text.h"
#include "tensor/tensor.h"

#include <string.h>

km_arg km_integer_arg(int64_t integer)
{
    return (km_arg){.kind = KM_ARG_INTEGER, .integer = integer, .number = (double)integer};
}

km_arg km_bool_arg(bool truth)
{
    return (km_arg){.kind = KM_ARG_BOOL, .integer = truth, .number = truth};
}

km_arg km_text_arg(const char *text) { return (km_arg){.kind = KM_ARG_STRING, .text = text}; }
km_arg km_tensor_arg(km_value *value) { return km_masked_arg(value, NULL); }

km_arg km_masked_arg(km_value *value, km_value *mask)
{
    return (km_arg){.kind = KM_ARG_TENSOR, .value = value, .mask = mask};
}

km_arg km_list_arg(km_program *p, int count)
{
    return (km_arg){
        .kind = KM_ARG_LIST, .items = KM_ARRAY(p->arena, km_arg, count), .count = count};
}

km_arg km_tensor_list_arg(km_program *p, km_value *const *values, int count)
{
    km_arg list = km_list_arg(p, count);
    for (int i = 0; i < count; i++) list.items[i] = km_tensor_arg(values[i]);
    return list;
}

const km_arg *km_arg_item(const km_arg *dict, const char *key)
{
    for (int i = 0; dict && i < dict->count; i++)
        if (km_equal(dict->items[i].key, key)) return &dict->items[i];
    return NULL;
}

km_tensor_object *km_object_of(const km_arg *arg)
{
    return arg->object && arg->object->value == arg->value ? arg->object : NULL;
}

bool km_is_number(const km_arg *arg)
{
    return arg->kind == KM_ARG_BOOL || arg->kind == KM_ARG_INTEGER || arg->kind == KM_ARG_FLOAT;
}

typedef struct {
    km_dtype dtype;
    int rank; /* of the dtype: tensors outrank numbers of their own sort */
    bool has_tensor;
} survey;

static void survey_leaves(const km_arg *arg, survey *found)
{
    km_dtype dtype = arg->kind == KM_ARG_BOOL ? KM_BOOL : KM_FLOAT32;
    if (arg->kind == KM_ARG_LIST) {
        for (int i = 0; i < arg->count; i++) survey_leaves(&arg->items[i], found);
        return;
    }
    if (arg->kind == KM_ARG_TENSOR) dtype = arg->value->dtype;
    if (arg->kind == KM_ARG_STRING) dtype = KM_STRING;
    if (arg->kind == KM_ARG_INTEGER)
        dtype = arg->integer == (int32_t)arg->integer ? KM_INT32 : KM_INT64;
    int rank = dtype == KM_BOOL ? 1 : dtype == KM_FLOAT32 ? 7 : dtype == KM_INT64 ? 5 : 3;
    rank += arg->kind == KM_ARG_TENSOR;
    if (rank > found->rank) *found = (survey){dtype, rank, found->has_tensor};
    found->has_tensor |= arg->kind == KM_ARG_TENSOR;
}

static void store_leaf(km_program *p, const km_arg *arg, km_value *into, size_t at)
{
    if (into->dtype == KM_STRING ? arg->kind != KM_ARG_STRING : !km_is_number(arg))
        km_fail(KM_BAD_CONFIG, "expected a tensor of %T, and found another kind of value",
                into->dtype);
    if (into->dtype == KM_STRING) {
        km_string *string = km_arena_take(p->arena, 1, sizeof(km_string) + strlen(arg->text) + 1);
        for (const char *c = arg->text; *c; c++) {
            bool is_nul = c[0] == '\xC0' && c[1] == '\x80';
            string->bytes[string->length++] = is_nul ? (char)0 : *c;
            c += is_nul;
        }
        ((const km_string **)into->data)[at] = string;
    } else if (into->dtype == KM_FLOAT32) {
        ((float *)into->data)[at] = (float)arg->number;
    } else {
        bool fits = arg->kind == KM_ARG_FLOAT && arg->number > -0x1p63 && arg->number < 0x1p63;
        int64_t integer = fits ? (int64_t)arg->number : arg->integer;
        km_store_integer(into->dtype, into->data, at,
                         into->dtype == KM_BOOL ? arg->number != 0 : integer);
    }
}

/* With no `into`, this only checks that the lists are not ragged. */
static void store_leaves(km_program *p, const km_arg *arg, const km_shape *shape, int axis,
                         km_value *into, size_t at)
{
    bool is_leaf = axis == shape->rank;
    if ((arg->kind != KM_ARG_LIST) != is_leaf || (!is_leaf && arg->count != shape->dims[axis]))
        km_fail(KM_BAD_CONFIG, "the lists of a constant of shape %S differ in length", shape);
    if (is_leaf && into) store_leaf(p, arg, into, at);
    for (int i = 0; !is_leaf && i < arg->count; i++)
        store_leaves(p, &arg->items[i], shape, axis + 1, into, at * (size_t)arg->count + (size_t)i);
}

km_value *km_arg_typed_tensor(km_program *p, const km_arg *arg, km_dtype dtype)
{
    if (arg->kind == KM_ARG_TENSOR) return km_cast(p, arg->value, dtype);
    survey found = {0};
    survey_leaves(arg, &found);
    if (found.has_tensor) {
        km_value **parts = KM_ARRAY(p->arena, km_value *, arg->count);
        for (int i = 0; i < arg->count; i++)
            parts[i] = km_arg_typed_tensor(p, &arg->items[i], dtype);
        return km_stack(p, parts, arg->count, 0);
    }
    km_shape shape = KM_SCALAR;
    for (const km_arg *at = arg; at && at->kind == KM_ARG_LIST; at = at->count ? at->items : NULL)
        km_shape_append(&shape, at->count);
    store_leaves(p, arg, &shape, 0, NULL, 0);
    km_value *constant = km_blank_constant(p, dtype, shape);
    store_leaves(p, arg, &shape, 0, constant, 0);
    return constant;
}

km_value *km_arg_tensor(km_program *p, const km_arg *arg)
{
    if (!arg) km_fail(KM_BAD_CONFIG, "the call lacks a tensor that it needs");
    if (arg->kind == KM_ARG_TENSOR) return arg->value;
    survey found = {0};
    survey_leaves(arg, &found);
    return km_arg_typed_tensor(p, arg, found.dtype);
}

static int has_earlier_key(const void *first, const void *second)
{
    return strcmp(((const km_arg *)first)->key, ((const km_arg *)second)->key) < 0;
}

km_list km_arg_items(km_arena *arena, const km_arg *arg)
{
    km_list items = {0};
    for (int i = 0; i < arg->count; i++) km_list_add(arena, &items, &arg->items[i]);
    if (arg->kind == KM_ARG_DICT) km_list_sort(&items, has_earlier_key);
    return items;
}

void km_arg_flatten(km_arena *arena, const km_arg *arg, km_list *found)
{
    if (arg->kind == KM_ARG_TENSOR) {
        km_list_add(arena, found, (km_arg *)arg);
        return;
    }
    km_list items = km_arg_items(arena, arg);
    KM_EACH (km_arg, item, items) km_arg_flatten(arena, item, found);
}
