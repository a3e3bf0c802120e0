/* The constructors of Keras's own layers, as far as people call them by position. */
#include "keras/source/source.h"

#include <string.h>

#define WINDOW "kernel_size strides=1 padding=valid "
#define GATES "activation=tanh recurrent_activation=sigmoid use_bias=True"

/* A class goes by its name without "1D", "2D" or "3D". Defaults are those that code reads back. */
static km_word_pairs SIGNATURES = {
    {"Activation", "activation"},
    {"ActivityRegularization", "l1 l2"},
    {"AdaptiveAveragePooling AdaptiveMaxPooling", "output_size data_format"},
    {"AdditiveAttention", "use_scale=True dropout"},
    {"AlphaDropout Dropout", "rate noise_shape seed"},
    {"Attention", "use_scale=False score_mode dropout"},
    {"AveragePooling MaxPooling", "pool_size=2 strides padding=valid data_format"},
    {"BatchNormalization", "axis=-1 momentum=0.99 epsilon=0.001 center=True scale=True"},
    {"Bidirectional", "layer merge_mode=concat weights backward_layer"},
    {"CategoryEncoding", "num_tokens output_mode sparse"},
    {"CenterCrop RandomCrop", "height width"},
    {"Concatenate Softmax UnitNormalization", "axis=-1"},
    {"Conv", "filters " WINDOW "data_format dilation_rate=1 groups=1 activation use_bias=True"},
    {"ConvTranspose",
     "filters " WINDOW "output_padding data_format dilation_rate=1 activation use_bias=True"},
    {"ConvLSTM",
     "filters " WINDOW "data_format dilation_rate=1 activation=tanh recurrent_activation"},
    {"Cropping", "cropping data_format"},
    {"Dense", "units activation use_bias=True"},
    {"DepthwiseConv",
     WINDOW "depth_multiplier=1 data_format dilation_rate=1 activation use_bias=True"},
    {"Discretization", "bin_boundaries num_bins epsilon output_mode"},
    {"Dot", "axes normalize"},
    {"ELU", "alpha"},
    {"EinsumDense", "equation output_shape activation bias_axes"},
    {"Embedding ReversibleEmbedding", "input_dim output_dim"},
    {"Flatten", "data_format"},
    {"GRU GRUCell", "units " GATES " # reset_after=True"},
    {"LSTM LSTMCell", "units " GATES},
    {"GaussianDropout SpatialDropout", "rate"},
    {"GaussianNoise", "stddev"},
    {"GlobalAveragePooling GlobalMaxPooling", "data_format keepdims"},
    {"GroupNormalization", "groups=32 axis=-1 epsilon=0.001 center=True scale=True"},
    {"GroupQueryAttention", "head_dim num_query_heads num_key_value_heads dropout use_bias=True"},
    {"HashedCrossing Hashing", "num_bins"},
    {"IntegerLookup StringLookup TextVectorization", "max_tokens"},
    {"LayerNormalization", "axis=-1 epsilon=0.001 center=True scale=True"},
    {"LeakyReLU", "negative_slope"},
    {"LocallyConnected", "filters " WINDOW "data_format activation use_bias=True"},
    {"Masking", "mask_value=0"},
    {"MultiHeadAttention",
     "num_heads key_dim value_dim dropout use_bias=True output_shape attention_axes"},
    {"Normalization", "axis=-1 mean variance invert"},
    {"Permute", "dims"},
    {"Pipeline", "layers"},
    {"PReLU", "alpha_initializer"},
    {"RMSNormalization", "axis=-1 epsilon"},
    {"RNN", "cell return_sequences return_state go_backwards stateful unroll"},
    {"RandomBrightness RandomContrast RandomRotation RandomHeight RandomWidth RandomHue "
     "RandomSaturation RandomSharpness RandomGrayscale RandomInvert",
     "factor"},
    {"RandomFlip", "mode"},
    {"RandomTranslation RandomZoom", "height_factor width_factor"},
    {"ReLU", "max_value negative_slope threshold"},
    {"RepeatVector", "n"},
    {"Rescaling", "scale offset=0"},
    {"Reshape", "target_shape"},
    {"Resizing", "height width interpolation crop_to_aspect_ratio"},
    {"SeparableConv",
     "filters " WINDOW "data_format dilation_rate=1 depth_multiplier=1 activation use_bias=True"},
    {"SimpleRNN SimpleRNNCell", "units activation=tanh use_bias=True"},
    {"SpectralNormalization", "layer power_iterations"},
    {"StackedRNNCells", "cells"},
    {"ThresholdedReLU", "theta"},
    {"TimeDistributed", "layer"},
    {"UpSampling", "size=2 data_format interpolation"},
    {"ZeroPadding", "padding data_format"},
    {0},
};

/* The name without its rank, which is 0 if it has none. */
static const char *family_of(km_py *py, const char *name, int *rank)
{
    const char *digit = strpbrk(name, "123");
    *rank = digit && digit[1] == 'D' ? *digit - '0' : 0;
    return *rank ? km_format(py->arena, "%s%s",
                             (char *)km_arena_copy(py->arena, name, (size_t)(digit - name)),
                             digit + 2)
                 : name;
}

const char *km_source_stock_name(km_py *py, const char *name)
{
    static km_word_pairs ALIASES = {
        {"AvgPool", "AveragePooling%dD"},
        {"MaxPool", "MaxPooling%dD"},
        {"GlobalAvgPool", "GlobalAveragePooling%dD"},
        {"GlobalMaxPool", "GlobalMaxPooling%dD"},
        {"Convolution", "Conv%dD"},
        {"ConvolutionTranspose", "Conv%dDTranspose"},
        {"SeparableConvolution", "SeparableConv%dD"},
        {"GroupedQueryAttention", "GroupQueryAttention"},
        {0},
    };
    int rank = 0;
    const char *alias = km_translate(ALIASES, family_of(py, name, &rank));
    if (alias) name = km_format(py->arena, alias, rank);
    const km_layer_kind *kind = km_find_layer_kind(name, "keras.layers");
    return kind ? kind->class_name : NULL;
}

static py_value literal(const char *text)
{
    if (km_word_index("False True", text) >= 0) return py_bool(*text == 'T');
    if (*text > '9') return py_str(text);
    char *end = NULL;
    double number = km_parse_number(text, &end);
    return strchr(text, '.') ? py_float(number) : py_int((int64_t)number);
}

/* Those after "#" are taken only by name. */
static void fill_in(km_py *py, const char *class_name, char *word, const py_list *positional,
                    py_dict *options)
{
    int used = 0, available = positional->count;
    for (char *next = NULL; *word; word = next) {
        next = word + strcspn(word, " ");
        if (*next) *next++ = '\0';
        char *fallback = strchr(word, '=');
        if (fallback) *fallback++ = '\0';
        if (*word == '#')
            available = used;
        else if (used < available)
            km_py_put(py, options, word, positional->items[used++]);
        else if (!km_py_find(py, options, word).kind)
            km_py_put(py, options, word, fallback ? literal(fallback) : PY_NOTHING);
    }
    if (used < positional->count)
        km_fail(KM_UNSUPPORTED, "%p takes only %d arguments by position here; name the others",
                class_name, used);
}

py_dict km_source_options(km_py *py, const char *class_name, const py_list *positional,
                          py_dict *keywords)
{
    int rank = 0, row = 0;
    const char *family = family_of(py, class_name, &rank);
    while (SIGNATURES[row][0] && km_word_index(SIGNATURES[row][0], family) < 0) row++;
    py_dict options = *keywords;
    fill_in(py, class_name,
            km_arena_string(py->arena, SIGNATURES[row][0] ? SIGNATURES[row][1] : ""), positional,
            &options);
    const char *const per_axis[] = {"kernel_size", "strides", "dilation_rate", "pool_size"};
    for (int i = 0; i < KM_LENGTH(per_axis); i++) {
        py_value size = km_py_find(py, &options, per_axis[i]);
        if (size.kind == PY_INT)
            km_py_put(py, &options, per_axis[i],
                      km_py_list_of(py, PY_TUPLE, (py_value[]){size, size, size}, rank));
    }
    py_value padding = km_py_find(py, &options, "padding");
    if (padding.kind == PY_STR)
        km_py_put(py, &options, "padding",
                  km_py_call_with(py, km_py_attribute(py, padding, "lower"), NULL, 0));
    return options;
}
