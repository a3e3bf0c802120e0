/*
 * The layer classes of the core module; full/table.c has the rest. docs/layers.md is generated
 * from the rows of both, under the headings between them.
 */
#include "keras/layers/full-layers.h"
#include "keras/layers/options.h"

static const km_layer_kind kinds[] = {
    /* Core */
    {"Dense", km_lower_dense, 0, KM_KEEPS_MASK, BIASED QUANTIZED "units"},
    {"Identity", km_lower_identity, 0, KM_KEEPS_MASK_3, ""},
    /* Convolution */
    {"Conv1D", km_lower_conv, 1, 0, CONV},
    {"Conv2D", km_lower_conv, 2, 0, CONV},
    {"DepthwiseConv1D", km_lower_depthwise, 1, 0, DEPTHWISE},
    {"DepthwiseConv2D", km_lower_depthwise, 2, 0, DEPTHWISE},
    {"SeparableConv1D", km_lower_separable, 1, 0, DEPTHWISE},
    {"SeparableConv2D", km_lower_separable, 2, 0, DEPTHWISE},
    /* Pooling */
    {"AveragePooling1D", km_lower_pool, 1, 0, POOL},
    {"AveragePooling2D", km_lower_pool, 2, 0, POOL},
    {"MaxPooling1D", km_lower_pool, 1 | KM_POOL_MAX, 0, POOL},
    {"MaxPooling2D", km_lower_pool, 2 | KM_POOL_MAX, 0, POOL},
    {"GlobalAveragePooling1D", km_lower_global_pool, 1, 0, GLOBAL_POOL},
    {"GlobalAveragePooling2D", km_lower_global_pool, 2, 0, GLOBAL_POOL},
    {"GlobalMaxPooling1D", km_lower_global_pool, 1 | KM_POOL_MAX, 0, GLOBAL_POOL},
    {"GlobalMaxPooling2D", km_lower_global_pool, 2 | KM_POOL_MAX, 0, GLOBAL_POOL},
    /* Normalization */
    {"BatchNormalization", km_lower_batch_norm, 0, KM_KEEPS_MASK, BATCH_NORM},
    {"Normalization", km_lower_normalization, 0, KM_KEEPS_MASK_3, "axis mean variance invert"},
    {"Rescaling", km_lower_rescaling, 0, KM_KEEPS_MASK_3, "scale offset"},
    /* Activation */
    {"Activation", km_lower_activation, 0, KM_KEEPS_MASK, "activation"},
    {"ReLU", km_lower_relu, 0, KM_KEEPS_MASK, "max_value negative_slope threshold"},
    {"LeakyReLU", km_lower_leaky_relu, 0, KM_KEEPS_MASK, "alpha negative_slope"},
    {"PReLU", km_lower_prelu, 0, KM_KEEPS_MASK, "shared_axes"},
    {"ELU", km_lower_elu, 0, KM_KEEPS_MASK, "alpha"},
    {"Softmax", km_lower_softmax, 0, KM_KEEPS_MASK, "axis"},
    /* Merging */
    {"Add", km_lower_merge, KM_ADD, 0, ""},
    {"Subtract", km_lower_merge, KM_SUBTRACT, 0, ""},
    {"Multiply", km_lower_merge, KM_MULTIPLY, 0, ""},
    {"Average", km_lower_merge, KM_DIVIDE, 0, ""},
    {"Maximum", km_lower_merge, KM_MAXIMUM, 0, ""},
    {"Minimum", km_lower_merge, KM_MINIMUM, 0, ""},
    {"Concatenate", km_lower_concatenate, 0, 0, "axis"},
    /* Reshaping */
    {"Reshape", km_lower_reshape, 0, 0, "target_shape"},
    {"Flatten", km_lower_flatten, 0, 0, "data_format"},
    {"Permute", km_lower_permute, 0, 0, "dims"},
    {"ZeroPadding1D", km_lower_zero_padding, 1, 0, "padding data_format"},
    {"ZeroPadding2D", km_lower_zero_padding, 2, 0, "padding data_format"},
    {"UpSampling1D", km_lower_upsampling, 1, 0, "size"},
    {"UpSampling2D", km_lower_upsampling, 2, 0, "size data_format interpolation"},
    /* Regularization */
    {"Dropout", km_lower_dropout, 0, KM_KEEPS_MASK, DROPOUT},
    {"SpatialDropout1D", km_lower_dropout, 1, KM_KEEPS_MASK, DROPOUT},
    {"SpatialDropout2D", km_lower_dropout, 2, KM_KEEPS_MASK, DROPOUT},
    {"GaussianDropout", km_lower_gaussian_dropout, 0, KM_KEEPS_MASK, DROPOUT},
    {"GaussianNoise", km_lower_gaussian_noise, 0, KM_KEEPS_MASK, "stddev seed"},
};

const km_layer_kind *km_find_layer_kind(const char *class_name, const char *module)
{
    /* keras.ops has an Add, a Reshape and so on of its own. */
    bool is_operation =
        module && (km_starts_with(module, "keras.src.ops") || km_starts_with(module, "keras.ops") ||
                   km_starts_with(module, "keras.src.activations"));
    for (int i = 0; i < KM_LENGTH(kinds) && !is_operation; i++)
        if (km_equal(kinds[i].class_name, class_name)) return &kinds[i];
#ifdef KM_FULL
    const km_layer_kind *kind = is_operation ? NULL : km_find_full_kind(class_name);
    return kind ? kind : km_find_operation_kind(class_name, module);
#else
    return km_need_full();
#endif
}
