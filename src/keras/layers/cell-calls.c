/* Cells that are called as layers are: (input, states) gives (output, states). */
#include "keras/layers/cells.h"

static km_list tensors_in(km_program *p, const km_arg *arg)
{
    km_list found = {0};
    if (arg) km_arg_flatten(p->arena, arg, &found);
    return found;
}

km_value *km_call_cell(km_call *call, km_layer *cell, km_value *x, km_value **states, int count,
                       const km_arg *constants)
{
    km_program *p = call->p;
    km_call inner = km_call_to(call, cell);
    inner.args = km_pair(p, km_tensor_arg(x), km_tensor_list_arg(p, states, count));
    inner.keywords = km_list_arg(p, constants != NULL);
    inner.keywords.kind = KM_ARG_DICT;
    if (constants) {
        inner.keywords.items[0] = *constants;
        inner.keywords.items[0].key = "constants";
    }
    km_arg result = km_lower_call(&inner);
    km_list results = tensors_in(p, &result);
    if (results.count != count + 1) {
        km_fail(KM_BAD_CONFIG,
                "its cell %q must give an output and %d state(s), but gave %d tensors", cell->name,
                count, results.count);
    }
    for (int i = 0; i < count; i++) states[i] = ((km_arg *)results.items[i + 1])->value;
    return ((km_arg *)results.items[0])->value;
}

static km_arg lower_stack(km_call *call, const km_arg *states)
{
    km_program *p = call->p;
    const km_list *cells = km_stacked_cells(call);
    if (!states || states->kind != KM_ARG_LIST || states->count != cells->count)
        km_fail(KM_BAD_CONFIG, "expected states for each of its %d cells", cells->count);
    km_value *x = km_first_input(call)->value;
    km_arg next = km_list_arg(p, cells->count);
    for (int i = 0; i < cells->count; i++) {
        km_list given = tensors_in(p, &states->items[i]);
        km_value **values = KM_ARRAY(p->arena, km_value *, given.count);
        for (int j = 0; j < given.count; j++) values[j] = ((km_arg *)given.items[j])->value;
        x = km_call_cell(call, cells->items[i], x, values, given.count, NULL);
        next.items[i] = states->items[i].kind == KM_ARG_TENSOR
                            ? km_tensor_arg(values[0])
                            : km_tensor_list_arg(p, values, given.count);
    }
    return km_pair(p, km_tensor_arg(x), cells->count == 1 ? next.items[0] : next);
}

km_arg km_lower_cell_call(km_call *call)
{
    km_program *p = call->p;
    km_cell_class class = (km_cell_class)call->layer->kind->variant;
    const km_arg *given = km_argument(call, 1, "states");
    if (class == KM_CELL_STACK) return lower_stack(call, given);
    km_value *x = km_float_input(call, 2);
    km_cell_parts cell = km_read_cell(call, call->layer, class, km_known_dim(x, -1));
    km_list tensors = tensors_in(p, given);
    if (tensors.count != cell.state_count)
        km_fail(KM_BAD_CONFIG, "expected %d state(s), found %d", cell.state_count, tensors.count);
    km_value *states[2] = {0};
    for (int i = 0; i < cell.state_count; i++) states[i] = ((km_arg *)tensors.items[i])->value;
    km_step_cell(&cell, km_squeeze(p, km_project_inputs(&cell, km_expand_dims(p, x, 1)), 1),
                 states);
    bool is_bare = given->kind == KM_ARG_TENSOR;
    return km_pair(p, km_tensor_arg(states[0]),
                   is_bare ? km_tensor_arg(states[0])
                           : km_tensor_list_arg(p, states, cell.state_count));
}
