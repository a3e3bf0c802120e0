/* Between Python's values and configs, and making objects from those. */
#include "keras/source/host.h"

/* ---- JSON ---- */

static cJSON *tagged(km_arena *arena, const char *tag, const char *key, cJSON *value)
{
    cJSON *json = km_json_new(arena, cJSON_Object), *config = km_json_new(arena, cJSON_Object);
    km_json_set_text(arena, json, "class_name", tag);
    km_json_set(json, "config", config);
    if (key) km_json_set(config, key, value);
    return json;
}

static cJSON *nest_json(km_py *py, km_arena *arena, py_value x, km_list *tensors)
{
    const py_list *items = km_py_items(py, x);
    cJSON *json = km_json_new(arena, x.kind == PY_DICT ? cJSON_Object : cJSON_Array);
    for (int i = 0; i < items->count; i++) {
        cJSON *item = km_source_json(
            py, arena, (x.kind == PY_DICT ? &x.dict->values : items)->items[i], tensors);
        if (x.kind == PY_DICT)
            item->string = km_arena_string(arena, km_py_text(py, items->items[i]));
        km_json_append(json, item);
    }
    return x.kind == PY_TUPLE ? tagged(arena, "__tuple__", "value", json) : json;
}

static cJSON *slice_json(km_py *py, km_arena *arena, const py_value *parts, km_list *tensors)
{
    cJSON *json = tagged(arena, "__slice__", "start", km_source_json(py, arena, parts[0], tensors));
    km_json_set(km_json_get(json, "config"), "stop", km_source_json(py, arena, parts[1], tensors));
    km_json_set(km_json_get(json, "config"), "step", km_source_json(py, arena, parts[2], tensors));
    return json;
}

/* Among a call's arguments it stays a tensor, and in a config it is lists of numbers. */
static cJSON *array_json(km_py *py, km_arena *arena, py_array *array, bool is_argument)
{
    py_value values = km_py_array_value(array);
    if (values.kind == PY_ARRAY)
        values = km_py_call_with(py, km_py_attribute(py, values, "tolist"), NULL, 0);
    cJSON *json = km_source_json(py, arena, values, NULL);
    if (!is_argument) return json;
    json = tagged(arena, "__tensor__", "value", json);
    km_json_set_text(arena, km_json_get(json, "config"), "dtype",
                     km_equal(array->dtype, "int64") ? "int32" : array->dtype);
    return json;
}

static cJSON *value_json(km_py *py, km_arena *arena, py_value x, km_list *tensors)
{
    if (x.kind == PY_TENSOR && x.tensor->symbol && tensors) {
        km_list_add(arena, tensors, x.tensor->symbol);
        return km_slot(arena, tensors->count - 1);
    }
    if (km_py_is(x, PY_NONE_VALUE)) return km_json_new(arena, cJSON_NULL);
    if (py_is_nest(x) || x.kind == PY_RANGE) return nest_json(py, arena, x, tensors);
    cJSON *number = NULL;
    switch (x.kind) {
    case PY_ELLIPSIS: return tagged(arena, "__ellipsis__", NULL, NULL);
    case PY_BOOL: return km_json_new(arena, x.integer ? cJSON_True : cJSON_False);
    case PY_INT: return km_json_new_integer(arena, x.integer);
    case PY_FLOAT: km_json_mark_float(number = km_json_new_number(arena, x.number)); return number;
    case PY_STR: return km_json_new_string(arena, x.text);
    case PY_SLICE: return slice_json(py, arena, x.list->items, tensors);
    case PY_TENSOR:
    case PY_ARRAY: return array_json(py, arena, km_py_as_array(py, x), tensors);
    default: km_py_expected(py, "a value that a config can hold", x);
    }
}

cJSON *km_source_json(km_py *py, km_arena *arena, py_value x, km_list *tensors)
{
    km_py_enter(py);
    cJSON *json = value_json(py, arena, x, tensors);
    py->depth--;
    return json;
}

py_value km_source_from_json(km_py *py, const cJSON *json)
{
    km_arg arg = km_arg_from_json(py->caller.p, json);
    return km_py_from_arg(py, &arg);
}

const cJSON *km_source_bare_entry(km_py *py, const km_layer *layer)
{
    cJSON *entry = km_json_new(py->arena, cJSON_Object);
    const char *registered = km_json_string(layer->entry, "registered_name");
    km_json_set_text(py->arena, entry, "class_name", layer->class_name);
    km_json_set_text(py->arena, entry, "registered_name",
                     registered ? registered : layer->class_name);
    km_json_set(entry, "config", km_json_alias(py->arena, layer->config));
    return entry;
}

/* ---- From a config ---- */

static py_value member(km_py *py, py_value entry, const char *key)
{
    return entry.kind == PY_DICT ? km_py_find(py, entry.dict, key) : PY_NOTHING;
}

/* A class inside a function is made without that function's variables. */
static py_value nested_class(km_py *py, const char *name)
{
    KM_EACH (py_file, file, py->sources->files) {
        km_py_spend(py, file->definitions.count);
        for (int i = file->definitions.count - 1; i >= 0; i--) {
            const py_node *node = file->definitions.items[i];
            if (node->kind != AST_CLASS || !km_equal(node->text, name) ||
                km_map_find(&file->mentions, name))
                continue;
            const py_scope *scope = km_py_push_scope(py, km_py_module_of(py, file), NULL, node);
            km_py_execute(py, node);
            km_py_pop_scope(py);
            return km_py_find(py, &scope->names, name);
        }
    }
    return PY_NOTHING;
}

static py_value class_named(km_py *py, py_value entry)
{
    py_value module = member(py, entry, "module"),
             registered = member(py, entry, "registered_name");
    const char *name = km_py_text(py, member(py, entry, "class_name"));
    bool is_keras = module.kind == PY_STR &&
                    (km_equal(module.text, "keras") || km_starts_with(module.text, "keras.") ||
                     km_starts_with(module.text, "tf_keras"));
    py_value found = is_keras || registered.kind != PY_STR
                         ? PY_NOTHING
                         : km_py_custom_object(py, registered.text);
    if (!is_keras && (!found.kind || found.kind == PY_UNKNOWN))
        found = py_or(km_py_custom_object(py, name), found);
    if (!found.kind) found = nested_class(py, name);
    if (!found.kind) found = km_source_find_class(py, km_format(py->arena, "keras.%s", name));
    return found.kind ? found
                      : km_py_unknown(py, name, "is a class that the given source does not define");
}

/* A model that a config describes whole is read as any other. */
static py_value read_model(py_world *w, const cJSON *entry)
{
    km_py *py = &w->py;
    py_layer *self = km_py_new_object(py, km_source_find_class(py, "keras.Model").class)->native;
    if (!self->history->base && km_source_is_first(w) && !self->is_passing)
        self->history->base =
            km_read_layer(w->family, w->code->bench->layer, km_json_copy(w->family->arena, entry),
                          "model", w->code->dialect);
    km_source_become(w, self, self->history->base);
    km_source_start(w, self, &(py_dict){0});
    return self->self;
}

py_value km_source_construct(km_py *py, py_value entry)
{
    py_value config = member(py, entry, "config"), hosted = km_source_host_object(py, entry);
    if (hosted.kind) return hosted;
    if (km_py_equal(py, member(py, entry, "class_name"), py_str("function")))
        return km_py_call_with(py, km_py_library(py, "activations.get"), &config, 1);
    if (member(py, config, "layers").kind) {
        const cJSON *json = km_source_json(py, py->arena, entry, NULL);
        if (km_is_model_entry(json)) return read_model(py_world_of(py), json);
    }
    py_value class = class_named(py, entry);
    if (class.kind != PY_CLASS) return class;
    if (config.kind != PY_DICT) config = km_py_new_dict(py);
    py_value maker = km_py_find_attribute(py, class, "from_config");
    return maker.kind ? km_py_call_with(py, maker, &config, 1)
                      : km_py_call(py, class, &(py_arguments){.keywords = *config.dict});
}

static py_value deserialized(km_py *py, py_value x)
{
    if (member(py, x, "class_name").kind == PY_STR && member(py, x, "config").kind)
        return km_source_construct(py, x);
    if (!py_is_sequence(x)) return x;
    km_py_enter(py);
    py_value items = km_py_new_list(py, x.kind);
    PY_EACH (item, x.list) km_py_append(py, items.list, deserialized(py, *item));
    return km_py_leave(py, items);
}

static py_value deserialize(py_native_call *c)
{
    py_value made = deserialized(c->py, c->arg[0]);
    if (made.kind == PY_UNKNOWN) made.unknown->is_object = true;
    return made;
}

/* Keras's base class adds these to any config, whether or not the constructor takes them. */
static py_value from_config(py_native_call *c)
{
    km_py *py = c->py;
    if (c->arg[0].kind != PY_CLASS) km_py_expected(py, "a class", c->arg[0]);
    py_value start = km_py_class_member(py, c->arg[0].class, "__init__");
    bool takes_any = start.kind != PY_FUNCTION || km_py_parameter_index(start.function, "**") >= 0;
    py_arguments arguments = {0};
    py_dict config = {0};
    km_py_update(py, &config, c->arg[1]);
    for (int i = 0; i < config.keys.count; i++) {
        const char *key = km_py_text(py, config.keys.items[i]);
        bool is_common = km_word_index("name trainable dtype batch_input_shape", key) >= 0;
        if (is_common && !takes_any && km_py_parameter_index(start.function, key) < 0) continue;
        py_value value = config.values.items[i];
        km_py_put(py, &arguments.keywords, key, is_common ? value : deserialized(py, value));
    }
    return km_py_instantiate(py, c->arg[0].class, &arguments);
}

static py_value get_config(py_native_call *c)
{
    py_value config = km_py_new_dict(c->py);
    const char *const keys[] = {"name", "trainable", "dtype"};
    for (int i = 0; i < KM_LENGTH(keys); i++)
        km_py_put(c->py, config.dict, keys[i], km_py_attribute(c->py, c->arg[0], keys[i]));
    return config;
}

/* ---- The registry ---- */

static py_value registry(py_native_call *c) { return PY_VALUE(PY_DICT, &c->py->registry); }

static py_value registration(py_native_call *c)
{
    km_py *py = c->py;
    py_value decorator =
        km_py_bind(py, km_py_library(py, "keras._register"), py_or(c->arg[0], py_str("Custom")));
    return km_py_bind(py, decorator, py_or(c->arg[1], PY_NONE_VALUE));
}

static py_value register_object(py_native_call *c)
{
    km_py *py = c->py;
    py_value name = py_is_given(c->arg[1]) ? c->arg[1] : km_py_attribute(py, c->arg[2], "__name__");
    km_py_put(py, &py->registry,
              km_format(py->arena, "%s>%s", km_py_text(py, c->arg[0]), km_py_text(py, name)),
              c->arg[2]);
    return c->arg[2];
}

const py_native km_source_config_natives[] = {
    {"Layer.from_config", "cls config custom_objects", from_config},
    {"Layer.get_config", "self", get_config},
    {"keras.deserialize keras.deserialize_keras_object", "config * **", deserialize},
    {"keras.get_custom_objects", "", registry},
    {"keras.register_keras_serializable", "package name", registration},
    {"keras._register", "package name object", register_object},
    {0},
};
