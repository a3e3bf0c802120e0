#include "keras/layers/operation-entries.h"

#include <string.h>
#include <strings.h>

/* Every other class is in keras.src.ops.numpy, and is its function's name in camel case. */
static const struct {
    const char *module, *classes;
} LISTED[] = {
    {"numpy", "IsIn SearchSorted"},
    {"nn", "Relu Relu6 Sigmoid SparseSigmoid Softplus Softsign SoftShrink SparsePlus Silu "
           "Squareplus LogSigmoid LeakyRelu HardSigmoid HardSilu Elu Selu Gelu Celu Glu TanhShrink "
           "HardTanh HardShrink Threshold Softmax LogSoftmax Sparsemax MaxPool AveragePool Conv "
           "DepthwiseConv SeparableConv OneHot BinaryCrossentropy CategoricalCrossentropy "
           "SparseCategoricalCrossentropy MultiHot Moments BatchNorm Normalize DotProductAttention "
           "RMSNorm LayerNorm DepthToSpace SpaceToDepth"},
    {"math", "SegmentSum TopK InTopK Logsumexp CDist ExtractSequences FFT FFT2 IFFT2 RFFT IRFFT "
             "STFT Rsqrt Erf Erfc Erfinv"},
    {"core", "Scatter ScatterUpdate Slice SliceUpdate StopGradient Unstack Cast SaturateCast "
             "ConvertToTensor"},
    {"linalg", "Norm"},
    {"image", "RGBToGrayscale RGBToHSV Resize ExtractPatches PadImages CropImages"},
};

/* The functions whose class has another name. */
static km_word_pairs OTHER_NAMES = {
    {"swish", "Silu"},
    {"hard_swish", "HardSilu"},
    {"batch_normalization", "BatchNorm"},
    {"layer_normalization", "LayerNorm"},
    {"rms_normalization", "RMSNorm"},
    {0},
};

static char *camel_case(km_arena *arena, const char *name)
{
    char *camel = km_arena_string(arena, name), *end = camel;
    for (const char *at = name; *at; at++) {
        bool starts_word = (at == name || at[-1] == '_') && *at >= 'a' && *at <= 'z';
        if (*at != '_') *end++ = (char)(starts_word ? *at - 'a' + 'A' : *at);
    }
    *end = 0;
    return camel;
}

/* The one of the space-separated `words` that is `word` but for case, or NULL. */
static const char *find_in_any_case(km_arena *arena, const char *words, const char *word)
{
    for (const char *at = words; *at; at += *at == ' ') {
        size_t length = strcspn(at, " ");
        if (length == strlen(word) && strncasecmp(at, word, length) == 0)
            return km_arena_copy(arena, at, length);
        at += length;
    }
    return NULL;
}

/* The module of a class, whose name it puts in the right case. */
static const char *locate(km_arena *arena, const char **class_name)
{
    const char *module = "numpy";
    for (int i = 0; i < KM_LENGTH(LISTED); i++) {
        const char *listed = find_in_any_case(arena, LISTED[i].classes, *class_name);
        if (!listed) continue;
        module = LISTED[i].module;
        *class_name = listed;
    }
    return km_format(arena, "keras.src.ops.%s", module);
}

const char *km_operation_module(km_arena *arena, const char *class_name)
{
    return locate(arena, &class_name);
}

cJSON *km_operation_entry(km_arena *arena, const char *name, cJSON *config)
{
    const char *dot = strrchr(name, '.'), *function = dot ? dot + 1 : name;
    const char *class_name = km_translate(OTHER_NAMES, function);
    if (!class_name) class_name = camel_case(arena, function);
    cJSON *entry = km_json_new(arena, cJSON_Object);
    km_json_set_text(arena, entry, "module", locate(arena, &class_name));
    km_json_set_text(arena, entry, "class_name", class_name);
    km_json_set_text(arena, entry, "registered_name", class_name);
    km_json_set(entry, "config", config);
    return entry;
}
