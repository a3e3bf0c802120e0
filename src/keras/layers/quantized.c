/*
 * Quantised weights and LoRA. A kernel is lowered as the floats that it stands for, with a note of
 * its levels for a back end to multiply from. The input is rounded as Keras rounds it. Weights are
 * declared in the order of Keras's files.
 */
#include "keras/layers/quantized.h"

#include "ir/compressed.h"

#include <string.h>

enum { INT8, INT4, FLOAT8 };
enum { LARGEST_FLOAT8 = 448 }; /* in the format E4M3 */

static km_value *lora_update(km_call *call, const char *name, km_shape shape)
{
    km_program *p = call->p;
    int rank = km_option_count(call, "lora_rank");
    int last = km_axis(-1, shape.rank);
    km_shape wide = KM_SHAPE(rank, shape.dims[last]);
    shape.dims[last] = rank;
    ((km_parameter *)call->layer->parameters.items[0])->is_adapted = true;
    bool is_kernel = km_equal(name, "kernel");
    const char *down_name = is_kernel ? "lora_kernel_a" : "lora_embeddings_a";
    const char *up_name = is_kernel ? "lora_kernel_b" : "lora_embeddings_b";
    km_value *down = km_trainable(call, down_name, shape, "he_uniform");
    km_value *up = km_trainable(call, up_name, wide, "zeros");
    float scale = (float)(km_option_number(call, "lora_alpha", rank) / rank);
    return km_matmul(p, down, km_affine(p, up, scale, 0));
}

static km_value *add_lora(km_call *call, const char *name, km_value *kernel)
{
    return km_add(call->p, kernel, lora_update(call, name, kernel->shape));
}

static int mode_of(km_call *call)
{
    const char *mode = km_quantization(call);
    if (km_equal(mode, "int8")) return INT8;
    if (km_equal(mode, "int4") || km_starts_with(mode, "int4/")) return INT4;
    if (km_equal(mode, "float8")) return FLOAT8;
    km_fail(KM_UNSUPPORTED, "quantisation mode %q is not supported; use int8, int4 or float8",
            mode);
}

static const cJSON *settings(km_call *call)
{
    return km_json_get(km_option(call, "quantization_config"), "config");
}

/* How many int4 weights share a scale and a zero point; 0 when a whole channel shares a scale. */
static int block_size(km_call *call)
{
    const cJSON *given = km_json_get(settings(call), "block_size");
    if (settings(call))
        return given ? km_max(km_integer_in(call, "quantization_config", given), 0) : 0;
    const char *slash = strchr(km_quantization(call), '/');
    double size = slash ? km_parse_number(slash + 1, &(char *){NULL}) : 0;
    return size >= 1 && size <= INT32_MAX ? (int)size : 0;
}

/* Each byte holds two signed values of a row, the first in its low half. */
static km_value *unpack(km_program *p, km_value *packed, int width)
{
    enum { BYTES = 256 };
    km_value *halves = km_blank_constant(p, KM_FLOAT32, KM_SHAPE(BYTES, 2));
    for (int i = 0; i < 2 * BYTES; i++)
        ((float *)halves->data)[i] = (float)(((i / 2 >> (i % 2 * 4) & 15) ^ 8) - 8);
    km_value *pairs = km_gather(p, halves, packed, 0, true);
    return km_slice(p, km_merge_axes(p, pairs, km_rank(pairs) - 2, km_rank(pairs)), -1, 0, width,
                    1);
}

/* The levels of a kernel of `shape`, whose `depth` summed rows start at the packed `axis`. */
static km_value *unpack_axis(km_program *p, km_value *packed, int axis, const km_shape *shape,
                             int depth)
{
    int size = shape->dims[axis], parts = km_shape_product(shape, 0, axis);
    km_value *levels =
        km_move_axis(p, unpack(p, km_move_axis(p, packed, axis, -1), size), -1, axis);
    km_compressed matrix = {
        .weight = packed->weight,
        .encoding = KM_AS_INT4_APART,
        .parts = parts,
        .depth = depth,
        .width = km_shape_count(shape) / parts / depth,
        .apart = depth / size,
    };
    if (km_is_transposed(&matrix)) matrix.encoding = KM_AS_INT4;
    bool has_form = matrix.encoding == KM_AS_INT4_APART || matrix.apart == 1;
    return has_form ? km_note_compressed(p, levels, matrix) : levels;
}

static km_value *floats(km_call *call, const char *name, km_shape shape)
{
    return km_frozen(call, name, KM_FLOAT32, shape, "ones");
}

static km_value *bytes(km_call *call, const char *name, km_shape shape)
{
    return km_frozen(call, name, KM_INT8, shape, "zeros");
}

static km_value *reciprocal(km_program *p, km_value *x) { return km_divide(p, km_scalar(p, 1), x); }

/* Whether g_idx gives each `size` rows in turn to a block, as it does unless someone changed it. */
static bool has_plain_blocks(km_call *call, int depth, int size)
{
    if (call->p->is_symbolic || size % KM_GROUP_MULTIPLE) return false;
    float *blocks = KM_ARRAY(km_arena_deferred(), float, depth);
    km_weight_read(floats(call, "g_idx", KM_SHAPE(depth))->weight, blocks);
    bool is_plain = true;
    for (int row = 0; is_plain && row < depth; row++) {
        int block = row / size;
        is_plain = blocks[row] == (float)block;
    }
    km_undo();
    return is_plain;
}

/* Notes that `value` is `matrix`. With no `zero`, `scale` is one divisor for each column. */
static km_value *noted(km_call *call, km_value *value, km_compressed matrix, km_value *scale,
                       km_value *zero)
{
    km_program *p = call->p;
    matrix.group_size = zero ? block_size(call) : 0;
    if (zero && !has_plain_blocks(call, matrix.depth, matrix.group_size)) return value;
    matrix.scales = zero ? scale : reciprocal(p, scale);
    matrix.zeros = zero ? km_cast(p, zero, KM_FLOAT32) : NULL;
    return km_note_compressed(p, value, matrix);
}

/* (levels - zero) * scale, where g_idx names the block of each entry of `axis`. */
static km_value *scale_blocks(km_call *call, km_value *levels, km_value *scale, km_value *zero,
                              int axis)
{
    km_program *p = call->p;
    km_value *blocks = floats(call, "g_idx", KM_SHAPE(km_dim(levels, axis)));
    blocks = km_cast(p, blocks, KM_INT32);
    levels = km_subtract(p, levels, km_gather(p, zero, blocks, axis, false));
    return km_multiply(p, levels, km_gather(p, scale, blocks, axis, false));
}

/* Rounds `x` to the levels of Keras's AbsMaxQuantizer, if the layer has one for its input. */
static km_value *round_input(km_call *call, km_value *x, unsigned axes, bool by_default)
{
    km_program *p = call->p;
    const cJSON *quantizer = km_json_get(settings(call), "activation_quantizer");
    if (settings(call) ? !quantizer : !by_default) return x;
    if (quantizer && !km_equal(km_json_string(quantizer, "class_name"), "AbsMaxQuantizer"))
        km_refuse_option(call, "quantization_config", "AbsMaxQuantizer for the activations");
    km_layer holder = {.config = km_json_get(quantizer, "config")};
    km_call options = {.p = p, .layer = &holder};
    int range[2] = {-127, 127};
    if (km_option(&options, "value_range"))
        km_option_integers(&options, "value_range", 2, 0, range);
    km_value *largest = km_reduce(p, KM_MAX, km_unary(p, KM_ABS, x), axes, true);
    largest = km_affine(p, largest, 1, (float)km_option_number(&options, "epsilon", 1e-7));
    km_value *scale = km_divide(p, km_scalar(p, (float)range[1]), largest);
    x = km_unary(p, KM_ROUND, km_multiply(p, x, scale));
    return km_divide(p, km_clamp(p, x, (float)range[0], (float)range[1]), scale);
}

/* Declares a scale and the history that training keeps beside it, and rounds `x` if given. */
static km_value *through_float8(km_call *call, const char *scale_name, const char *history_name,
                                km_value *x)
{
    km_program *p = call->p;
    const cJSON *length =
        km_json_get(km_json_get(km_option(call, "dtype"), "config"), "amax_history_length");
    km_value *scale = km_trainable(call, scale_name, KM_SCALAR, "ones");
    int history = length ? km_size(km_json_integer(length)) : 1024;
    km_trainable(call, history_name, KM_SHAPE(history), "zeros");
    if (!x) return NULL;
    x = km_clamp(p, km_divide(p, x, scale), -LARGEST_FLOAT8, LARGEST_FLOAT8);
    return km_multiply(p, km_narrow(p, x, KM_FLOAT8), scale);
}

static km_value *int4_kernel(km_call *call, km_value *packed, int columns)
{
    km_program *p = call->p;
    km_value *levels = unpack(p, packed, columns);
    int block = block_size(call), depth = km_dim(packed, 0);
    km_shape shape = block ? KM_SHAPE(km_divide_up(depth, block), columns) : KM_SHAPE(columns);
    km_value *scale = floats(call, "kernel_scale", shape);
    km_value *zero = block ? bytes(call, "kernel_zero", shape) : NULL;
    km_value *kernel =
        block ? scale_blocks(call, levels, scale, zero, 0) : km_divide(p, levels, scale);
    km_compressed matrix = {.weight = packed->weight,
                            .encoding = KM_AS_INT4,
                            .parts = 1,
                            .depth = depth,
                            .width = columns};
    return noted(call, kernel, matrix, scale, zero);
}

/* Of the kernel, in an equation that has been checked. */
static int first_summed_axis(const char *equation)
{
    const char *kernel = strchr(equation, ',') + 1, *output = strstr(kernel, "->");
    for (const char *label = kernel; label < output; label++)
        if (!strchr(output, *label)) return (int)(label - kernel);
    return 0;
}

static km_value *quantized_product(km_call *call, km_value *x, const km_contraction *contraction)
{
    km_program *p = call->p;
    int mode = mode_of(call);
    km_shape shape = contraction->kernel;
    int columns = km_shape_count(&contraction->scale);
    km_shape packed = KM_SHAPE(contraction->summed_count, km_divide_up(columns, 2));
    /* The first int4 was int8 with half as many bytes along the first summed axis. */
    bool packs_inputs = mode == INT4 && km_keras_has(call, KM_INT4_PACKS_INPUTS);
    int axis = packs_inputs ? first_summed_axis(contraction->equation) : 0;
    if (packs_inputs) {
        packed = shape;
        packed.dims[axis] = km_divide_up(shape.dims[axis], 2);
    }
    km_value *kernel = mode == FLOAT8 ? km_trainable(call, "kernel", shape, "glorot_uniform")
                                      : bytes(call, "kernel", mode == INT4 ? packed : shape);
    km_value *bias =
        contraction->has_bias ? km_trainable(call, "bias", contraction->bias, "zeros") : NULL;
    if (packs_inputs) {
        kernel = unpack_axis(p, kernel, axis, &shape, contraction->summed_count);
        mode = INT8;
    }
    km_value *rounded = x;
    if (mode == FLOAT8) {
        rounded = through_float8(call, "inputs_scale", "inputs_amax_history", x);
        kernel = through_float8(call, "kernel_scale", "kernel_amax_history", kernel);
        through_float8(call, "outputs_grad_scale", "outputs_grad_amax_history", NULL);
        bias = bias ? km_narrow(p, bias, KM_BFLOAT16) : NULL;
    } else if (mode == INT8 || !block_size(call)) {
        rounded = round_input(call, x, contraction->summed_axes, mode == INT8);
    }
    if (mode == INT4) kernel = km_reshape(p, int4_kernel(call, kernel, columns), shape);
    km_value *y = km_einsum(p, contraction->equation, rounded, km_cast(p, kernel, KM_FLOAT32));
    if (mode == INT8) {
        km_value *scale = floats(call, "kernel_scale", contraction->scale);
        y = km_multiply(p, y, reciprocal(p, scale));
    }
    if (km_option_integer(call, "lora_rank", 0)) {
        y = km_add(p, y,
                   km_einsum(p, contraction->equation, x, lora_update(call, "kernel", shape)));
    }
    return km_add_bias(p, y, bias);
}

static km_value *quantized_dense(km_call *call, km_value *x, const km_shape *shape)
{
    km_contraction contraction = {
        .equation = "...a,ab->...b",
        .kernel = *shape,
        .bias = KM_SHAPE(shape->dims[1]),
        .scale = KM_SHAPE(shape->dims[1]),
        .has_bias = km_option_flag(call, "use_bias", true),
        .summed_axes = km_last_axis(x),
        .summed_count = shape->dims[0],
    };
    return quantized_product(call, x, &contraction);
}

/* The table's levels and scales, and its zeros if it has blocks. */
typedef struct {
    km_value *levels, *scale, *zero;
} table_parts;

static table_parts table_of(km_call *call, int count, int width)
{
    bool is_int4 = mode_of(call) == INT4;
    int block = is_int4 ? block_size(call) : 0;
    km_shape shape = KM_SHAPE(km_keras_has(call, KM_INT8_TABLE_SCALES_COLUMNS) ? width : count);
    if (block) shape = KM_SHAPE(count, km_divide_up(width, block));
    table_parts table = {
        bytes(call, "embeddings", KM_SHAPE(count, is_int4 ? km_divide_up(width, 2) : width))};
    table.scale = floats(call, "embeddings_scale", shape);
    if (block) table.zero = bytes(call, "embeddings_zero", shape);
    return table;
}

/* Only the rows that are looked up become floats, so a large table stays small. */
static km_value *quantized_rows(km_call *call, km_value *ids, const km_shape *shape)
{
    km_program *p = call->p;
    int width = shape->dims[1];
    table_parts table = table_of(call, shape->dims[0], width);
    km_value *rows = km_gather(p, table.levels, ids, 0, false);
    rows = mode_of(call) == INT4 ? unpack(p, rows, width) : km_cast(p, rows, KM_FLOAT32);
    if (table.zero) {
        km_value *scale = km_gather(p, table.scale, ids, 0, false);
        rows = scale_blocks(call, rows, scale, km_gather(p, table.zero, ids, 0, false), -1);
    } else if (km_keras_has(call, KM_INT8_TABLE_SCALES_COLUMNS)) {
        rows = km_divide(p, rows, table.scale);
    } else {
        rows = km_divide(p, rows, km_expand_dims(p, km_gather(p, table.scale, ids, 0, false), -1));
    }
    if (km_option_integer(call, "lora_rank", 0)) {
        km_value *update = lora_update(call, "embeddings", *shape);
        rows = km_add(p, rows, km_gather(p, update, ids, 0, false));
    }
    return rows;
}

/* A table of its own for the way back, [width, count]. In int4 its columns are what is packed. */
static km_value *reverse_table(km_call *call, int count, int width)
{
    km_program *p = call->p;
    bool is_int4 = mode_of(call) == INT4;
    km_shape stored = KM_SHAPE(is_int4 ? km_divide_up(width, 2) : width, count);
    km_value *packed = bytes(call, "reverse_embeddings", stored);
    km_value *levels = is_int4 ? unpack_axis(p, packed, 0, &KM_SHAPE(width, count), width) : packed;
    int block = is_int4 ? block_size(call) : 0;
    km_shape blocks = block ? KM_SHAPE(km_divide_up(width, block), count) : KM_SHAPE(count);
    km_value *scale = floats(call, "reverse_embeddings_scale", blocks);
    km_value *zero = block ? floats(call, "reverse_embeddings_zero", blocks) : NULL;
    km_value *kernel =
        block ? scale_blocks(call, levels, scale, zero, 0) : km_divide(p, levels, scale);
    km_compressed matrix = {.weight = packed->weight,
                            .encoding = is_int4 ? KM_AS_INT4_APART : KM_AS_INT8,
                            .parts = 1,
                            .depth = width,
                            .width = count,
                            .apart = 1};
    return noted(call, kernel, matrix, scale, zero);
}

/* `rows` are all of the table's. */
static km_value *tied_table(km_call *call, km_value *rows, int count, int width)
{
    km_program *p = call->p;
    if (!km_option_integer(call, "lora_rank", 0) &&
        !km_keras_has(call, KM_INT8_TABLE_SCALES_COLUMNS)) {
        table_parts table = table_of(call, count, width);
        km_compressed matrix = {.weight = table.levels->weight,
                                .encoding = mode_of(call) == INT4 ? KM_AS_INT4 : KM_AS_INT8,
                                .parts = count,
                                .depth = width,
                                .width = 1};
        noted(call, rows, matrix, km_move_axis(p, table.scale, 0, -1),
              table.zero ? km_move_axis(p, table.zero, 0, -1) : NULL);
    }
    return km_move_axis(p, rows, 0, 1);
}

static km_value *quantized_logits(km_call *call, km_value *x, const km_shape *shape)
{
    km_program *p = call->p;
    int count = shape->dims[0], width = shape->dims[1];
    km_value *rows = quantized_rows(call, km_iota(p, count), shape);
    km_value *kernel = km_option_flag(call, "tie_weights", true)
                           ? tied_table(call, rows, count, width)
                           : reverse_table(call, count, width);
    return x ? km_matmul(p, round_input(call, x, km_last_axis(x), true), kernel) : NULL;
}

static const km_quantizer QUANTIZER = {
    .add_lora = add_lora,
    .product = quantized_product,
    .dense = quantized_dense,
    .rows = quantized_rows,
    .logits = quantized_logits,
};
const km_feature km_quantization_and_lora = {km_quantizer_role, &QUANTIZER};
