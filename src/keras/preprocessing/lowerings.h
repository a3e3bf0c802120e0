/* The preprocessing layers that table.c lists. */
#pragma once

#include "keras/layers/config.h"

km_arg km_lower_category_encoding(km_call *call);
km_arg km_lower_discretization(km_call *call);
km_arg km_lower_hashing(km_call *call);
km_arg km_lower_hashed_crossing(km_call *call);
km_arg km_lower_lookup(km_call *call); /* the variant is its tokens' dtype */
km_arg km_lower_text_vectorization(km_call *call);
km_arg km_lower_mel_spectrogram(km_call *call);
km_arg km_lower_stft_spectrogram(km_call *call);
km_arg km_lower_pipeline(km_call *call);

km_arg km_lower_resizing(km_call *call);
km_arg km_lower_center_crop(km_call *call);
km_arg km_lower_random_crop(km_call *call);
km_arg km_lower_auto_contrast(km_call *call);
km_arg km_lower_clahe(km_call *call);
km_arg km_lower_max_boxes(km_call *call);

/* An augmentation's variant: the Keras versions in which it casts to float at inference. */
enum { KM_NEVER_CASTS, KM_CASTS_IN_2, KM_ALWAYS_CASTS };
km_arg km_lower_augmentation(km_call *call);

/* Like km_option_text(), for an option where null means none and only absence the default. */
static inline const char *km_nullable_text(const km_call *call, const char *key,
                                           const char *fallback)
{
    bool is_given = cJSON_GetObjectItemCaseSensitive(call->layer->config, key);
    return km_option_text(call, key, is_given ? NULL : fallback);
}

/* Applies `transform` to a batch of images, or to those in a Keras 3 dict, as [n, ., ., .]. */
km_arg km_map_images(km_call *call, km_value *(*transform)(km_call *call, km_value *images));

/* The same, but `transform` sees channels last whatever the layer's data_format. */
km_arg km_map_pixels(km_call *call, km_value *(*transform)(km_call *call, km_value *images));

/* Fails in training, for a layer that would then be random. */
void km_refuse_training(const km_call *call);

/* Whether the file says that Keras 3.0 up to, but not including, 3.`minor` wrote it. */
static inline bool km_is_keras_3_before(const km_call *call, int minor)
{
    km_dialect dialect = call->layer->dialect;
    return dialect.major == 3 && dialect.minor >= 0 && dialect.minor < minor;
}
