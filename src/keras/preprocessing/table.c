/* The preprocessing layers, apart from Rescaling and Normalization, which the core module has. */
#include "keras/preprocessing/lowerings.h"

#define VOCABULARY                                                                                 \
    "max_tokens output_mode sparse pad_to_max_tokens vocabulary idf_weights vocabulary_size "      \
    "has_input_vocabulary encoding"
#define LOOKUP                                                                                     \
    VOCABULARY " invert num_oov_indices oov_token mask_token vocabulary_dtype oov_method salt"
#define IMAGE "data_format bounding_box_format"

static const km_layer_kind kinds[] = {
    {"CategoryEncoding", km_lower_category_encoding, 0, KM_NOT_DIFFERENTIABLE,
     "num_tokens output_mode sparse"},
    {"Discretization", km_lower_discretization, 0, KM_NOT_DIFFERENTIABLE,
     "bin_boundaries num_bins epsilon output_mode sparse"},
    {"HashedCrossing", km_lower_hashed_crossing, 0, KM_NOT_DIFFERENTIABLE,
     "num_bins output_mode sparse"},
    {"Hashing", km_lower_hashing, 0, KM_NOT_DIFFERENTIABLE,
     "num_bins mask_value salt output_mode sparse"},
    {"IntegerLookup", km_lower_lookup, KM_INT64, KM_NOT_DIFFERENTIABLE, LOOKUP},
    {"StringLookup", km_lower_lookup, KM_STRING, KM_NOT_DIFFERENTIABLE, LOOKUP},
    {"TextVectorization", km_lower_text_vectorization, 0, KM_NOT_DIFFERENTIABLE,
     VOCABULARY " standardize split ngrams output_sequence_length ragged"},
    {"MelSpectrogram", km_lower_mel_spectrogram, 0, 0,
     "fft_length sequence_stride sequence_length window sampling_rate num_mel_bins min_freq "
     "max_freq power_to_db top_db mag_exp min_power ref_power"},
    {"STFTSpectrogram", km_lower_stft_spectrogram, 0, 0,
     "mode frame_length frame_step fft_length window periodic scaling padding expand_dims "
     "data_format"},
    {"Pipeline", km_lower_pipeline, 0, 0, "layers"},
    {"Resizing", km_lower_resizing, 0, 0,
     IMAGE " height width interpolation antialias crop_to_aspect_ratio pad_to_aspect_ratio "
           "fill_mode fill_value"},
    {"CenterCrop", km_lower_center_crop, 0, 0, IMAGE " height width"},
    {"RandomCrop", km_lower_random_crop, 0, 0, IMAGE " height width seed"},
    {"AutoContrast", km_lower_auto_contrast, 0, 0, IMAGE " value_range"},
    {"ContrastLimitedAdaptiveHistogramEqualization", km_lower_clahe, 0, 0,
     IMAGE " value_range clip_limit tile_grid_size"},
    {"MaxNumBoundingBoxes", km_lower_max_boxes, 0, 0, IMAGE " max_number fill_value"},

    /* No option of these affects inference. */
    {"AugMix", km_lower_augmentation, KM_ALWAYS_CASTS, 0, NULL},
    {"CutMix", km_lower_augmentation, KM_ALWAYS_CASTS, 0, NULL},
    {"Equalization", km_lower_augmentation, KM_NEVER_CASTS, 0, NULL},
    {"MixUp", km_lower_augmentation, KM_NEVER_CASTS, 0, NULL},
    {"RandAugment", km_lower_augmentation, KM_ALWAYS_CASTS, 0, NULL},
    {"RandomBrightness", km_lower_augmentation, KM_CASTS_IN_2, 0, NULL},
    {"RandomColorDegeneration", km_lower_augmentation, KM_NEVER_CASTS, 0, NULL},
    {"RandomColorJitter", km_lower_augmentation, KM_NEVER_CASTS, 0, NULL},
    {"RandomContrast", km_lower_augmentation, KM_CASTS_IN_2, 0, NULL},
    {"RandomElasticTransform", km_lower_augmentation, KM_ALWAYS_CASTS, 0, NULL},
    {"RandomErasing", km_lower_augmentation, KM_ALWAYS_CASTS, 0, NULL},
    {"RandomFlip", km_lower_augmentation, KM_ALWAYS_CASTS, 0, NULL},
    {"RandomGaussianBlur", km_lower_augmentation, KM_ALWAYS_CASTS, 0, NULL},
    {"RandomGrayscale", km_lower_augmentation, KM_NEVER_CASTS, 0, NULL},
    {"RandomHeight", km_lower_augmentation, KM_NEVER_CASTS, 0, NULL},
    {"RandomHue", km_lower_augmentation, KM_NEVER_CASTS, 0, NULL},
    {"RandomInvert", km_lower_augmentation, KM_NEVER_CASTS, 0, NULL},
    {"RandomPerspective", km_lower_augmentation, KM_ALWAYS_CASTS, 0, NULL},
    {"RandomPosterization", km_lower_augmentation, KM_NEVER_CASTS, 0, NULL},
    {"RandomRotation", km_lower_augmentation, KM_ALWAYS_CASTS, 0, NULL},
    {"RandomSaturation", km_lower_augmentation, KM_NEVER_CASTS, 0, NULL},
    {"RandomSharpness", km_lower_augmentation, KM_ALWAYS_CASTS, 0, NULL},
    {"RandomShear", km_lower_augmentation, KM_ALWAYS_CASTS, 0, NULL},
    {"RandomTranslation", km_lower_augmentation, KM_ALWAYS_CASTS, 0, NULL},
    {"RandomWidth", km_lower_augmentation, KM_NEVER_CASTS, 0, NULL},
    {"RandomZoom", km_lower_augmentation, KM_ALWAYS_CASTS, 0, NULL},
    {"Solarization", km_lower_augmentation, KM_ALWAYS_CASTS, 0, NULL},
};

const km_layer_kind *km_find_preprocessing_kind(const char *class_name)
{
    for (int i = 0; i < KM_LENGTH(kinds); i++)
        if (km_equal(kinds[i].class_name, class_name)) return &kinds[i];
    return NULL;
}
