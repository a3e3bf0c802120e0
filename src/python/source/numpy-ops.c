/* The NumPy functions that are tensor functions of the same name, and those that multiply. */
#include "python/source/interpreter.h"

#include <string.h>

/* ---- By way of tensors ---- */

/* A position in `pool` for each element of `x`. Position 0 is the zero that pads. */
static py_value positions_for(km_py *py, py_value x, km_list *pool, const char **dtype)
{
    const py_array *array = km_py_as_array(py, x);
    py_array *positions = km_py_new_array(py, "int32", array->shape);
    for (int i = 0, count = km_shape_count(&array->shape); i < count; i++) {
        km_list_add(py->arena, pool, km_py_element(array, i));
        positions->first[i] = pool->count;
    }
    *dtype = km_py_promote(*dtype, array->dtype);
    return PY_VALUE(PY_ARRAY, positions);
}

/* The same elements as a view, if they lie at even steps. */
static bool become_view(py_array *positions, const km_list *pool)
{
    int count = km_shape_count(&positions->shape);
    if (!count) return false;
    py_array view = {.shape = positions->shape, .first = pool->items[(int)*positions->first - 1]};
    for (int axis = 0; axis < view.shape.rank; axis++)
        if (view.shape.dims[axis] > 1)
            view.strides[axis] =
                (int)((double *)pool->items[(int)positions->first[positions->strides[axis]] - 1] -
                      view.first);
    for (int i = 0; i < count; i++)
        if (km_py_element(&view, i) != pool->items[(int)positions->first[i] - 1]) return false;
    *positions = view;
    return true;
}

#define VIEWING                                                                                    \
    "reshape ravel transpose swapaxes moveaxis expand_dims squeeze flip fliplr flipud rot90"

/* The op moves the elements' positions, so that none is rounded. */
static py_value rearranged(km_py *py, const char *name, py_arguments *arguments)
{
    km_list pool = {0};
    const char *dtype = "bool";
    py_list *sources = &arguments->positional;
    int count = km_equal(name, "meshgrid") ? sources->count : 1;
    if (km_word_index("stack concatenate hstack vstack dstack", name) >= 0) {
        const py_list *parts = km_py_items(py, *sources->items);
        *sources->items = km_py_list_of(py, PY_LIST, parts->items, parts->count);
        sources = sources->items->list;
        count = sources->count;
    }
    for (int i = 0; i < count; i++)
        sources->items[i] = positions_for(py, sources->items[i], &pool, &dtype);
    py_value result = km_py_compute_now(py, km_format(py->arena, "ops.%s", name), arguments);
    py_list arrays = km_py_leaves(py, result);
    PY_EACH (moved, &arrays) {
        if (moved->kind != PY_ARRAY) return result;
        py_array *array = moved->array;
        bool is_view = km_word_index(VIEWING, name) >= 0 && become_view(array, &pool);
        for (int i = 0, end = km_shape_count(&array->shape); i < end && !is_view; i++)
            if (array->first[i] != 0)
                array->first[i] = *(double *)pool.items[(int)array->first[i] - 1];
        array->dtype = dtype;
    }
    return result;
}

py_value km_py_call_numpy(km_py *py, const char *name, const py_arguments *arguments)
{
    const char *moving = VIEWING " roll tile repeat broadcast_to stack concatenate hstack vstack "
                                 "dstack meshgrid split array_split take tril triu diag diagonal";
    py_arguments given = km_py_copy_arguments(py, arguments, 0);
    py_value unknown = km_py_unknown_argument(py, arguments);
    if (unknown.kind) return unknown;
    py_value dtype = km_py_remove(py, &given.keywords, py_str("dtype"));
    py_value result = km_word_index(moving, name) >= 0 && given.positional.count
                          ? rearranged(py, name, &given)
                          : km_py_compute_now(py, km_format(py->arena, "ops.%s", name), &given);
    if (result.kind != PY_ARRAY) return result;
    if (py_is_given(dtype))
        result.array = km_py_array_as(py, result.array, km_py_dtype_name(py, dtype, NULL));
    return km_py_array_value(result.array);
}

/* ---- Products, in doubles: a table of angles loses its last digits in float32. ---- */

/* Adds the axes that `labels` names to `all`, and gives the array as seen over all of them. */
static py_array over_labels(km_py *py, const py_array *array, const char *labels, char *all,
                            km_shape *sizes)
{
    py_array view = {.first = array->first};
    for (int axis = 0; axis < array->shape.rank; axis++) {
        if (labels[axis] < 'A') km_fail(KM_UNSUPPORTED, "np.einsum needs a letter for each axis");
        if (!strchr(all, labels[axis])) {
            km_shape_append(sizes, array->shape.dims[axis]);
            all[sizes->rank - 1] = labels[axis];
        }
        int position = (int)(strchr(all, labels[axis]) - all);
        if (sizes->dims[position] != array->shape.dims[axis])
            km_py_raise(py, "ValueError", "the sizes of a product do not agree");
        view.strides[position] += array->strides[axis];
    }
    return view;
}

static py_value product(km_py *py, const char *equation, const py_array *a, const py_array *b)
{
    const char *second = strchr(equation, ','), *output = strstr(equation, "->");
    if (!second || !output)
        km_fail(KM_UNSUPPORTED, "np.einsum is supported for two arrays, with \"->\"");
    char all[KM_MAX_RANK + 1] = "";
    km_shape sizes = KM_SCALAR, shape = KM_SCALAR;
    py_array x = over_labels(py, a, equation, all, &sizes),
             y = over_labels(py, b, second + 1, all, &sizes);
    for (const char *label = output + 2; *label; label++) {
        if (!strchr(all, *label))
            km_py_raise(py, "ValueError", "an output's letter is in no input");
        km_shape_append(&shape, sizes.dims[strchr(all, *label) - all]);
    }
    py_array *sums = km_py_new_array(py, "float64", shape),
             total = over_labels(py, sums, output + 2, all, &sizes);
    x.shape = y.shape = total.shape = sizes;
    km_py_spend(py, km_shape_count(&sizes) / 4);
    for (int i = 0, count = km_shape_count(&sizes); i < count; i++)
        *km_py_element(&total, i) += *km_py_element(&x, i) * *km_py_element(&y, i);
    return km_py_array_value(km_py_array_as(py, sums, km_py_promote(a->dtype, b->dtype)));
}

static py_value einsum(py_native_call *c)
{
    km_py *py = c->py;
    py_value equation = km_py_call_with(py, km_py_attribute(py, c->arg[0], "replace"),
                                        PY_ITEMS(py_str(" "), py_str("")));
    return product(py, km_py_text(py, equation), km_py_as_array(py, c->arg[1]),
                   km_py_as_array(py, c->arg[2]));
}

static py_value multiply_matrices(py_native_call *c)
{
    static const char *const EQUATIONS[2][2] = {{"j,j->", "j,jk->k"}, {"ij,j->i", "ij,jk->ik"}};
    const py_array *a = km_py_as_array(c->py, c->arg[0]), *b = km_py_as_array(c->py, c->arg[1]);
    int first = a->shape.rank, second = b->shape.rank, highest = c->variant ? 1 : 2;
    if (first < 1 || second < 1 || first > highest || second > highest)
        return km_py_call_numpy(c->py, strchr(c->name, '.') + 1, c->arguments);
    return product(c->py, c->variant ? "i,j->ij" : EQUATIONS[first - 1][second - 1], a, b);
}

const py_native km_py_numpy_products[] = {
    {"np.einsum", "subscripts a b", einsum},
    {"np.dot np.matmul", "a b", multiply_matrices, false},
    {"np.outer", "a b", multiply_matrices, true},
    {0},
};
