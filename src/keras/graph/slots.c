/* JSON trees that hold tensors, and turning them into a call's arguments. */
#include "keras/graph/graph.h"

#include <string.h>

static cJSON first_slot = {.type = cJSON_Raw, .prev = &first_slot};
static const cJSON list_of_first_slot = {.type = cJSON_Array, .child = &first_slot};
const cJSON *const km_one_slot = &first_slot;
const cJSON *const km_one_arg = &list_of_first_slot;

cJSON *km_slot(km_arena *arena, int position)
{
    cJSON *slot = km_json_new(arena, cJSON_Raw);
    slot->valueint = position;
    return slot;
}

cJSON *km_slot_list(km_arena *arena, int first, int count)
{
    cJSON *list = km_json_new(arena, cJSON_Array);
    for (int i = 0; i < count; i++) km_json_append(list, km_slot(arena, first + i));
    return list;
}

const cJSON *km_flat_tree(km_arena *arena, int count)
{
    return count == 1 ? km_one_slot : km_slot_list(arena, 0, count);
}

cJSON *km_json_alias(km_arena *arena, const cJSON *json)
{
    cJSON *alias = KM_NEW(arena, cJSON);
    *alias = *json;
    alias->next = alias->prev = NULL;
    return alias;
}

static int has_earlier_name(const void *first, const void *second)
{
    return strcmp(((const cJSON *)first)->string, ((const cJSON *)second)->string) < 0;
}

cJSON *km_map_tree(km_arena *arena, const cJSON *tree, km_swap swap, void *context)
{
    cJSON *copy = swap(context, tree);
    if (copy) {
        copy->string = tree->string;
        return copy;
    }
    copy = km_json_alias(arena, tree);
    copy->child = NULL;
    km_list members = {0};
    for (cJSON *item = tree->child; item; item = item->next)
        if (cJSON_IsObject(tree))
            km_list_add(arena, &members, item);
        else
            km_json_append(copy, km_map_tree(arena, item, swap, context));
    km_list_sort(&members, has_earlier_name);
    KM_EACH (cJSON, member, members)
        km_json_append(copy, km_map_tree(arena, member, swap, context));
    return copy;
}

static km_arg fill_items(km_program *p, const cJSON *json, const km_arg *values)
{
    int count = 0;
    for (const cJSON *item = json->child; item; item = item->next) count++;
    km_arg arg = km_list_arg(p, count);
    km_arg *into = arg.items;
    if (cJSON_IsObject(json)) arg.kind = KM_ARG_DICT;
    for (const cJSON *item = json->child; item; item = item->next, into++) {
        *into = km_fill_slots(p, item, values);
        into->key = arg.kind == KM_ARG_DICT ? item->string : NULL;
    }
    return arg;
}

/* Keras 3 puts a tagged value's fields under "config", and Keras 2 beside the tag. */
static km_arg fill_object(km_program *p, const cJSON *json, const km_arg *values)
{
    const char *tag = km_json_string(json, "class_name");
    const cJSON *config = km_json_get(json, "config"), *fields = config ? config : json;
    if (km_equal(tag, "__ellipsis__")) return (km_arg){.kind = KM_ARG_ELLIPSIS};
    if (km_equal(tag, "__slice__")) {
        static const char *const keys[] = {"start", "stop", "step"};
        km_arg slice = km_list_arg(p, 3);
        slice.kind = KM_ARG_SLICE;
        for (int i = 0; i < 3; i++)
            slice.items[i] = km_fill_slots(p, km_json_get(fields, keys[i]), values);
        return slice;
    }
    if (km_equal(tag, "TensorShape")) return km_fill_slots(p, km_json_get(fields, "items"), values);
    if (!tag || km_word_index("__tensor__ __numpy__ __bytes__", tag) < 0)
        return fill_items(p, json, values);
    km_arg value = km_fill_slots(p, km_json_get(fields, "value"), values);
    const char *dtype = km_json_string(fields, "dtype");
    if (km_equal(tag, "__bytes__")) return value;
    return km_tensor_arg(dtype ? km_arg_typed_tensor(p, &value, km_dtype_named(dtype))
                               : km_arg_tensor(p, &value));
}

km_arg km_fill_slots(km_program *p, const cJSON *tree, const km_arg *values)
{
    km_arg arg = {0};
    if (!tree) return arg;
    const cJSON *json = km_json_untupled(tree);
    if (km_is_slot(json)) {
        arg = values[json->valueint];
        arg.key = NULL;
    } else if (cJSON_IsObject(json)) {
        arg = fill_object(p, json, values);
    } else if (cJSON_IsArray(json)) {
        arg = fill_items(p, json, values);
        arg.is_tuple = json != tree;
    } else if (cJSON_IsString(json)) {
        arg = km_text_arg(json->valuestring);
    } else if (cJSON_IsBool(json)) {
        arg = km_bool_arg(cJSON_IsTrue(json));
    } else if (cJSON_IsNumber(json)) {
        arg.kind = km_json_is_float(json) ? KM_ARG_FLOAT : KM_ARG_INTEGER;
        arg.number = json->valuedouble;
        if (arg.kind == KM_ARG_INTEGER) arg.integer = km_json_integer(json);
    }
    return arg;
}

km_arg km_arg_from_json(km_program *p, const cJSON *json) { return km_fill_slots(p, json, NULL); }

static cJSON *slots_from(km_arena *arena, const km_arg *arg, int *count)
{
    if (arg->kind == KM_ARG_TENSOR) return km_slot(arena, (*count)++);
    bool is_dict = arg->kind == KM_ARG_DICT;
    if (!is_dict && arg->kind != KM_ARG_LIST) return km_json_new(arena, cJSON_NULL);
    cJSON *tree = km_json_new(arena, is_dict ? cJSON_Object : cJSON_Array);
    km_list items = km_arg_items(arena, arg);
    KM_EACH (km_arg, item, items) {
        cJSON *member = slots_from(arena, item, count);
        if (is_dict) member->string = km_arena_string(arena, item->key);
        km_json_append(tree, member);
    }
    return tree;
}

const cJSON *km_slots_of(km_arena *arena, const km_arg *result)
{
    int count = 0;
    return result->kind == KM_ARG_TENSOR ? km_one_slot : slots_from(arena, result, &count);
}
