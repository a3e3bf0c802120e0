/* The lowerings that only the full module has. */
#pragma once

#include "keras/layers/layers.h"

/* activation.c */
km_value *km_rare_activation(km_call *call, const char *name, km_value *x);

/* quantized.c */
typedef struct {
    const char *equation;
    km_shape kernel, bias;
    km_shape scale; /* one for each output channel; broadcasts to the output */
    bool has_bias;
    unsigned summed_axes; /* of the input */
    int summed_count;     /* the kernel's elements for each output channel */
} km_contraction;
km_value *km_add_lora(km_call *call, const char *name, km_value *kernel);
km_value *km_quantized_product(km_call *call, km_value *x, const km_contraction *contraction);
km_value *km_quantized_dense(km_call *call, km_value *x, const km_shape *shape);
km_value *km_quantized_rows(km_call *call, km_value *ids, const km_shape *shape);
/* A ReversibleEmbedding's way back. With no `x` it only declares the weights. */
km_value *km_quantized_logits(km_call *call, km_value *x, const km_shape *shape);

/* linear.c */
km_arg km_lower_einsum_dense(km_call *call);
km_arg km_lower_embedding(km_call *call);
km_arg km_lower_reversible_embedding(km_call *call);
km_arg km_lower_masking(km_call *call);
km_arg km_lower_dot(km_call *call);
km_arg km_lower_fourier_features(km_call *call);

/* transposed.c and local.c; variants as for convolution and pooling. */
km_arg km_lower_conv_transpose(km_call *call);
km_arg km_lower_locally_connected(km_call *call);
km_arg km_lower_adaptive_pool(km_call *call);

/* normalization.c */
km_value *km_renormalize(km_call *call, const km_value *x, unsigned axes, const km_shape *shape,
                         km_value **mean, km_value *scale);
km_value *km_unit_length(km_program *p, km_value *x, unsigned axes, float shortest);
km_arg km_lower_layer_norm(km_call *call);
km_arg km_lower_group_norm(km_call *call);
km_arg km_lower_rms_norm(km_call *call);
km_arg km_lower_unit_norm(km_call *call);

/* recurrent.c and cells.c; the variant says which cell. */
typedef enum {
    KM_CELL_GIVEN, /* the layer's config holds it */
    KM_CELL_SIMPLE,
    KM_CELL_GRU,
    KM_CELL_LSTM,
    KM_CELL_CUDNN_GRU,
    KM_CELL_CUDNN_LSTM,
    KM_CELL_CONV_1D,
    KM_CELL_CONV_2D,
    KM_CELL_CONV_3D,
    KM_CELL_STACK
} km_cell_class;
typedef struct {
    km_arg input;            /* with its mask */
    km_value *mask;          /* the one that skips steps, or NULL */
    km_list states;          /* the km_arg of each initial state */
    const km_arg *constants; /* or NULL */
} km_sequence_arguments;
km_sequence_arguments km_read_sequence_arguments(km_call *call);
km_arg km_lower_rnn(km_call *call);
km_arg km_lower_cell(km_call *call);

/* wrappers.c */
const km_list *km_listed_children(km_call *call, const char *key); /* one for each item of `key` */
km_layer *km_required_child(km_call *call, const char *key);       /* from the config's `key` */
km_value *km_join_steps(km_program *p, km_value *x);               /* [batch * steps, ...] */
km_value *km_split_steps(km_program *p, km_value *x, const km_value *like);
km_arg km_lower_bidirectional(km_call *call);
km_arg km_lower_time_distributed(km_call *call);
km_arg km_lower_spectral_norm(km_call *call);

/* attention.c */
km_arg km_lower_multi_head_attention(km_call *call);
km_arg km_lower_grouped_attention(km_call *call);
km_arg km_lower_attention(km_call *call); /* the variant is 1 for AdditiveAttention */

/* applications.c */
km_arg km_lower_layer_scale(km_call *call);
km_arg km_lower_stochastic_depth(km_call *call);
km_arg km_lower_scaled_sum(km_call *call);

/* legacy.c */
km_arg km_lower_old_merge(km_call *call);
km_arg km_lower_highway(km_call *call);
km_arg km_lower_maxout(km_call *call);

/* table.c: the rest of the table, and the classes that cannot run. NULL for an unknown class. */
const km_layer_kind *km_find_full_kind(const char *class_name);
