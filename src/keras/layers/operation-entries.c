#include "keras/layers/operation-entries.h"

#include "functions/function.h"

#include <string.h>

/* The classes that are not in keras.src.ops.numpy, by module. */
static km_word_pairs MODULES = {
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

cJSON *km_operation_entry(km_arena *arena, const char *name, cJSON *config)
{
    const char *dot = strrchr(name, '.'), *module = "numpy";
    const char *class_name = camel_case(arena, dot ? dot + 1 : name);
    /* Keras's own spelling of a class, such as RMSNorm, is found through the function it names. */
    const km_function *row = km_find_function_of_class(class_name).row;
    for (int i = 0; row && i < KM_LENGTH(MODULES); i++) {
        for (const char *at = MODULES[i][1]; *at; at += *at == ' ') {
            const char *listed = km_arena_copy(arena, at, strcspn(at, " "));
            at += strlen(listed);
            if (km_find_function_of_class(listed).row != row) continue;
            module = MODULES[i][0];
            class_name = listed;
        }
    }
    cJSON *entry = km_json_new(arena, cJSON_Object);
    km_json_set_text(arena, entry, "module", km_format(arena, "keras.src.ops.%s", module));
    km_json_set_text(arena, entry, "class_name", class_name);
    km_json_set_text(arena, entry, "registered_name", class_name);
    km_json_set(entry, "config", config);
    return entry;
}
