/* How image layers take their input. */
#pragma once

#include "keras/layers/layers.h"

#define KM_IMAGE_OPTIONS "data_format bounding_box_format"

/* Applies `transform` to a batch of images, or to those in a Keras 3 dict, as [n, ., ., .]. They
 * come in the layer's dtype. */
km_arg km_map_images(km_call *call, km_value *(*transform)(km_call *call, km_value *images));

/* The same, but `transform` sees channels last whatever the layer's data_format. */
km_arg km_map_pixels(km_call *call, km_value *(*transform)(km_call *call, km_value *images));

/* Fails in training, for a layer that would then be random. */
void km_refuse_training(const km_call *call);
