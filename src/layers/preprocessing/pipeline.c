/* Pipeline: layers applied in turn. */
#include "graph/bind.h"
#include "layers/preprocessing/lowerings.h"

/* A file names each stage for its class and its position among those of that class. */
static void make_stages(km_call *call)
{
    km_arena *arena = call->p->arena;
    const cJSON *stages = km_option(call, "layers");
    if (!cJSON_IsArray(stages)) km_fail(KM_BAD_CONFIG, "its layers must be a list");
    km_map counts = {0};
    for (const cJSON *stage = stages->child; stage; stage = stage->next) {
        const char *class_name = km_json_string(stage, "class_name");
        if (!class_name) km_fail(KM_BAD_CONFIG, "one of its layers has no class_name");
        const char *name = km_snake_case(call->layer->arena, class_name);
        int *count = km_map_find(&counts, name);
        if (!count) km_map_put(arena, &counts, name, count = KM_NEW(arena, int));
        const char *format = *count ? "layers/%s_%d" : "layers/%s";
        km_child(call->layer, km_format(call->layer->arena, format, name, (*count)++), name, stage);
    }
}

km_arg km_lower_pipeline(km_call *call)
{
    if (!call->layer->is_built) make_stages(call);
    const km_arg *input = km_argument(call, 0, "inputs");
    km_arg result = input ? *input : *km_first_input(call);
    KM_EACH (km_layer, stage, call->layer->children) {
        km_call inner = km_call_to(call, stage);
        inner.args = km_list_arg(call->p, 1);
        inner.args.items[0] = result;
        inner.keywords = (km_arg){.kind = KM_ARG_DICT};
        result = km_lower_call(&inner);
    }
    return result;
}
