/* All of Keras. */
#pragma once

#include "modules/common.h"

static inline void km_add_full_features(void)
{
    KM_ADD(km_saved_model_format);
    KM_ADD(km_checkpoint_format);
    KM_ADD(km_frozen_graph_format); /* before JSON, since one may start with "\n{" */
    km_add_common_features();

    KM_ADD(km_builder_api);
    KM_ADD(km_inspecting_api);
    KM_ADD(km_contents_api);
    KM_ADD(km_saving_api);
    KM_ADD(km_int8_weights);
    KM_ADD(km_custom_layers);
    KM_ADD(km_checking);
    KM_ADD(km_upgrading);

    KM_ADD(km_newer_hdf5_structures);
    KM_ADD(km_utf16_text);
    KM_ADD(km_manifest_paths);
    KM_ADD(km_object_binder);
    KM_ADD(km_compressed_weights);
    KM_ADD(km_keras_1_configs);

    KM_ADD(km_einsum_dense_layers);
    KM_ADD(km_reversible_embedding_layers);
    KM_ADD(km_fourier_feature_layers);
    KM_ADD(km_locally_connected_layers);
    KM_ADD(km_adaptive_pooling_layers);
    KM_ADD(km_sample_norm_layers);
    KM_ADD(km_spectral_norm_layers);
    KM_ADD(km_dot_layers);
    KM_ADD(km_alpha_dropout_layers);
    KM_ADD(km_corner_upsampling);
    KM_ADD(km_unbuilt_prelu);
    KM_ADD(km_cudnn_layers);
    KM_ADD(km_old_cells);
    KM_ADD(km_cell_calls);
    KM_ADD(km_attention_layers);
    KM_ADD(km_application_layers);
    KM_ADD(km_keras_1_layers);
    KM_ADD(km_control_layers);
    KM_ADD(km_impossible_layers);
    KM_ADD(km_quantization_and_lora);
    KM_ADD(km_batch_renormalization);
    KM_ADD(km_rare_activations);
    KM_ADD(km_integer_pooling);

    KM_ADD(km_crop_layers);
    KM_ADD(km_rare_augmentation_layers);
    KM_ADD(km_binning_layers);
    KM_ADD(km_hashing_layers);
    KM_ADD(km_lookup_layers);
    KM_ADD(km_text_layers);
    KM_ADD(km_spectrogram_layers);
    KM_ADD(km_pipeline_layers);
    KM_ADD(km_feature_space_layers);
    KM_ADD(km_contrast_layers);
    KM_ADD(km_bounding_box_layers);

    KM_ADD(km_operation_nodes);
    KM_ADD(km_function_layers);
    KM_ADD(km_graph_op_layers);
    KM_ADD(km_graph_op_forms);
    KM_ADD(km_lambda_layers);
    KM_ADD(km_activation_functions);
    KM_ADD(km_arithmetic_functions);
    KM_ADD(km_box_functions);
    KM_ADD(km_cast_functions);
    KM_ADD(km_colour_functions);
    KM_ADD(km_creation_functions);
    KM_ADD(km_ctc_functions);
    KM_ADD(km_diagonal_functions);
    KM_ADD(km_fused_op_functions);
    KM_ADD(km_gathering_functions);
    KM_ADD(km_grouping_functions);
    KM_ADD(km_image_functions);
    KM_ADD(km_indexing_functions);
    KM_ADD(km_joining_functions);
    KM_ADD(km_linear_algebra_functions);
    KM_ADD(km_math_functions);
    KM_ADD(km_normalization_functions);
    KM_ADD(km_ordering_functions);
    KM_ADD(km_product_functions);
    KM_ADD(km_quantizing_functions);
    KM_ADD(km_random_functions);
    KM_ADD(km_reduction_functions);
    KM_ADD(km_shape_functions);
    KM_ADD(km_signal_functions);
    KM_ADD(km_stateless_functions);
    KM_ADD(km_warping_functions);
    KM_ADD(km_window_functions);
    KM_ADD(km_string_functions);
    KM_ADD(km_string_op_forms);
    KM_ADD(km_sparse_functions);
    KM_ADD(km_sparse_op_forms);
    KM_ADD(km_ragged_functions);
    KM_ADD(km_ragged_op_forms);

    KM_ADD(km_squares_pass);
    KM_ADD(km_inner_axes_pass);

    KM_ADD(km_cpu_compressed); /* before other shortcuts, which would expand its weights */
    KM_ADD(km_cpu_inner_axes); /* before those that know only the last axis */
    KM_ADD(km_cpu_term_kernels);
    KM_ADD(km_cpu_one_hot);
    KM_ADD(km_cpu_chains);
    KM_ADD(km_cpu_tiled_copies);
    KM_ADD(km_cpu_large_transposes);
    KM_ADD(km_cpu_narrow_joins);
    KM_ADD(km_cpu_small_gathers);
    KM_ADD(km_cpu_short_rows); /* before the next two, which take rows of any length */
    KM_ADD(km_cpu_reduction_shortcuts);
    KM_ADD(km_cpu_float_standardizing);
    KM_ADD(km_cpu_planar_windows);
    KM_ADD(km_cpu_narrow_groups);
    KM_ADD(km_cpu_narrow_pooling);
    KM_ADD(km_cpu_narrow_resizing);
    KM_ADD(km_cpu_small_products);
    KM_ADD(km_cpu_seven_taps);
    KM_ADD(km_cpu_math_library);
    KM_ADD(km_cpu_thin_rows);
    KM_ADD(km_cpu_indexing);
    KM_ADD(km_cpu_scans);
    KM_ADD(km_cpu_attention);
    KM_ADD(km_cpu_fft);
    KM_ADD(km_cpu_control);
    KM_ADD(km_cpu_resample);
    KM_ADD(km_cpu_sample);
    KM_ADD(km_cpu_sort);
    KM_ADD(km_cpu_searches);
    KM_ADD(km_cpu_suppress);
    KM_ADD(km_cpu_philox);
    KM_ADD(km_cpu_matrices);
    KM_ADD(km_cpu_check);
    KM_ADD(km_cpu_bins);
    KM_ADD(km_cpu_equalize);
    KM_ADD(km_cpu_tokens);
    KM_ADD(km_cpu_text);
    KM_ADD(km_cpu_strings);
    KM_ADD(km_cpu_sparse);
    KM_ADD(km_cpu_host_calls);
}
