/* Making classes and their objects. */
#include "python/source/interpreter.h"

enum { MAX_ANCESTORS = 64 };

bool km_py_is_subclass(const py_class *class, const py_class *base)
{
    KM_EACH (py_class, ancestor, class->order)
        if (ancestor == base) return true;
    return false;
}

py_class *km_py_base_with(const py_class *class, const char *natives)
{
    KM_EACH (py_class, ancestor, class->order)
        if (km_equal(ancestor->natives, natives)) return ancestor;
    return NULL;
}

static bool is_in_a_tail(const km_list *lines, int count, const py_class *class)
{
    for (int line = 0; line < count; line++)
        for (int i = 1; i < lines[line].count; i++)
            if (lines[line].items[i] == class) return true;
    return false;
}

/* Python's C3: the first head of a base's order that is in no other's tail comes next. */
static void find_order(km_py *py, py_class *class, const km_list *bases)
{
    int count = bases->count + 1;
    km_list *lines = KM_ARRAY(py->arena, km_list, count);
    for (int i = 0; i < bases->count; i++) lines[i] = ((py_class *)bases->items[i])->order;
    lines[bases->count] = *bases;
    km_list_add(py->arena, &class->order, class);
    for (int line = 0; line < count; line++) {
        py_class *head = lines[line].count ? lines[line].items[0] : NULL;
        km_py_spend(py, count);
        if (!head || is_in_a_tail(lines, count, head)) continue;
        if (class->order.count == MAX_ANCESTORS)
            km_fail(KM_LIMIT, "a class is past the limit of %d ancestors", MAX_ANCESTORS);
        km_list_add(py->arena, &class->order, head);
        for (int i = 0; i < count; i++) {
            if (!lines[i].count || lines[i].items[0] != head) continue;
            lines[i].items++;
            lines[i].count--;
        }
        line = -1;
    }
    KM_EACH (py_class, base, *bases) {
        if (!km_py_is_subclass(class, base))
            km_py_raise(py, "TypeError", "the bases of %p have no consistent order", class->name);
        if (!class->prepare) class->prepare = base->prepare;
        class->unknown_base = py_or(class->unknown_base, base->unknown_base);
    }
}

py_class *km_py_new_class(km_py *py, const char *name, py_value base)
{
    py_class *class = KM_NEW(py->arena, py_class);
    class->name = name;
    km_list bases = {0};
    if (base.kind) km_list_add(py->arena, &bases, base.class);
    find_order(py, class, &bases);
    return class;
}

py_value km_py_native_class(km_py *py, const char *name, const char *natives, py_value base)
{
    py_value known = km_py_find(py, &py->classes, name);
    if (known.kind) return known;
    py_class *class = km_py_new_class(py, name, base);
    class->natives = natives;
    km_py_put(py, &py->classes, name, PY_VALUE(PY_CLASS, class));
    return PY_VALUE(PY_CLASS, class);
}

static bool is_one_of(py_value base, const char *paths)
{
    return base.kind == PY_LIBRARY && km_word_index(paths, base.library->path) >= 0;
}

py_value km_py_define_class(km_py *py, const py_node *node)
{
    py_class *class = KM_NEW(py->arena, py_class);
    class->name = node->text;
    class->node = node;
    km_list bases = {0};
    PY_EACH_CHILD (named, km_py_child(node, 0), 0) {
        if (named->kind == AST_KEYWORD) continue; /* the metaclass, which is ABCMeta */
        py_value base =
            km_py_evaluate(py, named->kind == AST_INDEX ? km_py_child(named, 0) : named);
        if (base.kind == PY_CLASS && bases.count < MAX_ANCESTORS)
            km_list_add(py->arena, &bases, base.class);
        else if (is_one_of(base, "builtins.str builtins.int"))
            class->is_plain_value = true;
        else if (!is_one_of(base, "builtins.object abc.ABC typing.Generic typing.Protocol"))
            class->unknown_base =
                km_py_is_unknown(base)
                    ? km_py_as_unknown(py, base)
                    : km_py_unknown(py, class->name, "has a base that is not supported");
    }
    find_order(py, class, &bases);
    py_scope *body = km_py_push_scope(py, py->scope->module, km_py_enclosing(py), node);
    body->class = class;
    km_py_execute(py, km_py_child(node, 1));
    km_py_pop_scope(py);
    class->attributes = body->names;
    body->names = (py_dict){0};
    if (km_py_base_with(class, "Enum")) km_py_finish_enum(py, class);
    return PY_VALUE(PY_CLASS, class);
}

py_value km_py_inherited(km_py *py, const py_class *class, const py_class *after, const char *name)
{
    KM_EACH (py_class, ancestor, class->order) {
        py_value found = after ? PY_NOTHING : km_py_find(py, &ancestor->attributes, name);
        if (!found.kind && !after && ancestor->natives)
            found = km_py_native(py, ancestor->natives, name);
        if (found.kind) return found;
        if (ancestor == after) after = NULL;
    }
    return PY_NOTHING;
}

py_value km_py_class_member(km_py *py, const py_class *class, const char *name)
{
    return km_py_inherited(py, class, NULL, name);
}

py_object *km_py_new_object(km_py *py, py_class *class)
{
    py_object *object = KM_NEW(py->arena, py_object);
    object->class = class;
    if (class->prepare) class->prepare(py, object);
    return object;
}

/* A native `__make__` stands for `__new__`, for the classes whose call gives something else. */
py_value km_py_instantiate(km_py *py, py_class *class, const py_arguments *arguments)
{
    if (class->unknown_base.kind) return class->unknown_base;
    if (class->is_plain_value && arguments->positional.count) return *arguments->positional.items;
    py_value make = km_py_class_member(py, class, "__make__");
    if (make.kind)
        return km_py_call(py, km_py_bind(py, make, PY_VALUE(PY_CLASS, class)), arguments);
    py_value object = PY_VALUE(PY_OBJECT, km_py_new_object(py, class));
    py_value start = km_py_method(py, object, "__init__");
    const void *maker = py->maker;
    if (object.object->maker) py->maker = object.object->maker;
    if (start.kind) km_py_call(py, start, arguments);
    py->maker = maker;
    return object;
}
