/*
 * For a host that lists every problem: once a class has failed, its objects give back their input,
 * so that tracing can get as far as the next class that fails.
 */
#include "keras/source/source.h"

/* The innermost object of the user's classes whose code is running is at fault. */
void km_source_note_failure(void *world)
{
    py_world *w = world;
    py_failure *failure = &w->code->failure;
    *failure = (py_failure){0};
    for (const py_scope *scope = w->py.scope; scope && !failure->class; scope = scope->caller) {
        const py_layer *self = km_source_layer(scope->first);
        if (!self || !scope->function) continue;
        failure->class = self->self.object->class->node;
        failure->is_in_constructor = km_equal(scope->function->node->text, "__init__");
    }
    py_value raised = w->py.raised;
    failure->is_certain = failure->is_in_constructor ||
                          (raised.kind == PY_OBJECT &&
                           km_word_index("AttributeError NameError NotImplementedError TypeError",
                                         raised.object->class->name) >= 0);
}

bool km_source_pass_over(km_family *family, bool *is_certain)
{
    py_code *code = (py_code *)family->user_code;
    py_failure failure = code->failure;
    code->failure = (py_failure){0};
    *is_certain = failure.is_certain;
    if (!failure.class || km_lookup(&code->failed, failure.class)) return false;
    km_relate(family->arena, &code->failed, failure.class,
              km_arena_copy(family->arena, &failure, sizeof failure));
    return true;
}

py_class *km_source_stand_in(km_py *py, py_class *class)
{
    static const char *const METHODS[] = {"build", "call", "compute_mask", "__init__"};
    const py_failure *failure = km_lookup(&py_world_of(py)->code->failed, class->node);
    if (!failure) return class;
    py_class *stand_in = km_py_new_class(py, class->name, PY_VALUE(PY_CLASS, class));
    stand_in->node = class->node;
    for (int i = 0; i < KM_LENGTH(METHODS) - !failure->is_in_constructor; i++)
        km_py_put(py, &stand_in->attributes, METHODS[i], km_py_native(py, "Layer", METHODS[i]));
    return stand_in;
}
