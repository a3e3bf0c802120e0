/*
 * What the families of layers share. A family's file ends with its table: a row for each class,
 * with its lowering and the config keys that it allows.
 */
#pragma once

#include "keras/layers/config.h"
#include "tensor/tensor.h"

/* Config keys that several families allow. */
#define KM_BIASED_OPTIONS "activation use_bias "
#define KM_LORA_OPTIONS "lora_rank lora_alpha "
#define KM_QUANTIZED_OPTIONS KM_LORA_OPTIONS "quantization_config "
#define KM_WINDOW_OPTIONS "kernel_size strides padding data_format dilation_rate rank "
#define KM_NORM_OPTIONS "axis epsilon center scale "

/* inputs.c */
km_value *km_ranked_input(km_call *call, int rank); /* the one input; 0 is any rank but a scalar */
km_value *km_float_input(km_call *call, int rank);  /* the same as floats; 0 is any rank */
km_value *km_input_mask(km_call *call);             /* or NULL */
const km_arg *km_input_list(km_call *call, int fewest, int most);
km_value *km_mask_argument(km_call *call, int position, const char *keyword); /* bools, or NULL */
bool km_flag_argument(km_call *call, int position, const char *keyword);
km_arg km_pair(km_program *p, km_arg first, km_arg second); /* as a list */
km_value *km_to_channels_last(km_call *call, km_value *x);
km_value *km_from_channels_last(km_call *call, km_value *x);
int km_known_dim(const km_value *x, int axis);               /* for sizing a weight, or fails */
km_shape km_sizes_of_axes(const km_value *x, unsigned axes); /* likewise */

/* activation.c */

/* Applies the activation that `activation` names or holds; NULL is linear. */
km_value *km_apply_activation(km_call *call, const cJSON *activation, km_value *x);
bool km_kernel_activation(km_call *call, const cJSON *activation, km_activation *found);
km_value *km_masked_softmax(km_call *call, km_value *x, km_value *mask, unsigned axes);

/* dense.c */
km_value *km_optional_bias(km_call *call, int size);               /* NULL unless use_bias */
km_value *km_add_bias(km_program *p, km_value *x, km_value *bias); /* takes NULL */

/* convolution.c */
km_window km_convolution_window(km_call *call, int rank);
km_shape km_kernel_shape(const km_window *window, int inputs, int outputs);
km_arg km_finish_convolution(km_call *call, km_value *x, km_value *bias);

/* reshaping.c */
km_arg km_lower_identity(km_call *call);

/* dropout.c */
float km_dropout_rate(const km_call *call, const char *key); /* 0 unless training */
km_value *km_dropped(km_call *call, km_value *x, km_shape noise_shape, float rate);

/* wrappers.c */
const km_list *km_listed_children(km_call *call, const char *key); /* one for each item of `key` */
km_layer *km_required_child(km_call *call, const char *key);       /* from the config's `key` */
km_value *km_join_steps(km_program *p, km_value *x);               /* [batch * steps, ...] */
km_value *km_split_steps(km_program *p, km_value *x, const km_value *like);

/* Batch renormalization changes only training, where it moves `mean` and returns a new `factor`. */
typedef struct {
    km_value *(*adjust)(km_call *call, const km_value *x, unsigned axes, const km_shape *shape,
                        km_value **mean, km_value *factor);
} km_renormalizer;
extern km_role km_renormalizer_role;
