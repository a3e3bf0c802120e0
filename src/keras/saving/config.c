/* config.json and metadata.json. */
#include "keras/saving/saving.h"
#include "keras/source/source.h"

#include <math.h>
#include <string.h>

km_dialect km_saving_dialect(const km_layer *model, bool for_keras)
{
    /* No Keras that opens a .keras reads Keras 1's configs. */
    bool is_upgraded = for_keras && km_version_has(model->dialect, KM_HAS_FIRST_CONFIGS);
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
    } else if (!(fabs(value) < 1e308)) { /* as km_json_write() spells an infinity */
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

/* A config may refer to a layer or a function that only lives in traced code. */
static bool refers_to_code(const cJSON *json)
{
    if (km_equal(json->string, "vocabulary")) return false;
    for (const cJSON *item = json->child; item; item = item->next)
        if (refers_to_code(item)) return true;
    return km_equal(json->string, "python_layer") ||
           (cJSON_IsString(json) && km_starts_with(json->valuestring, PY_FUNCTION_MARK));
}

/* `checked` is a set of layers. */
static void check_has_config(km_arena *arena, const km_layer *layer, km_map *checked)
{
    if (!km_note(arena, checked, layer)) return;
    if (km_lists_layers(layer))
        KM_EACH (km_layer, member, layer->graph->layers) check_has_config(arena, member, checked);
    else if (layer->kind->flags & KM_HAS_NO_CONFIG || refers_to_code(layer->config) ||
             (layer->graph && !km_json_get(layer->entry, "config")))
        km_fail(KM_UNSUPPORTED, "Python code made %q, so it has no config to save.", layer->name);
}

/* Keras fails on the class of this entry, and so names the reason. */
static cJSON *closed_to_keras(km_arena *arena, cJSON *model)
{
    cJSON *entry = km_json_new(arena, cJSON_Object);
    km_json_set_text(arena, entry, "module", "kerasm");
    km_json_set_text(arena, entry, "class_name", "OnlyKerasmReadsThisFile");
    km_json_set(entry, "config", km_json_new(arena, cJSON_Object));
    km_json_set(entry, "model_config", model);
    return entry;
}

km_text km_saving_config(km_arena *arena, const km_layer *model, bool for_keras)
{
    check_has_config(arena, model, &(km_map){0});
    cJSON *entry = km_write_model_in(arena, model, for_keras, km_saving_dialect(model, for_keras));
    km_json_remove(entry, "keras_version");
    if (!km_json_get(entry, "module") && km_lists_layers(model)) {
        km_json_set_text(arena, entry, "module", "keras");
        km_json_set_text(arena, entry, "class_name",
                         model->graph->is_sequential ? "Sequential" : "Model");
    }
    km_text text = {.arena = arena};
    write_for_python(&text, for_keras ? km_respell_for_keras(arena, entry, model)
                                      : closed_to_keras(arena, entry));
    return text;
}
