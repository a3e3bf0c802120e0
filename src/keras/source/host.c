/*
 * A host's class is a Python class whose methods ask the host. While one runs, the host may call
 * any function or object through km_trace_call(). Values cross as JSON, with a handle for each that
 * JSON cannot hold.
 */
#include "keras/source/host.h"

#include "base/host.h"

#include <string.h>

/* One running method, which the host names in its calls. */
typedef struct {
    km_py *py;
    const km_origin *blame;
    void *budget;
} frame;

static py_value from_host(km_py *py, const cJSON *json);

/* ---- Values ---- */

static cJSON *address_json(km_py *py, const void *address)
{
    return km_json_new_integer(py->arena, (int64_t)(uintptr_t)address);
}

static void *address_of(const cJSON *json)
{
    return (void *)(uintptr_t)km_json_integer(json); // NOLINT(performance-no-int-to-ptr)
}

static cJSON *to_host(km_py *py, py_value x)
{
    if (x.kind == PY_ARRAY) x = km_py_tensor(py, km_py_as_tensor(py, x), NULL);
    if (x.kind <= PY_STR) return km_source_json(py, py->arena, py_or(x, PY_NONE_VALUE), NULL);
    if (km_py_is_unknown(x)) km_py_expected(py, "a value", x);
    bool is_list = py_is_sequence(x) || x.kind == PY_SLICE;
    cJSON *json = km_json_new(py->arena, is_list ? cJSON_Array : cJSON_Object);
    if (!is_list && x.kind != PY_DICT) {
        km_json_set(json, x.kind == PY_TENSOR ? "tensor" : "object",
                    address_json(py, km_arena_copy(py->arena, &x, sizeof x)));
        return json;
    }
    /* A dict is wrapped, so that no config from a file can pass for a handle. */
    cJSON *members = is_list ? json : km_json_new(py->arena, cJSON_Object);
    const py_list *items = is_list ? x.list : &x.dict->values;
    km_py_enter(py);
    for (int i = 0; i < items->count; i++) {
        cJSON *item = to_host(py, items->items[i]);
        if (!is_list) item->string = (char *)km_py_text(py, x.dict->keys.items[i]);
        km_json_append(members, item);
    }
    py->depth--;
    if (!is_list) km_json_set(json, "dict", members);
    return json;
}

/* ---- Asking the host ---- */

/* Sends the method's name, the object or function that it is about, and its arguments. */
static py_value ask(km_py *py, const char *method, const void *subject, const py_value *items,
                    int count)
{
    static int last_serial;
    py_world *w = py_world_of(py);
    if (!w->serial) w->serial = last_serial = last_serial % INT32_MAX + 1;
    frame running = {py, km_blame, km_current_budget};
    cJSON *request = km_json_new(py->arena, cJSON_Object);
    km_json_set_text(py->arena, request, "method", method);
    km_json_set(request, "trace", km_json_new_integer(py->arena, w->serial));
    km_json_set(request, "frame", address_json(py, &running));
    km_json_set(request, "subject", address_json(py, subject));
    km_json_set(request, "args", to_host(py, km_py_list_of(py, PY_LIST, items, count)));
    return from_host(py, km_ask_host(py->arena, w->family, request));
}

/*
 * The reply to a method is its result, and the object's properties. These get no time of setting,
 * so that their layers are tracked as they were made in Keras 3, and in this order in Keras 2.
 */
static py_value run_method(km_py *py, const char *method, py_value self, const py_value *items,
                           int count)
{
    py_value reply = ask(py, method, self.object, items, count);
    km_py_update(py, &self.object->attributes, km_py_item(py, reply, py_int(1)));
    return km_py_item(py, reply, py_int(0));
}

static py_value native(km_py *py, const py_native *row)
{
    py_library *library = KM_NEW(py->arena, py_library);
    *library = (py_library){.path = row->names, .native = row, .is_callable = true};
    return PY_VALUE(PY_LIBRARY, library);
}

/* ---- The methods ---- */

static py_value start(py_native_call *c)
{
    km_py *py = c->py;
    py_layer *self = km_source_self(c);
    py_dict common = {0};
    km_py_update(py, &common, c->arg[1]);
    km_source_start(py_world_of(py), self, &common);
    py_value key = km_py_class_member(py, self->self.object->class, "<key>");
    py_value inputs = run_method(py, "construct", self->self, PY_ITEMS(self->self, key, c->arg[1]));
    if (py_is_given(inputs)) self->inputs = inputs;
    return PY_NONE_VALUE;
}

static py_value build(py_native_call *c)
{
    return run_method(c->py, "build", c->arg[0], &c->arg[1], 1);
}

static py_value call(py_native_call *c)
{
    km_py *py = c->py;
    py_dict *keywords = c->arg[3].dict;
    py_value mask = km_py_remove(py, keywords, py_str("mask"));
    if (!py_is_given(mask)) mask = km_source_masks_of(py, py_or(c->arg[1], PY_NONE_VALUE));
    return run_method(
        py, "trace", c->arg[0],
        PY_ITEMS(c->arg[1], py_bool(py->caller.training), mask, c->arg[2], c->arg[3]));
}

static py_value compute_mask(py_native_call *c)
{
    return run_method(c->py, "computeMask", c->arg[0], &c->arg[1], 2);
}

static py_value call_function(py_native_call *c)
{
    return ask(c->py, "apply", NULL, c->arguments->positional.items,
               c->arguments->positional.count);
}

static py_value class_of(km_py *py, const char *key, const char *name)
{
    /* The config is the first argument, and so may have any key. */
    static const py_native METHODS[] = {
        {"__init__", "self config", start},
        {"build", "self *", build},
        {"call", "self inputs * **", call},
        {"compute_mask", "self inputs mask", compute_mask},
    };
    const char *known_as = km_format(py->arena, "<host> %s %s", name, key);
    py_value class = km_py_find(py, &py->classes, known_as);
    if (class.kind) return class;
    const char *outermost = km_json_string(py_world_of(py)->code->model_entry, "class_name");
    bool is_model = km_equal(name, outermost) ||
                    km_py_truth(py, ask(py, "isModel", NULL, PY_ITEMS(py_str(key))));
    py_value base = km_source_find_class(py, is_model ? "keras.Model" : "keras.Layer");
    class = PY_VALUE(PY_CLASS, km_py_new_class(py, name, base));
    for (int i = 0; i < KM_LENGTH(METHODS); i++)
        km_py_put(py, &class.class->attributes, METHODS[i].names, native(py, &METHODS[i]));
    km_py_put(py, &class.class->attributes, "<key>", py_str(key));
    km_py_put(py, &py->classes, known_as, class);
    return class;
}

static const char *traced_key(const km_family *family, const char *name, const char *registered,
                              const char *class_name)
{
    const char *key = km_custom_key(family, name, registered, class_name);
    return key && km_is_traced(family, key) ? key : NULL;
}

const char *km_source_host_key(const km_family *family, const cJSON *entry)
{
    return traced_key(family, km_json_string(km_json_get(entry, "config"), "name"),
                      km_json_string(entry, "registered_name"),
                      km_json_string(entry, "class_name"));
}

static const char *text_at(km_py *py, py_value dict, const char *key)
{
    py_value found = dict.kind == PY_DICT ? km_py_find(py, dict.dict, key) : PY_NOTHING;
    return found.kind == PY_STR ? found.text : NULL;
}

py_value km_source_host_object(km_py *py, py_value entry)
{
    const char *class_name = text_at(py, entry, "class_name");
    if (!class_name) return PY_NOTHING;
    py_value config = km_py_find(py, entry.dict, "config");
    if (config.kind != PY_DICT) config = km_py_new_dict(py);
    const char *key = traced_key(py_world_of(py)->family, text_at(py, config, "name"),
                                 text_at(py, entry, "registered_name"), class_name);
    return key ? km_py_call_with(py, class_of(py, key, class_name), &config, 1) : PY_NOTHING;
}

/* ---- The host's calls ---- */

/* `path` is as "keras.ops.image.resize". */
static py_value named(km_py *py, const char *path)
{
    py_value found = PY_NOTHING;
    for (const char *at = path; *at; at += *at == '.') {
        const char *part = km_arena_copy(py->arena, at, strcspn(at, "."));
        found = found.kind ? km_py_attribute(py, found, part) : km_py_library(py, part);
        at += strlen(part);
    }
    if (km_py_is_unknown(found)) km_fail(KM_UNSUPPORTED, "%q is not supported", path);
    return found;
}

static py_value nest_from_host(km_py *py, const cJSON *json)
{
    py_value nest = cJSON_IsObject(json) ? km_py_new_dict(py) : km_py_new_list(py, PY_LIST);
    for (const cJSON *item = json->child; item; item = item->next)
        if (nest.kind == PY_DICT)
            km_py_put(py, nest.dict, item->string, from_host(py, item));
        else
            km_py_append(py, nest.list, from_host(py, item));
    return nest;
}

/* Any object has one key, which says what it stands for. */
static py_value from_host(km_py *py, const cJSON *json)
{
    static const py_native FUNCTION = {"a function", NULL, call_function};
    if (cJSON_IsArray(json)) return nest_from_host(py, json);
    const cJSON *inner = json->child;
    if (!inner) return km_source_from_json(py, json);
    const char *tag = inner->string;
    if (km_equal(tag, "handle")) return *(py_value *)address_of(inner);
    if (km_equal(tag, "dict")) return nest_from_host(py, inner);
    if (km_equal(tag, "path")) return named(py, inner->valuestring);
    if (km_equal(tag, "function"))
        return km_py_bind(py, native(py, &FUNCTION), py_int(km_json_integer(inner)));
    if (km_equal(tag, "class"))
        return class_of(py, km_json_string(inner, "key"), km_json_string(inner, "name"));
    return km_source_from_json(py, inner);
}

typedef struct {
    km_py *py;
    const char *request;
    km_text reply;
} host_call;

static void run_host_call(void *context)
{
    host_call *c = context;
    km_py *py = c->py;
    const cJSON *request = km_json_parse(py->arena, c->request, strlen(c->request), "the call");
    const py_value *parts = from_host(py, request).list->items;
    py_arguments arguments = {*parts[1].list, *parts[2].dict};
    km_json_write(&c->reply, to_host(py, km_py_call(py, parts[0], &arguments)));
}

/* `request` is [callee, arguments, keywords]. The reply lasts as long as the trace. */
KM_EXPORT(km_trace_call) const char *km_trace_call(const frame *running, const char *request)
{
    km_py *py = running->py;
    host_call call = {py, request, {.arena = py->arena}};
    km_lowering *lowering = py_world_of(py)->lowering;
    int depth = lowering->depth;
    km_blame = running->blame;
    km_current_budget = running->budget;
    km_status status = km_py_try(py, run_host_call, &call, NULL);
    lowering->depth = depth;
    if (status) km_fail_again();
    km_blame = NULL;
    km_current_budget = NULL;
    return call.reply.data;
}
