/* Lists of config keys that several rows of the layer tables share. */
#pragma once

#define BIASED "activation use_bias "
#define LORA "lora_rank lora_alpha "
#define QUANTIZED LORA "quantization_config "
#define WINDOW "kernel_size strides padding data_format dilation_rate rank "
#define CONV BIASED WINDOW LORA "filters groups"
#define DEPTHWISE BIASED WINDOW "filters groups depth_multiplier"
#define POOL "pool_size strides padding data_format"
#define GLOBAL_POOL "data_format keepdims"
#define DROPOUT "rate seed noise_shape data_format"
#define NORM "axis epsilon center scale "
#define BATCH_NORM NORM "momentum synchronized fused renorm renorm_clipping renorm_momentum"
