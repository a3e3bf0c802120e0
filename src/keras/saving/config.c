/* config.json and metadata.json. */
#include "keras/saving/saving.h"

#include <math.h>
#include <string.h>

km_dialect km_saving_dialect(const km_layer *model, km_precision precision)
{
    /* No Keras that opens a .keras reads Keras 1's configs. */
    bool is_upgraded =
        precision != KM_SAVE_INT8 && km_version_has(model->dialect, KM_HAS_FIRST_CONFIGS);
    return is_upgraded ? (km_dialect){.major = 3, .minor = -1} : model->dialect;
}

km_text km_saving_metadata(km_arena *arena, km_dialect dialect)
{
    km_text text = {.arena = arena};
    km_text_format(&text, "{\"keras_version\":\"%d.", dialect.major);
    km_text_format(&text, dialect.minor < 0 ? "x" : "%d.0", dialect.minor);
    km_text_format(&text, "%s\"}", dialect.is_tf_keras ? "-tf" : "");
    return text;
}

static void write_number(km_text *text, const cJSON *json)
{
    double value = json->valuedouble;
    size_t start = text->length;
    if (json->valuestring) {
        km_text_format(text, "%s", json->valuestring);
    } else if (!isfinite(value)) {
        km_text_format(text, isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
    } else {
        km_text_format(text, "%g", value);
        if (km_json_is_float(json) && !strpbrk(text->data + start, ".e"))
            km_text_add(text, ".0", 2);
    }
}

/* As Python writes it. With no optimizer's state in the file, a model must not be compiled. */
static void write_for_python(km_text *text, const cJSON *json)
{
    bool is_object = cJSON_IsObject(json), is_first = true;
    if (cJSON_IsNumber(json)) {
        write_number(text, json);
    } else if (is_object || cJSON_IsArray(json)) {
        km_text_add(text, is_object ? "{" : "[", 1);
        for (const cJSON *item = json->child; item; item = item->next) {
            if (is_object && km_equal(item->string, "compile_config")) continue;
            if (!is_first) km_text_add(text, ",", 1);
            is_first = false;
            if (is_object) {
                km_json_write_string(text, item->string, strlen(item->string));
                km_text_add(text, ":", 1);
            }
            write_for_python(text, item);
        }
        km_text_add(text, is_object ? "}" : "]", 1);
    } else {
        km_json_write(text, json);
    }
}

static void check_for_keras(const cJSON *json)
{
    if (km_equal(km_json_string(json, "module"), "kerasm"))
        km_fail(KM_UNSUPPORTED,
                "the layer %q (%p) is kerasm's own, so Keras could not open the file. Save it as "
                "int8, or keep toJSON() and getWeights().",
                km_json_string(km_json_get(json, "config"), "name"),
                km_json_string(json, "class_name"));
    for (const cJSON *item = json->child; item; item = item->next) check_for_keras(item);
}

/* Keras fails on the class of this entry, and so names the reason. */
static cJSON *closed_to_keras(km_arena *arena, cJSON *model)
{
    cJSON *entry = km_json_new(arena, cJSON_Object);
    km_json_set_text(arena, entry, "module", "kerasm");
    km_json_set_text(arena, entry, "class_name", "Int8ModelThatOnlyKerasmReads");
    km_json_set(entry, "config", km_json_new(arena, cJSON_Object));
    km_json_set(entry, "model_config", model);
    return entry;
}

km_text km_saving_config(km_arena *arena, const km_layer *model, km_precision precision)
{
    bool for_keras = precision != KM_SAVE_INT8;
    cJSON *entry = km_write_model_in(arena, model, for_keras, km_saving_dialect(model, precision));
    km_json_remove(entry, "keras_version");
    if (for_keras) check_for_keras(entry);
    if (!km_json_get(entry, "module") && km_lists_layers(model)) {
        km_json_set_text(arena, entry, "module", "keras");
        km_json_set_text(arena, entry, "class_name",
                         model->graph->is_sequential ? "Sequential" : "Model");
    }
    km_text text = {.arena = arena};
    write_for_python(&text, for_keras ? entry : closed_to_keras(arena, entry));
    return text;
}
