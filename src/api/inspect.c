/* What people debugging a model, and the tests, ask of the full module. */
#include "api/plans.h"
#include "formats/file.h"
#include "ir/print.h"
#include "passes/planner.h"

KM_EXPORT(km_model_print_plan) char *km_model_print_plan(km_model *model, const char *shapes)
{
    km_text reply = km_reply_begin(model);
    km_print_program(&reply, km_plan_for_shapes(model, reply.arena, shapes)->program);
    km_undo();
    return km_reply_end(&reply);
}

/* Whether two buffers that are in use at one time share any bytes. */
KM_EXPORT(km_model_overlaps) bool km_model_overlaps(km_model *model, const char *shapes)
{
    const km_plan *plan = km_plan_for_shapes(model, km_reply_begin(model).arena, shapes);
    bool overlaps = km_buffers_overlap(&plan->program->buffers);
    km_undo();
    km_undo();
    return overlaps;
}

#define VALUE(constant) .name = #constant, .value = (constant)
#define SIZE(type) .name = #type, .value = sizeof(type)
#define OFFSET(type, member) .name = #type "." #member, .value = offsetof(type, member)

/* The numbers that js/engine/layout.js repeats, for a test to compare. */
KM_EXPORT(km_describe_layout) char *km_describe_layout(void)
{
    static const struct {
        const char *name;
        int64_t value;
    } FACTS[] = {
        {SIZE(km_feed)},
        {OFFSET(km_feed, dtype)},
        {OFFSET(km_feed, shape)},
        {OFFSET(km_feed, is_flat)},
        {OFFSET(km_feed, sparse_capacity)},
        {SIZE(km_array)},
        {OFFSET(km_array, data)},
        {OFFSET(km_array, dtype)},
        {OFFSET(km_array, shape)},
        {SIZE(km_run)},
        {OFFSET(km_run, inputs)},
        {OFFSET(km_run, outputs)},
        {OFFSET(km_run, input_count)},
        {OFFSET(km_run, output_count)},
        {OFFSET(km_run, batch)},
        {OFFSET(km_run, first_row)},
        {OFFSET(km_shape, rank)},
        {OFFSET(km_shape, dims)},
        {OFFSET(km_string, length)},
        {OFFSET(km_string, bytes)},

        {VALUE(KM_MAX_RANK)},
        {VALUE(KM_OK)},
        {VALUE(KM_BAD_FILE)},
        {VALUE(KM_BAD_CONFIG)},
        {VALUE(KM_BAD_GRAPH)},
        {VALUE(KM_BAD_WEIGHTS)},
        {VALUE(KM_BAD_INPUT)},
        {VALUE(KM_BAD_ARGUMENT)},
        {VALUE(KM_UNSUPPORTED)},
        {VALUE(KM_LIMIT)},
        {VALUE(KM_OUT_OF_MEMORY)},
        {VALUE(KM_HOST_FAILED)},
        {VALUE(KM_NEEDS_FEATURE)},
        {VALUE(KM_FLOAT32)},
        {VALUE(KM_INT32)},
        {VALUE(KM_INT64)},
        {VALUE(KM_BOOL)},
        {VALUE(KM_UINT8)},
        {VALUE(KM_INT8)},
        {VALUE(KM_INT16)},
        {VALUE(KM_UINT16)},
        {VALUE(KM_UINT32)},
        {VALUE(KM_STRING)},
        {VALUE(KM_RUN_TRAINING)},
        {VALUE(KM_RUN_WITH_MASKS)},
        {VALUE(KM_RUN_FOR_MASKS)},
        {VALUE(KM_RUN_FOR_LOSSES)},
        {VALUE(KM_RUN_WHOLE)},
        {VALUE(KM_WEIGHTS_WITH_MODEL)},
        {VALUE(KM_WEIGHTS_SET_LATER)},
        {VALUE(KM_FILE_MISSING)},
        {VALUE(KM_FILE_PENDING)},
        {VALUE(KM_MAX_FILE_BYTES)},
        {VALUE(KM_NEAREST)},
        {VALUE(KM_BILINEAR)},
        {VALUE(KM_BICUBIC)},
        {VALUE(KM_AREA)},
        {VALUE(KM_LANCZOS3)},
        {VALUE(KM_LANCZOS5)},
        {VALUE(KM_GAUSSIAN)},
        {VALUE(KM_MITCHELL)},
    };
    km_current_budget = NULL;
    km_text reply = {.arena = km_arena_deferred()};
    km_text_format(&reply, "{");
    for (int i = 0; i < KM_LENGTH(FACTS); i++) {
        km_reply_separate(&reply);
        km_text_format(&reply, "\"%s\":%l", FACTS[i].name, FACTS[i].value);
    }
    km_text_format(&reply, "}");
    return km_reply_end(&reply);
}

const km_feature km_inspecting_api = {0};
