/* EinsumDense, embeddings, Masking, Dot and random Fourier features. */
#include "keras/layers/full-layers.h"

#include <math.h>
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

km_arg km_lower_einsum_dense(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 0);
    km_contraction contraction = read_contraction(call, x);
    if (km_quantization(call)) {
        x = km_quantized_product(call, x, &contraction);
    } else {
        km_value *kernel = km_trainable(call, "kernel", contraction.kernel, "glorot_uniform");
        km_value *bias =
            contraction.has_bias ? km_trainable(call, "bias", contraction.bias, "zeros") : NULL;
        x = km_einsum(p, contraction.equation, x, km_adapted(call, "kernel", kernel));
        x = km_add_bias(p, x, bias);
    }
    return km_tensor_arg(km_apply_activation(call, km_option(call, "activation"), x));
}

static km_shape table_shape(km_call *call)
{
    return KM_SHAPE(km_option_count(call, "input_dim"), km_option_count(call, "output_dim"));
}

static km_value *embedding_table(km_call *call)
{
    km_value *table = km_trainable(call, "embeddings", table_shape(call), "random_uniform");
    return km_adapted(call, "embeddings", table);
}

km_arg km_lower_embedding(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_first_input(call)->value;
    km_value *ids = x->dtype == KM_INT64 ? x : km_cast(p, x, KM_INT32);
    km_shape shape = table_shape(call);
    km_value *rows = km_quantization(call) ? km_quantized_rows(call, ids, &shape)
                                           : km_gather(p, embedding_table(call), ids, 0, false);
    if (!km_option_flag(call, "mask_zero", false)) return km_tensor_arg(rows);
    return km_masked_arg(rows, km_binary(p, KM_NOT_EQUAL, x, km_typed_scalar(p, x->dtype, 0)));
}

/* With no `x` it only declares the weights. */
static km_value *logits_of(km_call *call, km_value *x)
{
    km_shape shape = table_shape(call);
    if (km_quantization(call)) return km_quantized_logits(call, x, &shape);
    km_value *kernel = km_move_axis(call->p, embedding_table(call), 0, 1);
    if (!km_option_flag(call, "tie_weights", true))
        kernel = km_trainable(call, "reverse_embeddings", kernel->shape, "random_uniform");
    return x ? km_matmul(call->p, x, kernel) : NULL;
}

km_arg km_lower_reversible_embedding(km_call *call)
{
    km_program *p = call->p;
    bool reverses = km_flag_argument(call, 1, "reverse");
    km_value *logits = logits_of(call, reverses ? km_float_input(call, 0) : NULL);
    if (!reverses) return km_lower_embedding(call);
    float cap = (float)km_option_number(call, "logit_soft_cap", 0);
    if (cap != 0)
        logits = km_affine(p, km_unary(p, KM_TANH, km_affine(p, logits, 1 / cap, 0)), cap, 0);
    return km_tensor_arg(logits);
}

km_arg km_lower_masking(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_ranked_input(call, 0);
    km_value *hidden = km_scalar(p, (float)km_option_number(call, "mask_value", 0));
    km_value *differs = km_binary(p, KM_NOT_EQUAL, x, hidden);
    km_value *mask = km_reduce(p, KM_MAX, differs, km_last_axis(x), false);
    x = km_select(p, km_expand_dims(p, mask, -1), x, km_typed_scalar(p, x->dtype, 0));
    return km_masked_arg(x, mask);
}

km_arg km_lower_dot(km_call *call)
{
    km_program *p = call->p;
    const km_arg *inputs = km_input_list(call, 2, 2);
    int axes[2];
    km_option_integers(call, "axes", 2, -1, axes);
    km_value *operands[2];
    char terms[2][KM_MAX_RANK + 1] = {"b", "b"};
    char result[2 * KM_MAX_RANK] = "b";
    int result_rank = 1;
    for (int i = 0; i < 2; i++) {
        km_value *x = inputs->items[i].value;
        int summed = km_axis(axes[i], km_rank(x));
        if (summed == 0) km_refuse_option(call, "axes", "axes other than the batch");
        for (int axis = 1; axis < km_rank(x); axis++) {
            terms[i][axis] = (char)(axis == summed ? 's' : 'A' + result_rank);
            if (axis != summed) result[result_rank++] = terms[i][axis];
        }
        if (km_option_flag(call, "normalize", false))
            x = km_unit_length(p, x, 1U << summed, km_is_keras3(call) ? 1e-7F : 1e-6F);
        operands[i] = x;
    }
    const char *equation = km_format(p->arena, "%s,%s->%s", terms[0], terms[1], result);
    km_value *y = km_einsum(p, equation, operands[0], operands[1]);
    return km_tensor_arg(result_rank == 1 ? km_expand_dims(p, y, 1) : y);
}

km_arg km_lower_fourier_features(km_call *call)
{
    km_program *p = call->p;
    km_value *x = km_float_input(call, 2);
    int units = km_option_count(call, "output_dim");
    km_value *scale = km_trainable(call, "kernel_scale", KM_SHAPE(1), "ones");
    km_shape shape = KM_SHAPE(km_known_dim(x, -1), units);
    km_value *kernel = km_frozen(call, "unscaled_kernel", KM_FLOAT32, shape, "random_normal");
    km_value *phase = km_frozen(call, "bias", KM_FLOAT32, KM_SHAPE(units), "random_uniform");
    x = km_add(p, km_divide(p, km_matmul(p, x, kernel), scale), phase);
    return km_tensor_arg(km_apply(p, cosf, x));
}
