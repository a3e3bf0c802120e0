/* Telling which Keras wrote a config. */
#include "keras/graph/graph.h"

/* The major version that the first telling key points to, or 0. */
static int guess_major(const cJSON *json)
{
    if (km_json_get(json, "batch_shape") || km_json_get(json, "kwargs") ||
        km_equal(km_json_string(json, "class_name"), "DTypePolicy"))
        return 3;
    static const char *const oldest[] = {"init", "input_dtype", "dim_ordering", "border_mode"};
    for (int i = 0; i < KM_LENGTH(oldest); i++)
        if (km_json_get(json, oldest[i])) return 1;
    if (km_json_get(json, "batch_input_shape")) return 2;
    for (const cJSON *item = json->child; item; item = item->next) {
        int major = guess_major(item);
        if (major) return major;
    }
    return 0;
}

km_dialect km_find_dialect(const cJSON *architecture, const char *keras_version)
{
    const char *version = keras_version;
    if (!version) version = km_json_string(architecture, "keras_version");
    if (!version || version[0] < '1' || version[0] > '9' || version[1] != '.') {
        int major = guess_major(architecture);
        return (km_dialect){.major = major ? major : 2, .minor = -1};
    }
    km_dialect dialect = {.major = version[0] - '0',
                          .minor = version[2] >= '0' && version[2] <= '9' ? 0 : -1,
                          .is_tf_keras = km_ends_with(version, "-tf")};
    for (const char *at = version + 2; *at >= '0' && *at <= '9' && dialect.minor < 1000; at++)
        dialect.minor = dialect.minor * 10 + *at - '0';
    return dialect;
}

bool km_keras_has(const km_call *call, km_behaviour behaviour)
{
    return km_version_has(call->layer->dialect, behaviour);
}

/* Keras writes these two for every layer. The builder writes only what it was given. */
bool km_is_from_keras(const cJSON *config)
{
    return km_json_get(config, "trainable") && km_json_get(config, "dtype");
}
