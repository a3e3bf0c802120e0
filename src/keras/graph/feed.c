/* Conforming what the caller feeds to a model's inputs, and marking what comes back. */
#include "ir/build.h"
#include "keras/graph/graph.h"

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

/* A flat array can settle one unknown size. A static batch size settles a second. */
static km_value *shape_bare(km_program *p, km_value *x, const km_tensor *input, km_shape shape)
{
    int length = km_dim(x, 0), open_axis = -1, open_count = 0, known = 1;
    if (shape.rank && shape.dims[0] == KM_UNKNOWN &&
        km_shape_product(&shape, 1, shape.rank) == KM_UNKNOWN)
        shape.dims[0] = input->shape.dims[0];
    for (int axis = 0; axis < shape.rank; axis++) {
        if (shape.dims[axis] == KM_UNKNOWN) {
            open_axis = axis;
            open_count++;
        } else {
            known = km_size_times(known, shape.dims[axis]);
        }
    }
    const char *name = input->node->layer->name;
    if (open_count > 1)
        km_fail(KM_BAD_INPUT,
                "the input %q takes the shape %S, which a length alone cannot fix; "
                "pass {data, shape}",
                name, &shape);
    if (length != KM_UNKNOWN && (open_count && known ? length % known : length != known))
        km_fail(KM_BAD_INPUT,
                "the input %q takes the shape %S, which needs %s%d values, and was "
                "given %d",
                name, &shape, open_count ? "a multiple of " : "", known, length);
    if (open_count) shape.dims[open_axis] = known ? km_size_over(length, known) : 1;
    return km_reshape(p, x, shape);
}

static bool is_absent(const km_feed *feed) { return feed->is_bare && !feed->shape.dims[0]; }

static km_value *conform_mask(km_program *p, km_value *mask, bool is_bare, const km_value *x,
                              const km_tensor *input)
{
    km_shape leading = x->shape;
    leading.rank = is_bare ? km_min(leading.rank, 2) : km_min(leading.rank, km_rank(mask));
    bool fits = is_bare ? km_sizes_agree(km_count(mask), km_shape_count(&leading))
                        : km_shapes_agree(&leading, &mask->shape);
    if (!fits || mask->dtype == KM_STRING)
        km_fail(KM_BAD_INPUT, "the input %q has the shape %S, so its mask cannot be %T of shape %S",
                input->node->layer->name, &x->shape, mask->dtype, &mask->shape);
    return km_cast(p, is_bare ? km_reshape(p, mask, leading) : mask, KM_BOOL);
}

static void mark_outputs(km_program *p, const km_graph *graph, km_arg **values, int variant)
{
    const km_arg *output = km_values_of(p, &graph->outputs, values);
    for (int i = 0; i < graph->outputs.count; i++, output++) {
        if (!output->value) km_fail(KM_BAD_INPUT, "an input that is also an output was left out");
        km_value *value = variant & KM_RUN_FOR_MASKS ? output->mask : output->value;
        km_mark_output(p, value ? value : km_typed_scalar(p, KM_INT32, 0));
    }
}

void km_lower_feeds(void *model, km_program *p, km_value **inputs, const km_feed *feeds, int count,
                    int variant)
{
    const km_model *self = model;
    km_graph *graph = self->layer->graph;
    int expected = graph->inputs.count;
    bool has_masks = variant & KM_RUN_WITH_MASKS;
    if (count != (has_masks ? 2 * expected : expected))
        km_fail(KM_BAD_INPUT, "the model takes %d inputs, and was given %d", expected, count);
    km_arg *args = KM_ARRAY(p->arena, km_arg, expected);
    for (int i = 0; i < expected; i++) {
        const km_tensor *input = graph->inputs.items[i];
        const km_input_spec *spec = &self->specs[i];
        if (is_absent(&feeds[i]) && km_is_optional(input)) continue;
        if (spec->needs_dtype && feeds[i].dtype != spec->dtype)
            km_fail(KM_BAD_INPUT, "the spec of the input %q takes only %T, and was given %T",
                    input->node->layer->name, spec->dtype, feeds[i].dtype);
        km_value *x = feeds[i].is_bare ? shape_bare(p, inputs[i], input, spec->shape) : inputs[i];
        args[i] = km_tensor_arg(km_conform(p, x, input, &spec->shape));
        if (has_masks && !is_absent(&feeds[expected + i]))
            args[i].mask = conform_mask(p, inputs[expected + i], feeds[expected + i].is_bare,
                                        args[i].value, input);
    }
    km_begin_lowering(self->family);
    km_list *losses = variant & KM_RUN_FOR_LOSSES ? KM_NEW(p->arena, km_list) : NULL;
    self->family->losses = losses;
    km_arg **values = km_lower_graph(p, graph, args, variant & KM_RUN_TRAINING);
    if (losses)
        KM_EACH (km_loss, loss, *losses) km_mark_output(p, loss->value);
    else
        mark_outputs(p, graph, values, variant);
}
