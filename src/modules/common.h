/* What every module has: all that most people's models need. */
#pragma once

#include "modules/module.h"

static inline void km_add_common_features(void)
{
    KM_ADD(km_stack_access);
    KM_ADD(km_loading_api);
    KM_ADD(km_model_api);
    KM_ADD(km_describing_api);
    KM_ADD(km_topology_api);
    KM_ADD(km_plans_api);
    KM_ADD(km_profiling_api);
    KM_ADD(km_pixels_api);

    /* A zip may hold an HDF5 signature where a user block would end, so it is asked first. */
    KM_ADD(km_folder_format);
    KM_ADD(km_zip_format);
    KM_ADD(km_hdf5_format);
    KM_ADD(km_json_format);
    KM_ADD(km_path_binder);
    KM_ADD(km_order_binder);
    KM_ADD(km_name_binder);

    KM_ADD(km_dense_layers);
    KM_ADD(km_embedding_layers);
    KM_ADD(km_convolution_layers);
    KM_ADD(km_transposed_layers);
    KM_ADD(km_pooling_layers);
    KM_ADD(km_normalization_layers);
    KM_ADD(km_activation_layers);
    KM_ADD(km_merging_layers);
    KM_ADD(km_reshaping_layers);
    KM_ADD(km_regularization_layers);
    KM_ADD(km_recurrent_layers);
    KM_ADD(km_wrapper_layers);
    KM_ADD(km_geometry_layers);
    KM_ADD(km_augmentation_layers);
    KM_ADD(km_common_activations);

    KM_ADD(km_cpu_evaluator);
    KM_ADD(km_cpu_elementwise);
    KM_ADD(km_cpu_copies);
    KM_ADD(km_cpu_gather);
    KM_ADD(km_cpu_reductions);
    KM_ADD(km_cpu_products);
    KM_ADD(km_cpu_convolution);
    KM_ADD(km_cpu_channelwise);
    KM_ADD(km_cpu_bands);
    KM_ADD(km_cpu_overlap_add);
    KM_ADD(km_cpu_recurrence);
    KM_ADD(km_cpu_resize);
    KM_ADD(km_cpu_sources);
}
