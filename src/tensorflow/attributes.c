/* A node's attributes, in the form that functions take. */
#include "tensorflow/lower.h"

#include <string.h>

const km_attribute *km_tf_attribute(const km_node_def *def, const char *name,
                                    km_attribute_kind kind)
{
    const km_attribute *attribute = km_attribute_named(def, name);
    return attribute && attribute->kind == kind ? attribute : NULL;
}

static km_arg list_of(km_arena *arena, int count)
{
    return (km_arg){.kind = KM_ARG_LIST, .items = KM_ARRAY(arena, km_arg, count), .count = count};
}

static km_arg text_of(km_arena *arena, const km_attribute *attribute)
{
    km_arg text = km_text_arg(km_arena_copy(arena, attribute->text, (size_t)attribute->integer));
    text.integer = attribute->integer;
    return text;
}

static km_arg single_value(km_arena *arena, const km_attribute *attribute)
{
    switch (attribute->kind) {
    case KM_ATTRIBUTE_INTEGER: return km_integer_arg(attribute->integer);
    case KM_ATTRIBUTE_BOOL: return km_bool_arg(attribute->integer);
    case KM_ATTRIBUTE_FLOAT: return (km_arg){.kind = KM_ARG_FLOAT, .number = attribute->number};
    case KM_ATTRIBUTE_SHAPE: {
        if (!attribute->shape) return (km_arg){0};
        km_arg sizes = list_of(arena, attribute->shape->rank);
        for (int axis = 0; axis < sizes.count; axis++)
            sizes.items[axis] = km_integer_arg(attribute->shape->dims[axis]);
        return sizes;
    }
    /* No function takes these two, and as None they would go unnoticed. */
    case KM_ATTRIBUTE_TENSOR:
    case KM_ATTRIBUTE_LIST: return (km_arg){.kind = KM_ARG_ELLIPSIS};
    case KM_ATTRIBUTE_TEXT: return text_of(arena, attribute);
    default: return km_text_arg(km_arena_string(arena, attribute->text));
    }
}

static km_arg value_of(km_arena *arena, const km_attribute *attribute)
{
    if (attribute->kind != KM_ATTRIBUTE_LIST) return single_value(arena, attribute);
    km_arg list = list_of(arena, attribute->items.count);
    for (int i = 0; i < list.count; i++)
        list.items[i] = single_value(arena, attribute->items.items[i]);
    return list;
}

const km_arg *km_tf_attributes(km_arena *arena, const km_node_def *def)
{
    km_arg *dict = KM_NEW(arena, km_arg);
    *dict = (km_arg){.kind = KM_ARG_DICT, .items = KM_ARRAY(arena, km_arg, def->attributes.count)};
    KM_EACH (km_attribute, attribute, def->attributes) {
        if (*attribute->name == '_') continue; /* TensorFlow's own notes */
        dict->items[dict->count] = value_of(arena, attribute);
        dict->items[dict->count++].key = km_arena_string(arena, attribute->name);
    }
    return dict;
}

km_shape km_tf_shape_from(const km_arg *sizes)
{
    km_shape shape = {0};
    for (int axis = 0; axis < sizes->count; axis++) {
        int64_t size = sizes->items[axis].integer;
        km_shape_append(&shape, size < 0 ? KM_UNKNOWN : km_size(size));
    }
    return shape;
}

/* A text argument ends at a NUL, as a pattern such as "[\x00-\x1f]" may hold. A tensor does not. */
km_arg km_tf_attributes_in(km_program *p, const km_tf_node *node)
{
    km_arg dict = *node->attributes;
    for (int i = 0; i < dict.count; i++) {
        const km_arg *item = &node->attributes->items[i];
        if (item->kind != KM_ARG_STRING || (int64_t)strlen(item->text) >= item->integer) continue;
        if (dict.items == node->attributes->items)
            dict.items = km_arena_copy(p->arena, dict.items, dict.count * sizeof *dict.items);
        const km_string *text =
            km_tf_new_string(p->arena, (km_token){item->text, (size_t)item->integer});
        dict.items[i] = km_tensor_arg(km_constant(p, KM_STRING, KM_SCALAR, (const void *)&text));
        dict.items[i].key = item->key;
    }
    return dict;
}
