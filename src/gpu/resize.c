/* Resizing, of tensors and of a camera's frames. The CPU works out the spans. */
#include "cpu/resize.h"
#include "cpu/spans.h"
#include "gpu/dispatch.h"
#include "gpu/memory.h"
#include "ir/build.h"

#include <string.h>

/* A table with a line for each span: its first position and its count, and then its weights. */
static void read_spans(km_gpu_dispatch *d, const char *name, const km_span *spans, int count)
{
    int pitch = 0;
    for (int i = 0; i < count; i++) pitch = km_max(pitch, 2 + spans[i].count);
    km_value *table =
        km_blank_constant(km_program_new(d->arena, false), KM_INT32, KM_SHAPE(count, pitch));
    if (km_gpu_page_count(table) > 1)
        km_fail(KM_LIMIT, "an image is too large to resize on a GPU.");
    int32_t *line = table->data;
    for (int i = 0; i < count; i++, line += pitch) {
        line[0] = spans[i].first;
        line[1] = spans[i].count;
        memcpy(line + 2, spans[i].weights, spans[i].count * sizeof(float));
    }
    km_gpu_read(d, km_format(d->arena, "%s_spans", name), table, 0);
    km_gpu_size(d, km_format(d->arena, "%s_pitch", name), pitch);
    km_gpu_size(d, km_format(d->arena, "%ss", name), count);
}

static void plan_resize(km_gpu_plan *plan, const km_step *step)
{
    km_value *x = step->inputs[0], *out = step->outputs[0];
    int channels = km_dim(x, 3);
    km_gpu_dispatch *d = km_gpu_new_dispatch(plan, "spans resize");
    km_job job;
    km_prepare_job(&job, step, NULL, d->arena);
    const km_image_spans *spans = job.prepared;
    read_spans(d, "row", spans->rows, km_dim(out, 1));
    read_spans(d, "column", spans->columns, km_dim(out, 2));
    km_gpu_read(d, "x", x, channels);
    km_gpu_write(d, "out", out, channels);
    km_gpu_constant(d, "CHANNELS", channels);
    km_gpu_size(d, "height", km_dim(x, 1));
    km_gpu_size(d, "width", km_dim(x, 2));
    km_gpu_launch_each(d, km_count(out) / channels * km_divide_up(channels, 4));
}

bool km_gpu_only_uploads_input(const km_gpu_plan *plan)
{
    const km_value *input = plan->program->inputs.items[0];
    const km_gpu_segment *first = plan->segments.items[0];
    KM_EACH (km_gpu_page, page, first->uploads)
        if (page->value == input) return input->readers == 1 && km_gpu_page_count(input) == 1;
    return false;
}

km_gpu_dispatch *km_gpu_read_frame(km_gpu_plan *plan, const km_gpu_frame *frame)
{
    km_value *input = plan->program->inputs.items[0];
    km_arena *arena = km_arena_new();
    km_arena_free(plan->frame_arena);
    plan->frame_arena = arena;

    bool is_first = frame->is_channels_first;
    int height = km_dim(input, 1 + is_first), width = km_dim(input, 2 + is_first);
    km_gpu_dispatch *d = km_gpu_new_dispatch(plan, "spans frame");
    km_span *rows = km_spans(arena, frame->framed_height, height, frame->method, frame->antialias);
    km_span *columns = km_spans(arena, frame->framed_width, width, frame->method, frame->antialias);
    km_value *colours = km_constant(km_program_new(arena, false), KM_FLOAT32,
                                    KM_SHAPE(KM_LENGTH(frame->colours)), frame->colours);
    read_spans(d, "row", rows, height);
    read_spans(d, "column", columns, width);
    km_gpu_read(d, "colours", colours, 4);
    km_gpu_write(d, "out", input, 0);
    km_gpu_constant(d, "CHANNELS", km_dim(input, is_first ? 1 : 3));
    km_gpu_flag(d, "IS_CHANNELS_FIRST", is_first);
    km_gpu_size(d, "top", (frame->height - frame->framed_height) / 2);
    km_gpu_size(d, "left", (frame->width - frame->framed_width) / 2);
    km_gpu_close_each(d, height * width);
    return d;
}

static const km_gpu_primitive PRIMITIVES[] = {
    {KM_RESIZE, plan_resize, .extra_bindings = 2},
    {KM_RESAMPLE, plan_resize, .extra_bindings = 2},
    {0},
};
const km_feature km_gpu_resize = {km_gpu_role, PRIMITIVES};
