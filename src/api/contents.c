/* What this module holds, read from its features. */
#include "api/reply.h"
#include "cpu/jobs.h"
#include "functions/activation-names.h"
#include "functions/function.h"

static void reply_family(km_text *reply, const km_feature *family)
{
    km_reply_separate(reply);
    km_text_format(reply, "{\"family\":\"%s\",\"classes\":[", family->name);
    for (const km_layer_kind *kind = family->part; kind->class_name; kind++) {
        km_reply_separate(reply);
        km_reply_string(reply, kind->class_name);
    }
    km_text_format(reply, "]}");
}

KM_EXPORT(km_module_contents) char *km_module_contents(void)
{
    km_current_budget = NULL;
    km_text reply = {.arena = km_arena_deferred()};
    km_text_format(&reply, "{\"layers\":[");
    int at = 0;
    for (const km_feature *family; (family = km_next_feature(km_layers_role, &at));)
        reply_family(&reply, family);
    km_text_format(&reply, "],\"activations\":[");
    KM_EACH_ROW (km_named_activation, row, km_activations_role, names) {
        km_reply_separate(&reply);
        km_reply_string(&reply, row->names);
    }
    km_text_format(&reply, "],\"functions\":[");
    KM_EACH_ROW (km_function, row, km_functions_role, names) {
        km_reply_separate(&reply);
        km_text_format(&reply, "{\"names\":\"%s\",\"parameters\":\"%s\"}", row->names,
                       row->parameters);
    }
    km_text_format(&reply, "],\"primitives\":[");
    KM_EACH_ROW (km_cpu_primitive, row, km_cpu_role, primitive) {
        km_reply_separate(&reply);
        km_reply_string(&reply, km_primitives[row->primitive].name);
    }
    km_text_format(&reply, "]}");
    return km_reply_end(&reply);
}

const km_feature km_contents_api = {0};
