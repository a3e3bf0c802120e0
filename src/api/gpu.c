/* Describing a device's work to js/webgpu, whose plan.js has the types of these replies. */
#include "gpu/gpu.h"
#include "api/reply.h"
#include "cpu/statics.h"
#include "ir/build.h"
#include "runtime/session.h"

/* A static value's row-major bytes, if they lie somewhere already. */
static const void *data_of(const km_value *value)
{
    if (value->is_constant || !value->is_static) return value->data;
    return value->weight && !value->weight->packing.unpack ? value->weight->data : NULL;
}

static void reply_page(km_text *reply, const km_gpu_page *page)
{
    km_value *value = page->value;
    km_reply_separate(reply);
    km_text_format(reply, "{\"first\":%d,\"count\":%d", page->first, page->count);
    if (value)
        km_text_format(reply, ",\"dtype\":%d,\"address\":%l",
                       value->dtype == KM_INT64 ? KM_INT32 : value->dtype, km_id(data_of(value)));
    if (page->buffer)
        km_text_format(reply, ",\"offset\":%l}", (int64_t)page->buffer->offset);
    else
        km_text_format(reply, ",\"value\":%l,\"key\":\"%l %d\"}", km_id(value),
                       (int64_t)km_fingerprint(value), page->first);
}

static void reply_pages(km_text *reply, const char *name, const km_list *pages)
{
    km_text_format(reply, ",\"%s\":[", name);
    KM_EACH (km_gpu_page, page, *pages) reply_page(reply, page);
    km_text_format(reply, "]");
}

static void reply_dispatch(km_text *reply, const km_gpu_dispatch *d)
{
    km_text_format(reply, "{\"files\":\"%s\",\"groups\":%d,\"header\":", d->files, d->groups);
    km_reply_string(reply, d->header.data);
    km_text_format(reply, ",\"sizes\":[");
    for (int i = 0; i < d->size_count; i++) km_text_format(reply, i ? ",%d" : "%d", d->sizes[i]);
    km_text_format(reply, "],\"bindings\":[");
    for (int i = 0; i < d->binding_count; i++) reply_page(reply, d->bindings[i].page);
    km_text_format(reply, "]}");
}

KM_EXPORT(km_gpu_serial) int km_gpu_serial(const km_gpu_segment *segment)
{
    return segment->plan->serial;
}

/* The whole plan that the segment is part of. */
KM_EXPORT(km_gpu_describe) char *km_gpu_describe(km_run *run, const km_gpu_segment *part)
{
    const km_gpu_plan *plan = part->plan;
    km_text reply = km_reply_begin(km_session_of(run)->model);
    km_text_format(&reply, "{\"bytes\":%l,\"faults\":[", (int64_t)plan->bytes);
    if (plan->fault) reply_page(&reply, plan->fault);
    km_text_format(&reply, "],\"segments\":[");
    KM_EACH (km_gpu_segment, segment, plan->segments) {
        km_reply_separate(&reply);
        km_text_format(&reply, "{\"id\":%l,\"dispatches\":[", km_id(segment));
        KM_EACH (km_gpu_dispatch, d, segment->dispatches) {
            km_reply_separate(&reply);
            reply_dispatch(&reply, d);
        }
        km_text_format(&reply, "]");
        reply_pages(&reply, "uploads", &segment->uploads);
        reply_pages(&reply, "downloads", &segment->downloads);
        km_text_format(&reply, "}");
    }
    km_text_format(&reply, "]}");
    return km_reply_end(&reply);
}

/* The bytes of a page's "value", for one that has no "address". The caller frees them. */
KM_EXPORT(km_gpu_evaluate) void *km_gpu_evaluate(km_run *run, km_value *value)
{
    km_current_budget = km_session_of(run)->model->budget;
    void *data = km_allocate(km_bytes(value));
    km_defer(km_free, data);
    km_evaluate(value, data);
    km_keep();
    return data;
}

/* Whether a texture can be the run's input. A frame that fails must find all as it was. */
KM_EXPORT(km_gpu_takes_frame) bool km_gpu_takes_frame(km_run *run)
{
    const km_program *p = km_first_plan(km_session_of(run))->program;
    const km_gpu_plan *plan = km_gpu_plan_of(p);
    KM_EACH (km_step, step, p->steps) {
        if (km_gpu_segment_of(step)) break;
        if (step->flags & KM_HAS_EFFECT) return false;
    }
    return plan && km_gpu_only_uploads_input(plan);
}

/* The dispatch that fills that input. */
KM_EXPORT(km_gpu_describe_frame) char *km_gpu_describe_frame(km_run *run, const km_gpu_frame *frame)
{
    km_session *session = km_session_of(run);
    km_text reply = km_reply_begin(session->model);
    reply_dispatch(&reply,
                   km_gpu_read_frame(km_gpu_plan_of(km_first_plan(session)->program), frame));
    return km_reply_end(&reply);
}

const km_feature km_gpu_api = {0};
