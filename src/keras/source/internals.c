/* The insides of Keras's own layers, as far as subclasses use them. */
#include "keras/source/source.h"

/* ---- Changes that the lowering would not see ---- */

static bool calls_own(km_py *py, const py_node *node, const char *method)
{
    km_py_spend(py, 1);
    if (node->kind == AST_ATTRIBUTE && km_equal(node->text, method) &&
        km_py_child(node, 0)->kind == AST_NAME)
        return true;
    PY_EACH_CHILD (child, node, 0)
        if (calls_own(py, child, method)) return true;
    return false;
}

/* A private method that its class never calls can only be there for Keras to call. */
static bool is_hook(km_py *py, const py_class *class, const char *name)
{
    const char *hooks = "step inner_loop get_initial_state input_conv recurrent_conv "
                        "kernel embeddings transform_images";
    if (km_word_index(hooks, name) >= 0) return true;
    if (name[0] != '_' || name[1] == '_') return false;
    KM_EACH (py_class, ancestor, class->order)
        if (ancestor->node && calls_own(py, ancestor->node, name)) return false;
    return true;
}

static bool has_changed(km_py *py, const py_layer *self, const char *name, py_value value)
{
    if (km_source_part_of(py, self->history->base, name).kind || km_ends_with(name, "activation"))
        return true;
    py_value option = km_py_find(py, km_py_item(py, self->entry, py_str("config")).dict, name);
    bool is_comparable = option.kind == value.kind && value.kind <= PY_TUPLE;
    return is_comparable && !km_equal(name, "trainable") && !km_py_equal(py, option, value);
}

void km_source_check_unchanged(km_py *py, const py_layer *self)
{
    const py_object *object = self->self.object;
    if (!self->entry.kind) return;
    const char *base = self->history->base->class_name;
    for (int i = 0; i < object->attributes.keys.count; i++) {
        const char *name = km_py_text(py, object->attributes.keys.items[i]);
        if (km_py_find(py, &object->set_at, name).integer > self->configured_at &&
            has_changed(py, self, name, object->attributes.values.items[i]))
            km_fail(KM_UNSUPPORTED, "setting the %q of a %p after it is made is not supported",
                    name, base);
    }
    KM_EACH (py_class, class, object->class->order) {
        for (int i = 0; i < class->attributes.keys.count; i++) {
            const char *name = km_py_text(py, class->attributes.keys.items[i]);
            if (class->attributes.values.items[i].kind > PY_ARRAY &&
                is_hook(py, object->class, name))
                km_fail(
                    KM_UNSUPPORTED,
                    "%p overrides %q, a part of %p that cannot be replaced here; override `call`",
                    class->name, name, base);
        }
    }
}

/* ---- Convolutions ---- */

static py_value convolve(py_native_call *c)
{
    km_py *py = c->py;
    py_value parts[] = {c->arg[1],
                        c->arg[2],
                        py_str("strides"),
                        py_str("padding"),
                        py_str("data_format"),
                        py_str("dilation_rate")};
    for (int i = 2; i < KM_LENGTH(parts); i++)
        parts[i] = km_py_attribute(py, c->arg[0], parts[i].text);
    if (km_py_equal(py, parts[3], py_str("causal"))) parts[3] = py_str("valid"); /* `call` pads */
    return km_py_apply(py, "ops.conv", parts, KM_LENGTH(parts));
}

py_value km_source_own_convolution(km_py *py, const py_layer *self, py_value x)
{
    py_value layer = self->self, format = km_py_attribute(py, layer, "data_format");
    if (km_py_equal(py, km_py_attribute(py, layer, "padding"), py_str("causal")) ||
        km_py_equal(py, format, py_str("channels_first")))
        km_fail(KM_UNSUPPORTED,
                "convolution_op can be overridden only for channels_last, without causal padding");
    py_value y = km_py_call_with(py, km_py_attribute(py, layer, "convolution_op"),
                                 PY_ITEMS(x, km_py_attribute(py, layer, "kernel")));
    py_value bias = km_py_attribute(py, layer, "bias");
    if (py_is_given(bias)) y = km_py_binary(py, "+", y, bias);
    return km_py_call_with(py, km_py_attribute(py, layer, "activation"), &y, 1);
}

/* ---- MultiHeadAttention, on [batch, steps, features] ---- */

static const km_layer *projection(const py_layer *self, const char *name)
{
    const km_layer *base = self->history->base;
    if (!base || !km_equal(base->class_name, "MultiHeadAttention")) return NULL;
    KM_EACH (km_layer, child, base->children)
        if (km_equal(child->attribute + (*child->attribute == '_'), name + (*name == '_')))
            return child;
    return NULL;
}

py_value km_source_inner_part(km_py *py, const py_layer *self, const char *name)
{
    if (!projection(self, name)) return PY_NOTHING;
    return km_py_bind(py, km_py_bind(py, km_py_native(py, "Stock", "_project"), self->self),
                      py_str(name));
}

static py_value project(py_native_call *c)
{
    km_py *py = c->py;
    const km_layer *part = projection(km_source_self(c), km_py_text(py, c->arg[1]));
    if (!part) km_py_expected(py, "a projection", c->arg[1]);
    const char *equation =
        km_ends_with(part->attribute, "output_dense") ? "abcd,cde->abe" : "abc,cde->abde";
    py_value y =
        km_py_apply(py, "ops.einsum",
                    PY_ITEMS(py_str(equation), c->arg[2], km_source_part_of(py, part, "kernel")));
    py_value bias = km_source_part_of(py, part, "bias");
    return bias.kind ? km_py_binary(py, "+", y, bias) : y;
}

static py_value attend(py_native_call *c)
{
    km_py *py = c->py;
    py_value mask = py_or(c->arg[4], PY_NONE_VALUE), query = c->arg[1];
    if (!projection(km_source_self(c), "query_dense") || km_py_truth(py, c->arg[5]))
        km_fail(KM_UNSUPPORTED,
                "_compute_attention is supported only for MultiHeadAttention, and not in training");
    if (py_is_given(mask)) mask = km_py_apply(py, "ops.cast", PY_ITEMS(mask, py_str("bool")));
    while (py_is_given(mask) && km_py_integer(py, km_py_attribute(py, mask, "ndim")) < 4)
        mask = km_py_apply(py, "ops.expand_dims", PY_ITEMS(mask, py_int(-3)));
    py_value y = km_py_apply(py, "ops.dot_product_attention",
                             PY_ITEMS(query, c->arg[2], c->arg[3], PY_NONE_VALUE, mask));
    /* With dropout, Keras goes through its Softmax layer. */
    if (py_is_given(mask) && km_py_truth(py, km_py_attribute(py, c->arg[0], "dropout")) &&
        py_keras_has(py, KM_SOFTMAX_ZEROES_MASKED)) {
        py_value is_open = km_py_apply(py, "ops.any", PY_ITEMS(mask, py_int(-1), py_bool(true)));
        y = km_py_binary(py, "*", y,
                         km_py_apply(py, "ops.swapaxes", PY_ITEMS(is_open, py_int(1), py_int(2))));
    }
    return km_py_list_of(py, PY_TUPLE,
                         PY_ITEMS(y, km_py_unknown(py, "the attention scores", "are not kept")));
}

const py_native km_source_internal_natives[] = {
    {"Stock.convolution_op", "self inputs kernel", convolve},
    {"Stock._project", "self name inputs", project},
    {"Stock._compute_attention",
     "self query key value attention_mask training return_attention_scores", attend},
    {0},
};
