/* What the families of layers share, and the lowerings that table.c names. */
#pragma once

#include "keras/layers/config.h"

/*
 * Stands for a result that only the full module can lower. Reach it while loading, never first in
 * a later plan: the loader is what retries with the full module.
 */
#ifdef KM_FULL
#define KM_IN_FULL(lowering) (lowering)
#else
#define KM_IN_FULL(lowering) km_need_full()
#endif
void *km_need_full(void);

/* config.c */
_Noreturn void km_refuse_option(const km_call *call, const char *key, const char *expected);
int km_integer_in(const km_call *call, const char *key, const cJSON *item);
void km_option_counts(const km_call *call, const char *key, int count, int fallback, int *values);
km_shape km_option_shape(const km_call *call, const char *key); /* null entries are unknown */
km_value *km_ranked_input(km_call *call, int rank);             /* of any dtype */
km_value *km_mask_argument(km_call *call, int position, const char *keyword); /* bools, or NULL */
bool km_flag_argument(km_call *call, int position, const char *keyword);
km_value *km_input_mask(km_call *call);        /* or NULL */
int km_known_dim(const km_value *x, int axis); /* for sizing a weight: fails when unknown */
km_value *km_to_channels_last(km_call *call, km_value *x);
km_value *km_from_channels_last(km_call *call, km_value *x);

static inline bool km_is_keras3(const km_call *call) { return call->layer->dialect.major >= 3; }
static inline unsigned km_last_axis(const km_value *x) { return 1U << km_axis(-1, km_rank(x)); }

/* activation.c */
bool km_kernel_activation(const km_call *call, const char *name, km_activation *found);
const char *km_activation_name(const cJSON *activation); /* NULL for a layer */
km_arg km_call_child(km_call *call, km_layer *child, km_arg input);
km_value *km_masked_softmax(km_call *call, km_value *x, km_value *mask, unsigned axes);
km_arg km_lower_activation(km_call *call);
km_arg km_lower_relu(km_call *call);
km_arg km_lower_leaky_relu(km_call *call);
km_arg km_lower_elu(km_call *call);
km_arg km_lower_prelu(km_call *call);
km_arg km_lower_softmax(km_call *call);

/* dense.c */
km_value *km_optional_bias(km_call *call, int size);                     /* NULL unless use_bias */
km_value *km_add_bias(km_program *p, km_value *x, km_value *bias);       /* takes NULL */
km_value *km_adapted(km_call *call, const char *name, km_value *kernel); /* with its LoRA update */
const char *km_quantization(const km_call *call);                        /* "int8", or NULL */
km_arg km_lower_dense(km_call *call);

/* convolution.c; the variant is the number of spatial axes. */
km_window km_convolution_window(km_call *call, int rank);
km_shape km_kernel_shape(const km_window *window, int inputs, int outputs);
km_arg km_finish_convolution(km_call *call, km_value *x, km_value *bias);
km_arg km_lower_conv(km_call *call);
km_arg km_lower_depthwise(km_call *call);
km_arg km_lower_separable(km_call *call);

/* pooling.c; the variant is the number of spatial axes, with this bit for the maximum. */
enum { KM_POOL_MAX = 4 };
km_arg km_lower_pool(km_call *call);
km_arg km_lower_global_pool(km_call *call);

/* normalization.c */
typedef struct {
    km_value *mean, *variance;
} km_moments;
km_shape km_sizes_of_axes(const km_value *x, unsigned axes);
km_value *km_along_axes(km_program *p, km_value *weight, const km_value *x, unsigned axes);
km_moments km_moments_of(km_program *p, km_value *x, unsigned axes, km_value *mask);
km_value *km_inverse_deviation(km_program *p, km_value *variance, float epsilon);
km_arg km_lower_batch_norm(km_call *call);
km_arg km_lower_normalization(km_call *call);
km_arg km_lower_rescaling(km_call *call);

/* merge.c; the variant is a km_binary_kind, where KM_DIVIDE stands for the average. */
const km_arg *km_input_list(km_call *call, int fewest, int most);
km_arg km_lower_merge(km_call *call);
km_arg km_lower_concatenate(km_call *call);

/* reshaping.c; the variant of the last three is the number of spatial axes. */
km_arg km_lower_identity(km_call *call);
km_arg km_lower_reshape(km_call *call);
km_arg km_lower_flatten(km_call *call);
km_arg km_lower_permute(km_call *call);
km_arg km_lower_repeat_vector(km_call *call);
km_arg km_lower_zero_padding(km_call *call);
km_arg km_lower_cropping(km_call *call);
km_arg km_lower_upsampling(km_call *call);

/* dropout.c; a dropout's variant is the number of spatial axes that share a draw. */
float km_dropout_rate(const km_call *call, const char *key);             /* 0 unless training */
km_value *km_dropout_factors(km_call *call, km_shape shape, float rate); /* 0 or 1 / (1 - rate) */
km_arg km_lower_dropout(km_call *call);
km_arg km_lower_alpha_dropout(km_call *call);
km_arg km_lower_gaussian_dropout(km_call *call);
km_arg km_lower_gaussian_noise(km_call *call);
