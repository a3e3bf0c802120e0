/* The masks that a Python layer is given, and those that it leaves on its outputs. */
#include "keras/source/source.h"

#include "ir/build.h"

py_value km_source_masks_of(km_py *py, py_value x)
{
    py_list leaves = km_py_leaves(py, x);
    bool has_mask = false;
    for (int i = 0; i < leaves.count; i++) {
        py_value *leaf = &leaves.items[i];
        *leaf = leaf->kind == PY_TENSOR
                    ? py_or(km_py_tensor_attribute(py, *leaf, "_keras_mask"), PY_NONE_VALUE)
                    : PY_NONE_VALUE;
        has_mask |= py_is_given(*leaf);
    }
    return has_mask || py_keras_has(py, KM_PASSES_EMPTY_MASKS) ? km_py_pack(py, x, &leaves)
                                                               : PY_NONE_VALUE;
}

static bool holds_tensor(km_py *py, py_value x)
{
    py_list leaves = km_py_leaves(py, x);
    PY_EACH (leaf, &leaves)
        if (leaf->kind == PY_TENSOR) return true;
    return false;
}

static void pass(km_py *py, py_dict *named, const char *name, py_value tensors,
                 py_arguments *arguments)
{
    py_value given = km_py_find(py, named, name), masks = km_source_masks_of(py, tensors);
    if (py_is_given(given) || !py_is_given(masks)) return;
    int position = 0;
    while (given.kind && !km_equal(named->keys.items[position].text, name)) position++;
    if (given.kind && position < arguments->positional.count)
        arguments->positional.items[position] = masks;
    else
        km_py_put(py, &arguments->keywords, name, masks);
}

void km_source_pass_masks(km_py *py, const py_function *call, py_dict *named,
                          py_arguments *arguments)
{
    int count = 0, first = 0;
    for (int i = named->values.count - 1; i >= 0; i--) {
        if (!holds_tensor(py, named->values.items[i])) continue;
        count++;
        first = i;
    }
    bool takes_any = km_py_parameter_index(call, "**") >= 0;
    bool takes_mask = km_py_parameter_index(call, "mask") >= 0 ||
                      (takes_any && py_keras_has(py, KM_ANY_KEYWORDS_TAKE_CONTEXT));
    if (!takes_mask && !takes_any) km_py_remove(py, &arguments->keywords, py_str("mask"));
    if (count > 1 && py_keras_has(py, KM_NAMES_EACH_MASK)) {
        for (int i = 0; i < named->keys.count; i++) {
            const char *name = km_format(py->arena, "%s_mask", named->keys.items[i].text);
            if (km_py_parameter_index(call, name) >= 0)
                pass(py, named, name, named->values.items[i], arguments);
        }
    } else if (count && takes_mask) {
        pass(py, named, "mask", named->values.items[first], arguments);
    }
}

void km_source_mask_outputs(km_py *py, py_layer *self, py_value input, py_value masks,
                            py_value outputs)
{
    if (!km_py_truth(py, km_py_attribute(py, self->self, "supports_masking"))) return;
    py_list tensors = km_py_leaves(py, outputs);
    bool lacks_mask = false;
    PY_EACH (output, &tensors)
        lacks_mask |= output->kind == PY_TENSOR && !output->tensor->object->mask;
    if (!lacks_mask) return;
    py_value found = km_py_call_with(py, km_py_attribute(py, self->self, "compute_mask"),
                                     PY_ITEMS(input, masks));
    py_list made = km_py_leaves(py, found);
    for (int i = 0; i < km_min(tensors.count, made.count); i++) {
        if (tensors.items[i].kind != PY_TENSOR || !py_is_given(made.items[i])) continue;
        const py_tensor *output = tensors.items[i].tensor;
        bool is_kept = output->object->mask && py_keras_has(py, KM_KEEPS_INNER_MASKS);
        if (!is_kept && output->program == py->caller.p)
            output->object->mask =
                km_cast(py->caller.p, km_py_as_tensor(py, made.items[i]), KM_BOOL);
    }
}
