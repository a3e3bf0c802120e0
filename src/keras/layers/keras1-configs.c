/* Keras 1 configs, rewritten in Keras 2's words. Rewriting twice changes nothing more. */
#include "keras/graph/extensions.h"

static const char *later_class(const char *class_name)
{
    static const char *const names[][2] = {
        {"Convolution1D AtrousConvolution1D", "Conv1D"},
        {"Convolution2D AtrousConvolution2D", "Conv2D"},
        {"Convolution3D", "Conv3D"},
        {"SeparableConvolution2D", "SeparableConv2D"},
        {"Deconvolution2D", "Conv2DTranspose"},
        {"TimeDistributedDense", "Dense"},
    };
    for (int i = 0; i < KM_LENGTH(names); i++)
        if (km_word_index(names[i][0], class_name) >= 0) return names[i][1];
    return class_name;
}

static void rename_key(cJSON *config, const char *from, const char *to)
{
    cJSON *value = km_json_remove(config, from);
    if (value && to) km_json_set(config, to, value);
}

static void rename_keys(cJSON *config)
{
    static const char *const keys[][2] = {
        {"bias", "use_bias"},
        {"nb_filter", "filters"},
        {"filter_length", "kernel_size"},
        {"subsample", "strides"},
        {"subsample_length", "strides"},
        {"stride", "strides"},
        {"atrous_rate", "dilation_rate"},
        {"border_mode", "padding"},
        {"pool_length", "pool_size"},
        {"length", "size"},
        {"p", "rate"},
        {"sigma", "stddev"},
        {"inner_activation", "recurrent_activation"},
        {"dropout_W", "dropout"},
        {"dropout_U", "recurrent_dropout"},
        {"W_regularizer", "kernel_regularizer"},
        {"U_regularizer", "recurrent_regularizer"},
        {"b_regularizer", "bias_regularizer"},
        {"W_constraint", "kernel_constraint"},
        {"b_constraint", "bias_constraint"},
        {"init", NULL},
        {"inner_init", NULL},
        {"forget_bias_init", NULL},
        {"input_length", NULL},
        {"dim_ordering", NULL},
    };
    for (int i = 0; i < KM_LENGTH(keys); i++) rename_key(config, keys[i][0], keys[i][1]);
}

static void gather_kernel_size(km_arena *arena, cJSON *config)
{
    static const char *const keys[] = {"nb_row", "nb_col", "kernel_dim1", "kernel_dim2",
                                       "kernel_dim3"};
    cJSON *sizes = NULL;
    for (int i = 0; i < KM_LENGTH(keys); i++) {
        cJSON *size = km_json_remove(config, keys[i]);
        if (size) {
            sizes = sizes ? sizes : km_json_new(arena, cJSON_Array);
            km_json_append(sizes, size);
        }
    }
    if (sizes) km_json_set(config, "kernel_size", sizes);
}

/* (top, bottom, left, right) becomes two pairs. */
static void pair_margins(km_arena *arena, cJSON *config)
{
    const cJSON *flat = km_json_get(config, "padding");
    if (cJSON_GetArraySize(flat) != 4 || !cJSON_IsArray(flat)) return;
    cJSON *pairs = km_json_new(arena, cJSON_Array);
    for (const cJSON *margin = flat->child; margin; margin = margin->next->next) {
        cJSON *pair = km_json_new(arena, cJSON_Array);
        km_json_append(pair, km_json_copy(arena, margin));
        km_json_append(pair, km_json_copy(arena, margin->next));
        km_json_append(pairs, pair);
    }
    km_json_set(config, "padding", pairs);
}

static const char *modernize(km_arena *arena, const char *class_name, cJSON *config)
{
    if (km_equal(km_json_string(config, "dim_ordering"), "th")) {
        const char *name = km_json_string(config, "name");
        km_fail(KM_UNSUPPORTED,
                "layer %q has Theano's dim_ordering, \"th\", whose kernels may be stored flipped. "
                "Convert the model to \"tf\" ordering in Keras and save it again",
                name ? name : class_name);
    }
    class_name = later_class(class_name);
    if (km_word_index("Highway MaxoutDense Merge Lambda", class_name) >= 0)
        return class_name; /* these kept their keys for as long as they existed */
    if (!km_find_layer_kind(class_name, NULL))
        return class_name; /* a custom layer's config is its own */
    rename_keys(config);
    gather_kernel_size(arena, config);
    if (km_equal(class_name, "Embedding")) {
        rename_key(config, "dropout", NULL);
    } else {
        rename_key(config, "input_dim", NULL);
        rename_key(config, "output_dim", "units");
    }
    if (km_equal(class_name, "ZeroPadding2D")) pair_margins(arena, config);
    const cJSON *mode = km_json_get(config, "mode");
    if (cJSON_IsNumber(mode) && mode->valuedouble == 0) /* the others are refused by name */
        rename_key(config, "mode", NULL);
    return class_name;
}

const km_feature km_keras_1_configs = {km_keras_1_role, &(const km_keras_1_reader){modernize}};
