/* Locally connected layers, whose kernel differs at each position. */
#include "keras/layers/layers.h"

/* How Keras 2 stores a locally connected kernel, by its `implementation`. */
enum { BY_PATCH = 1, FULLY_CONNECTED, CONNECTIONS_ONLY };

/* Two spatial axes always; a 1D layer's second has size 1. */
typedef struct {
    int inputs[2], outputs[2];
    km_window window;
    int channels, filters;
    int positions, patch; /* outputs of each filter, and inputs that each reads */
    bool is_channels_first;
} geometry;

static int window_start(const geometry *g, int axis, int output)
{
    return output * g->window.stride[axis] - (g->window.same ? g->window.size[axis] / 2 : 0);
}

/* Where entry `entry` of a position's patch lies in a flattened input; -1 in the padding. */
static int input_index(const geometry *g, int position, int entry)
{
    int taps = g->patch / g->channels;
    int tap = g->is_channels_first ? entry % taps : entry / g->channels;
    int channel = g->is_channels_first ? entry / taps : entry % g->channels;
    int y = window_start(g, 0, position / g->outputs[1]) + tap / g->window.size[1];
    int x = window_start(g, 1, position % g->outputs[1]) + tap % g->window.size[1];
    if (y < 0 || y >= g->inputs[0] || x < 0 || x >= g->inputs[1]) return -1;
    int pixel = y * g->inputs[1] + x;
    return g->is_channels_first ? channel * g->inputs[0] * g->inputs[1] + pixel
                                : pixel * g->channels + channel;
}

static int connection_count(const geometry *g)
{
    int count = km_size_times(g->channels, g->filters);
    for (int axis = 0; axis < 2; axis++) {
        int64_t taps = 0;
        for (int output = 0; output < g->outputs[axis]; output++) {
            int start = window_start(g, axis, output);
            taps += km_min(g->window.size[axis], g->inputs[axis] - start) + km_min(start, 0);
        }
        count = km_size_times(count, km_size(taps));
    }
    return count;
}

/* Takes from the flattened last axes of `x` by `indices`, where -1 gives zero. */
static km_value *take_or_zero(km_program *p, km_value *x, int from, km_value *indices)
{
    x = km_pad_axis(p, km_merge_axes(p, x, from, km_rank(x)), from, 0, 1, 0);
    return km_gather(p, x, indices, from, true);
}

/* A kernel stored in either of the flat forms, as [positions, patch, filters]. */
static km_value *kernel_by_patch(km_program *p, const geometry *g, km_value *stored, int form)
{
    km_shape shape = KM_SHAPE(g->positions, g->patch, g->filters);
    if (p->is_symbolic) return km_fill(p, KM_FLOAT32, shape, 0);
    km_value *indices = km_blank_constant(p, KM_INT32, shape);
    int32_t *index = indices->data;
    int outputs = g->positions * g->filters;
    int connection = 0;
    for (int output = 0; output < outputs; output++) {
        int position = g->is_channels_first ? output % g->positions : output / g->filters;
        int filter = g->is_channels_first ? output / g->positions : output % g->filters;
        for (int entry = 0; entry < g->patch; entry++) {
            int at = input_index(g, position, entry);
            if (at >= 0) at = form == FULLY_CONNECTED ? at * outputs + output : connection++;
            index[(position * g->patch + entry) * g->filters + filter] = at;
        }
    }
    return take_or_zero(p, stored, 0, indices);
}

static km_value *patches_of(km_program *p, const geometry *g, km_value *x)
{
    km_shape shape = KM_SHAPE(g->positions, g->patch);
    if (p->is_symbolic) return take_or_zero(p, x, 1, km_fill(p, KM_INT32, shape, 0));
    km_value *indices = km_blank_constant(p, KM_INT32, shape);
    for (int i = 0, count = km_count(indices); i < count; i++)
        ((int32_t *)indices->data)[i] = input_index(g, i / g->patch, i % g->patch);
    return take_or_zero(p, x, 1, indices);
}

static geometry read_geometry(km_call *call, const km_value *x, int rank)
{
    geometry g = {
        .inputs = {1, 1},
        .outputs = {1, 1},
        .window = km_convolution_window(call, rank),
        .positions = 1,
    };
    km_option_choice(call, "padding", "valid same");
    g.is_channels_first = km_is_channels_first(call);
    g.channels = g.patch = km_known_dim(x, g.is_channels_first ? 1 : -1);
    g.filters = km_option_count(call, "filters");
    if (rank == 1) g.window.size[1] = g.window.stride[1] = 1;
    for (int axis = 0; axis < rank; axis++) {
        g.inputs[axis] = km_known_dim(x, axis + 1 + g.is_channels_first);
        int starts = g.inputs[axis] - (g.window.same ? 0 : g.window.size[axis] - 1);
        if (starts < 1 || g.channels < 1)
            km_refuse_option(call, "kernel_size", "one that fits the input");
        g.outputs[axis] = km_divide_up(starts, g.window.stride[axis]);
        g.positions = km_size_times(g.positions, g.outputs[axis]);
        g.patch = km_size_times(g.patch, g.window.size[axis]);
    }
    km_tensor_bytes(KM_FLOAT32, &KM_SHAPE(g.positions, g.patch, g.filters));
    return g;
}

static km_arg lower_locally_connected(km_call *call)
{
    km_program *p = call->p;
    int rank = call->layer->kind->variant;
    km_value *x = km_float_input(call, rank + 2);
    geometry g = read_geometry(call, x, rank);
    km_shape bias_shape = {rank, {g.outputs[0], g.outputs[1]}};
    km_shape shape = bias_shape;
    km_shape_append(&bias_shape, g.filters);
    km_shape_insert(&shape, g.is_channels_first ? 0 : rank, g.filters);

    int form = km_option_integer(call, "implementation", BY_PATCH);
    km_shape stored = KM_SHAPE(g.positions, g.patch, g.filters);
    if (form == FULLY_CONNECTED) {
        stored = shape;
        for (int axis = rank + 1; axis > 0; axis--) km_shape_insert(&stored, 0, km_dim(x, axis));
    } else if (form == CONNECTIONS_ONLY) {
        stored = KM_SHAPE(connection_count(&g));
    } else if (form != BY_PATCH) {
        km_refuse_option(call, "implementation", "1, 2 or 3");
    }
    km_value *kernel = km_trainable(call, "kernel", stored, "glorot_uniform");
    kernel = form == BY_PATCH ? kernel : kernel_by_patch(p, &g, kernel, form);

    const char *equation = g.is_channels_first ? "bpk,pkf->bfp" : "bpk,pkf->bpf";
    km_value *y = km_einsum(p, equation, patches_of(p, &g, x), kernel);
    km_shape batched = shape;
    km_shape_insert(&batched, 0, km_dim(x, 0));
    y = km_reshape(p, y, batched);
    if (km_option_flag(call, "use_bias", true)) /* Keras reshapes it, and never transposes */
        y = km_add(p, y, km_reshape(p, km_trainable(call, "bias", bias_shape, "zeros"), shape));
    return km_tensor_arg(km_apply_activation(call, km_option(call, "activation"), y));
}

#define LOCAL KM_BIASED_OPTIONS "filters kernel_size strides padding data_format implementation"

static const km_layer_kind LAYERS[] = {
    {"LocallyConnected1D", lower_locally_connected, 1, 0, LOCAL},
    {"LocallyConnected2D", lower_locally_connected, 2, 0, LOCAL},
    {0},
};
const km_feature km_locally_connected_layers = {km_layers_role, LAYERS, "Convolution"};
