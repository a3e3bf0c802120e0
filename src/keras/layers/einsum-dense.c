/* EinsumDense, whose weights take their shapes from its equation. */
#include "keras/layers/quantized.h"

#include <string.h>

/* One label for each axis; an axis under an ellipsis is a dot. */
typedef char axis_labels[KM_MAX_RANK + 1];

static _Noreturn void refuse_equation(km_call *call)
{
    km_refuse_option(call, "equation",
                     "one like \"ab,bc->ac\" that fits the input and output_shape");
}

/* Reads the term at `*cursor`, up to `end`, with `hidden` axes for its ellipsis. */
static int read_labels(km_call *call, const char **cursor, const char *end, int hidden,
                       axis_labels labels)
{
    int count = 0;
    for (; *end ? !km_starts_with(*cursor, end) : **cursor != 0; (*cursor)++) {
        bool is_ellipsis = km_starts_with(*cursor, "...");
        int axes = is_ellipsis ? hidden : 1;
        if (!**cursor || axes < 0 || count + axes > KM_MAX_RANK) refuse_equation(call);
        memset(labels + count, **cursor, (size_t)axes);
        count += axes;
        *cursor += is_ellipsis ? 2 : 0;
    }
    labels[count] = 0;
    *cursor += strlen(end);
    return count;
}

static int label_size(const axis_labels labels, const km_shape *shape, char label)
{
    const char *at = strchr(labels, label);
    return at ? shape->dims[at - labels] : KM_UNKNOWN;
}

/* output_shape leaves out the batch and the axes under an ellipsis. */
static km_shape output_sizes(km_call *call, const axis_labels output)
{
    km_shape given = km_option_shape(call, "output_shape");
    km_shape shape = KM_SCALAR;
    int used = 0;
    for (int axis = 0; output[axis]; axis++) {
        bool is_given = axis > 0 && output[axis] != '.' && used < given.rank;
        km_shape_append(&shape, is_given ? given.dims[used++] : KM_UNKNOWN);
    }
    return shape;
}

static km_contraction read_contraction(km_call *call, const km_value *x)
{
    km_contraction found = {.equation = km_option_text(call, "equation", ""), .summed_count = 1};
    axis_labels input;
    axis_labels kernel;
    axis_labels output;
    const char *cursor = found.equation;
    int hidden = km_rank(x) - read_labels(call, &cursor, ",", 0, input);
    cursor = found.equation;
    if (read_labels(call, &cursor, ",", hidden, input) != km_rank(x)) refuse_equation(call);
    read_labels(call, &cursor, "->", 0, kernel);
    read_labels(call, &cursor, "", hidden, output);
    km_shape sizes = output_sizes(call, output);

    for (const char *label = kernel; *label; label++) {
        int size = label_size(output, &sizes, *label);
        size = size < 0 ? label_size(input, &x->shape, *label) : size;
        if (size < 1) refuse_equation(call);
        km_shape_append(&found.kernel, size);
        if (!strchr(output, *label)) found.summed_count = km_size_times(found.summed_count, size);
    }
    for (int axis = 0; input[axis]; axis++)
        found.summed_axes |= (unsigned)!strchr(output, input[axis]) << axis;
    const char *biased = km_option_text(call, "bias_axes", "");
    for (int axis = 0; output[axis]; axis++) {
        bool varies = strchr(biased, output[axis]);
        found.has_bias |= varies;
        if (found.has_bias) km_shape_append(&found.bias, varies ? km_size(sizes.dims[axis]) : 1);
        km_shape_append(&found.scale, km_max(label_size(kernel, &found.kernel, output[axis]), 1));
    }
    return found;
}

static km_arg lower_einsum_dense(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 0);
    km_contraction contraction = read_contraction(call, x);
    if (km_quantization(call)) {
        x = km_quantized()->product(call, x, &contraction);
    } else {
        km_value *kernel = km_trainable(call, "kernel", contraction.kernel, "glorot_uniform");
        km_value *bias =
            contraction.has_bias ? km_trainable(call, "bias", contraction.bias, "zeros") : NULL;
        x = km_einsum(p, contraction.equation, x, km_adapted(call, "kernel", kernel));
        x = km_add_bias(p, x, bias);
    }
    return km_tensor_arg(km_apply_activation(call, km_option(call, "activation"), x));
}

static const km_layer_kind LAYERS[] = {
    {"EinsumDense", lower_einsum_dense, 0, 0,
     KM_QUANTIZED_OPTIONS "equation output_shape activation bias_axes"},
    {0},
};
const km_feature km_einsum_dense_layers = {km_layers_role, LAYERS, "Core"};
