/* Conforming what the caller feeds to a model's inputs, and marking what comes back. */
#include "keras/graph/graph.h"
#include "tensor/tensor.h"

bool km_is_optional(const km_tensor *input)
{
    return cJSON_IsTrue(km_json_get(input->node->layer->config, "optional"));
}

static bool ends_in_one(const km_shape *shape)
{
    return shape->rank && shape->dims[shape->rank - 1] == 1;
}

km_value *km_conform(km_program *p, km_value *x, const km_tensor *input, const km_shape *allowed)
{
    const char *name = input->node->layer->name;
    km_shape given = x->shape;
    if (given.rank == allowed->rank + 1 && ends_in_one(&given))
        x = km_squeeze(p, x, -1);
    else if (given.rank == allowed->rank - 1 && ends_in_one(&input->shape))
        x = km_expand_dims(p, x, -1);
    if (!km_shapes_agree(&x->shape, allowed))
        km_fail(KM_BAD_INPUT, "the input %q takes the shape %S, and was given %S%s", name, allowed,
                &given, given.rank == allowed->rank - 1 ? "; is the batch axis missing?" : "");
    if ((x->dtype == KM_STRING) != (input->dtype == KM_STRING))
        km_fail(KM_BAD_INPUT, "the input %q takes %T, and was given %T", name, input->dtype,
                x->dtype);
    return x->dtype == input->dtype ? x : km_cast(p, x, input->dtype);
}

static km_value *conform_mask(km_program *p, km_value *mask, bool is_flat, const km_value *x,
                              const km_tensor *input)
{
    km_shape leading = x->shape;
    leading.rank = is_flat ? km_min(leading.rank, 2) : km_min(leading.rank, km_rank(mask));
    bool fits = is_flat ? km_sizes_agree(km_count(mask), km_shape_count(&leading))
                        : km_shapes_agree(&leading, &mask->shape);
    if (!fits || mask->dtype == KM_STRING)
        km_fail(KM_BAD_INPUT, "the input %q has the shape %S, so its mask cannot be %T of shape %S",
                input->node->layer->name, &x->shape, mask->dtype, &mask->shape);
    return km_cast(p, is_flat ? km_reshape(p, mask, leading) : mask, KM_BOOL);
}

static void mark_outputs(km_program *p, const km_graph *graph, km_arg **values, int flags)
{
    const km_arg *output = km_values_of(p, &graph->outputs, values);
    for (int i = 0; i < graph->outputs.count; i++, output++) {
        if (!output->value) km_fail(KM_BAD_INPUT, "an input that is also an output was left out");
        km_value *value = flags & KM_RUN_FOR_MASKS ? output->mask : output->value;
        km_mark_output(p, value ? value : km_typed_scalar(p, KM_INT32, 0));
    }
}

void km_lower_feeds(km_model *model, km_program *p, km_value **inputs, const km_feed *feeds,
                    int count, int flags)
{
    km_graph *graph = km_keras(model)->layer->graph;
    int expected = graph->inputs.count;
    bool has_masks = flags & KM_RUN_WITH_MASKS;
    if (count != (has_masks ? 2 * expected : expected))
        km_fail(KM_BAD_INPUT, "the model takes %d inputs, and was given %d", expected, count);
    km_arg *args = KM_ARRAY(p->arena, km_arg, expected);
    for (int i = 0; i < expected; i++) {
        const km_tensor *input = graph->inputs.items[i];
        if (km_is_absent(&feeds[i]) && km_is_optional(input)) continue;
        args[i] = km_tensor_arg(km_conform(p, inputs[i], input, &model->inputs[i].allowed));
        if (has_masks && !km_is_absent(&feeds[expected + i]))
            args[i].mask = conform_mask(p, inputs[expected + i], feeds[expected + i].is_flat,
                                        args[i].value, input);
    }

    km_list *losses = flags & KM_RUN_FOR_LOSSES ? KM_NEW(p->arena, km_list) : NULL;
    km_arg **values =
        km_lower_graph(p, &(km_lowering){.losses = losses}, graph, args, flags & KM_RUN_TRAINING);
    if (losses)
        KM_EACH (km_loss, loss, *losses) km_mark_output(p, loss->value);
    else
        mark_outputs(p, graph, values, flags);
}
