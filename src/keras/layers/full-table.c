/* The layer classes that only the full module has, and those that cannot run. */
#include "keras/layers/full-layers.h"
#include "keras/layers/options.h"

#define TRANSPOSED BIASED WINDOW "filters groups output_padding output_shape"
#define LOCAL BIASED "filters kernel_size strides padding data_format implementation"
#define ADAPTIVE "output_size data_format"
#define EMBEDDING QUANTIZED "input_dim output_dim mask_zero input_length sparse "
#define SEQUENCE                                                                                   \
    "return_sequences return_state go_backwards stateful unroll time_major zero_output_for_mask "
#define CELL                                                                                       \
    BIASED "units recurrent_activation unit_forget_bias dropout recurrent_dropout implementation " \
           "reset_after seed use_cudnn consume_less enable_caching_device "
#define CONV_CELL CELL WINDOW "filters"
#define HEADS "dropout use_bias use_gate sliding_window seed flash_attention "
#define GROUPED HEADS "head_dim num_query_heads num_key_value_heads"
#define ATTENTION "use_scale score_mode dropout seed causal"
#define OLD_DENSE "init bias input_dim "

static const km_layer_kind kinds[] = {
    /* Core */
    {"EinsumDense", km_lower_einsum_dense, 0, 0,
     QUANTIZED "equation output_shape activation bias_axes"},
    {"Embedding", km_lower_embedding, 0, 0, EMBEDDING},
    {"ReversibleEmbedding", km_lower_reversible_embedding, 0, 0,
     EMBEDDING "tie_weights reverse_dtype logit_soft_cap"},
    {"Masking", km_lower_masking, 0, 0, "mask_value"},
    {"Layer", km_lower_identity, 0, 0, ""},
    {"RandomFourierFeatures", km_lower_fourier_features, 0, 0, "output_dim scale"},
    /* Convolution */
    {"Conv3D", km_lower_conv, 3, 0, CONV},
    {"Conv1DTranspose", km_lower_conv_transpose, 1, 0, TRANSPOSED},
    {"Conv2DTranspose", km_lower_conv_transpose, 2, 0, TRANSPOSED},
    {"Conv3DTranspose", km_lower_conv_transpose, 3, 0, TRANSPOSED},
    {"LocallyConnected1D", km_lower_locally_connected, 1, 0, LOCAL},
    {"LocallyConnected2D", km_lower_locally_connected, 2, 0, LOCAL},
    /* Pooling */
    {"AveragePooling3D", km_lower_pool, 3, 0, POOL},
    {"MaxPooling3D", km_lower_pool, 3 | KM_POOL_MAX, 0, POOL},
    {"GlobalAveragePooling3D", km_lower_global_pool, 3, 0, GLOBAL_POOL},
    {"GlobalMaxPooling3D", km_lower_global_pool, 3 | KM_POOL_MAX, 0, GLOBAL_POOL},
    {"AdaptiveAveragePooling1D", km_lower_adaptive_pool, 1, 0, ADAPTIVE},
    {"AdaptiveAveragePooling2D", km_lower_adaptive_pool, 2, 0, ADAPTIVE},
    {"AdaptiveAveragePooling3D", km_lower_adaptive_pool, 3, 0, ADAPTIVE},
    {"AdaptiveMaxPooling1D", km_lower_adaptive_pool, 1 | KM_POOL_MAX, 0, ADAPTIVE},
    {"AdaptiveMaxPooling2D", km_lower_adaptive_pool, 2 | KM_POOL_MAX, 0, ADAPTIVE},
    {"AdaptiveMaxPooling3D", km_lower_adaptive_pool, 3 | KM_POOL_MAX, 0, ADAPTIVE},
    /* Normalization */
    {"BatchNormalizationV1", km_lower_batch_norm, 0, KM_KEEPS_MASK, BATCH_NORM},
    {"BatchNormalizationV2", km_lower_batch_norm, 0, KM_KEEPS_MASK, BATCH_NORM},
    {"SyncBatchNormalization", km_lower_batch_norm, 0, KM_KEEPS_MASK, BATCH_NORM},
    {"LayerNormalization", km_lower_layer_norm, 0, KM_KEEPS_MASK, NORM "rms_scaling"},
    {"GroupNormalization", km_lower_group_norm, 0, KM_KEEPS_MASK, NORM "groups"},
    {"RMSNormalization", km_lower_rms_norm, 0, 0, "axis epsilon"},
    {"UnitNormalization", km_lower_unit_norm, 0, KM_KEEPS_MASK, "axis"},
    {"SpectralNormalization", km_lower_spectral_norm, 0, 0, "layer power_iterations"},
    /* Activation */
    {"ThresholdedReLU", km_lower_relu, 1, KM_KEEPS_MASK, "theta"},
    /* Merging */
    {"Dot", km_lower_dot, 0, 0, "axes normalize"},
    /* Reshaping */
    {"RepeatVector", km_lower_repeat_vector, 0, 0, "n"},
    {"ZeroPadding3D", km_lower_zero_padding, 3, 0, "padding data_format"},
    {"Cropping1D", km_lower_cropping, 1, 0, "cropping"},
    {"Cropping2D", km_lower_cropping, 2, 0, "cropping data_format"},
    {"Cropping3D", km_lower_cropping, 3, 0, "cropping data_format"},
    {"UpSampling3D", km_lower_upsampling, 3, 0, "size data_format"},
    /* Regularization */
    {"SpatialDropout3D", km_lower_dropout, 3, KM_KEEPS_MASK, DROPOUT},
    {"AlphaDropout", km_lower_alpha_dropout, 0, KM_KEEPS_MASK, DROPOUT},
    {"ActivityRegularization", km_lower_identity, 0, KM_KEEPS_MASK, "l1 l2"},
    /* Recurrent */
    {"SimpleRNN", km_lower_rnn, KM_CELL_SIMPLE, 0, SEQUENCE CELL},
    {"GRU", km_lower_rnn, KM_CELL_GRU, 0, SEQUENCE CELL},
    {"LSTM", km_lower_rnn, KM_CELL_LSTM, 0, SEQUENCE CELL},
    {"CuDNNGRU", km_lower_rnn, KM_CELL_CUDNN_GRU, 0, SEQUENCE "units"},
    {"CuDNNLSTM", km_lower_rnn, KM_CELL_CUDNN_LSTM, 0, SEQUENCE "units unit_forget_bias"},
    {"ConvLSTM1D", km_lower_rnn, KM_CELL_CONV_1D, 0, SEQUENCE CONV_CELL},
    {"ConvLSTM2D", km_lower_rnn, KM_CELL_CONV_2D, 0, SEQUENCE CONV_CELL},
    {"ConvLSTM3D", km_lower_rnn, KM_CELL_CONV_3D, 0, SEQUENCE CONV_CELL},
    {"RNN", km_lower_rnn, KM_CELL_GIVEN, 0, SEQUENCE "cell num_constants"},
    {"SimpleRNNCell", km_lower_cell, KM_CELL_SIMPLE, 0, CELL},
    {"GRUCell", km_lower_cell, KM_CELL_GRU, 0, CELL},
    {"LSTMCell", km_lower_cell, KM_CELL_LSTM, 0, CELL},
    {"StackedRNNCells", km_lower_cell, KM_CELL_STACK, 0, "cells"},
    {"Bidirectional", km_lower_bidirectional, 0, 0,
     "layer backward_layer merge_mode num_constants"},
    {"TimeDistributed", km_lower_time_distributed, 0, 0, "layer"},
    /* Attention */
    {"MultiHeadAttention", km_lower_multi_head_attention, 0, 0,
     HEADS "num_heads key_dim value_dim output_shape attention_axes query_shape key_shape "
           "value_shape"},
    {"GroupQueryAttention", km_lower_grouped_attention, 0, 0, GROUPED},
    {"GroupedQueryAttention", km_lower_grouped_attention, 0, 0, GROUPED},
    {"Attention", km_lower_attention, 0, 0, ATTENTION},
    {"AdditiveAttention", km_lower_attention, 1, 0, ATTENTION},
    /* Inside keras.applications */
    {"LayerScale", km_lower_layer_scale, 0, 0, "init_values projection_dim"},
    {"StochasticDepth", km_lower_stochastic_depth, 0, 0, "drop_path_rate"},
    {"CustomScaleLayer", km_lower_scaled_sum, 0, 0, "scale"},
    {"Custom>CustomScaleLayer", km_lower_scaled_sum, 0, 0, "scale"},
    /* Keras 1 only */
    {"Merge", km_lower_old_merge, 0, 0,
     "mode mode_type concat_axis dot_axes output_shape output_shape_type output_mask_type "
     "arguments"},
    {"Highway", km_lower_highway, 0, 0, OLD_DENSE "activation transform_bias"},
    {"MaxoutDense", km_lower_maxout, 0, 0, OLD_DENSE "output_dim nb_feature"},
};

/* Class names, and why they cannot run. */
static const char *const impossible[][2] = {
    {"TorchModuleWrapper JaxLayer FlaxLayer", "wraps Python code of another framework"},
    {"TFSMLayer KerasLayer", "runs a TensorFlow graph that the file does not hold"},
    {"Wrapper AbstractRNNCell PreprocessingLayer",
     "is a base class, whose subclasses are Python code"},
    {"DenseFeatures SequenceFeatures", "runs TensorFlow's feature columns, not Keras layers"},
    {"DynamicEmbedding DynamicLookup", "changes its vocabulary in TensorFlow tables as it runs"},
};

static km_arg refuse(km_call *call)
{
    km_fail(KM_UNSUPPORTED, "this layer %s; supply its class through customObjects",
            impossible[call->layer->kind->variant][1]);
}

const km_layer_kind *km_find_full_kind(const char *class_name)
{
    static const km_layer_kind refusals[KM_LENGTH(impossible)] = {
        {"", refuse, 0, 0, NULL}, {"", refuse, 1, 0, NULL}, {"", refuse, 2, 0, NULL},
        {"", refuse, 3, 0, NULL}, {"", refuse, 4, 0, NULL},
    };
    for (int i = 0; i < KM_LENGTH(kinds); i++)
        if (km_equal(kinds[i].class_name, class_name)) return &kinds[i];
    for (int i = 0; i < KM_LENGTH(impossible); i++)
        if (km_word_index(impossible[i][0], class_name) >= 0) return &refusals[i];
    return km_find_preprocessing_kind(class_name);
}
