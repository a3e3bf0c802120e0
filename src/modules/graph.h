/* All of Keras, and TensorFlow graphs. */
#pragma once

#include "modules/full.h"

static inline void km_add_graph_features(void)
{
    km_add_full_features();
    KM_ADD(km_graph_weight_types);
    KM_ADD(km_graphs_api);
}
