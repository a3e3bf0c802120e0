/* Moving elements: strided copies, joining, padding, and positions that only running can tell. */
#include "gpu/dispatch.h"
#include "gpu/memory.h"
#include "ir/build.h"

KM_GPU_KNOWS(km_selection, 3 * KM_MAX_RANK);
KM_GPU_KNOWS(km_padding, KM_MAX_RANK);
KM_GPU_KNOWS(km_gathering, 3);

static void plan_strided(km_gpu_plan *plan, const km_step *step)
{
    km_gpu_copy(plan, step->inputs[0], km_gpu_map_of(step), step->outputs[0]);
}

/* The elements from `axis` on. */
static int width_from(const km_value *x, int axis)
{
    return km_shape_product(&x->shape, axis, km_rank(x));
}

/* Each dispatch takes as many parts as it can bind. */
static void plan_concatenate(km_gpu_plan *plan, const km_step *step)
{
    int axis = *(const int *)step->attributes, run = 4;
    km_value *const *parts = step->inputs, *out = step->outputs[0];
    for (int i = 0; i < step->input_count; i++)
        if (width_from(parts[i], axis) % 4) run = 1;
    for (int first = 0, end = 0, start = 0; first < step->input_count; first = end) {
        km_gpu_dispatch *d = km_gpu_new_dispatch(plan, "join");
        km_gpu_write(d, "out", out, run);
        for (int pages = km_gpu_page_count(out); end < step->input_count; end++) {
            pages += km_gpu_page_count(parts[end]);
            if (pages > KM_GPU_BINDINGS) break;
            km_gpu_read(d, km_format(d->arena, "part%d_", end - first), parts[end], run);
        }

        int span = 0;
        const char *type = km_gpu_type(out->dtype);
        km_gpu_print(d, "fn joined(row: i32, column: i32) -> vec4<%s> {\n", type);
        for (int i = first; i < end; i++) {
            int width = width_from(parts[i], axis);
            km_gpu_print(d, "  if column < %d { return part%d_4(row * %d + column - %d, RUN); }\n",
                         span + width, i - first, width, span);
            span += width;
        }
        km_gpu_print(d, "  return vec4<%s>();\n}\n", type);
        km_gpu_constant(d, "RUN", run);
        km_gpu_constant(d, "SPAN", span);
        km_gpu_size(d, "start", start);
        km_gpu_size(d, "width", width_from(out, axis));
        km_gpu_launch_each(d, km_shape_product(&out->shape, 0, axis) * span / run);
        start += span;
    }
}

/* For a part that lies within a whole. A scalar gets one axis, since an array cannot be empty. */
static km_gpu_dispatch *begin_placing(km_gpu_plan *plan, const char *files, const km_value *whole,
                                      const km_value *part)
{
    km_gpu_dispatch *d = km_gpu_new_dispatch(plan, files);
    int rank = km_max(km_rank(whole), 1);
    km_gpu_constant(d, "RANK", rank);
    km_gpu_constants(d, "WHOLE", km_rank(whole) ? whole->shape.dims : &rank, rank);
    km_gpu_constants(d, "PART", km_rank(whole) ? part->shape.dims : &rank, rank);
    return d;
}

static void read_starts(km_gpu_dispatch *d, km_value *const *starts, int count)
{
    for (int axis = 0; axis < count; axis++)
        km_gpu_read_indices(d, km_format(d->arena, "start%d", axis), starts[axis]);
    km_gpu_print(d, "fn starts() -> array<i32, RANK> { return array<i32, RANK>(");
    for (int axis = 0; axis < count; axis++) km_gpu_print(d, "start%d(0), ", axis);
    km_gpu_print(d, "); }\n");
}

static void launch_elements(km_gpu_dispatch *d, km_value *out)
{
    km_gpu_write(d, "out", out, 0);
    km_gpu_launch_each(d, km_count(out));
}

static void plan_pad(km_gpu_plan *plan, const km_step *step)
{
    km_value *x = step->inputs[0], *out = step->outputs[0];
    km_gpu_dispatch *d = begin_placing(plan, "update", out, x);
    km_gpu_constants(d, "BEFORE", ((km_padding *)step->attributes)->before, km_max(km_rank(x), 1));
    km_gpu_print(d, "fn starts() -> array<i32, RANK> { return BEFORE; }\n");
    km_gpu_read(d, "part", x, 0);
    km_gpu_read_mapped(d, "whole", step->inputs[1], 0, (km_gpu_map){0});
    launch_elements(d, out);
}

static void plan_update_slice(km_gpu_plan *plan, const km_step *step)
{
    km_gpu_dispatch *d = begin_placing(plan, "update", step->inputs[0], step->inputs[1]);
    km_gpu_read(d, "whole", step->inputs[0], 0);
    km_gpu_read(d, "part", step->inputs[1], 0);
    read_starts(d, step->inputs + 2, step->input_count - 2);
    launch_elements(d, step->outputs[0]);
}

static void plan_dynamic_slice(km_gpu_plan *plan, const km_step *step)
{
    km_gpu_dispatch *d = begin_placing(plan, "slice", step->inputs[0], step->outputs[0]);
    km_gpu_allow_failing(d);
    km_gpu_read(d, "whole", step->inputs[0], 0);
    read_starts(d, step->inputs + 1, step->input_count - 1);
    launch_elements(d, step->outputs[0]);
}

static void plan_gather(km_gpu_plan *plan, const km_step *step)
{
    const km_gathering *how = step->attributes;
    km_value *x = step->inputs[0], *indices = step->inputs[1], *out = step->outputs[0];
    int width = width_from(x, how->axis + 1);
    km_gpu_dispatch *d = km_gpu_new_dispatch(plan, "gather");
    km_gpu_allow_failing(d);
    km_gpu_read(d, "x", x, width);
    km_gpu_read_indices(d, "indices", indices);
    km_gpu_write(d, "out", out, width);
    km_gpu_constant(d, "WIDTH", width);
    km_gpu_flag(d, "WRAPS", how->wraps);
    km_gpu_size(d, "length", km_dim(x, how->axis));
    km_gpu_size(d, "rows", km_shape_product(&x->shape, how->batch_axes, how->axis));
    km_gpu_size(d, "taken", km_count(indices) / km_shape_product(&x->shape, 0, how->batch_axes));
    km_gpu_launch_each(d, km_count(out) / width * km_divide_up(width, 4));
}

/* A thread goes through all the rows in order, which pays only while they are few. */
static bool has_few_rows(const km_step *step)
{
    enum { MOST_ROWS = 1024 };
    return km_count(step->inputs[1]) <= MOST_ROWS;
}

static void plan_scatter(km_gpu_plan *plan, const km_step *step)
{
    static const char *const COMBINED[] = {
        [KM_REPLACES] = "given",
        [KM_ADDS] = "old + given",
        [KM_ADDS_UNLESS_NEGATIVE] = "old + given",
        [KM_MULTIPLIES] = "old * given",
        [KM_KEEPS_LARGEST] = "select(old, given, given > old)",
        [KM_KEEPS_SMALLEST] = "select(old, given, given < old)",
    };
    km_scatter_mode mode = *(const km_scatter_mode *)step->attributes;
    km_value *x = step->inputs[0], *out = step->outputs[0];
    km_gpu_copy(plan, x, km_gpu_broadcasting(&x->shape, &x->shape), out);

    km_gpu_dispatch *d = km_gpu_new_dispatch(plan, "scatter");
    km_gpu_allow_failing(d);
    km_gpu_element(d, out->dtype);
    km_gpu_print(d, "fn combine(old: T, given: T) -> T { return %s; }\n", COMBINED[mode]);
    km_gpu_flag(d, "SKIPS_NEGATIVE", mode >= KM_ADDS_UNLESS_NEGATIVE);
    km_gpu_read_indices(d, "positions", step->inputs[1]);
    km_gpu_read(d, "rows", step->inputs[2], 0);
    km_gpu_write(d, "out", out, 0);
    km_gpu_size(d, "rows", km_count(step->inputs[1]));
    km_gpu_size(d, "length", km_dim(out, 0));
    km_gpu_launch_each(d, km_dim(out, 1));
}

static const km_gpu_primitive PRIMITIVES[] = {
    {KM_BROADCAST, plan_strided, .reads_once = true},
    {KM_TRANSPOSE, plan_strided, .reads_once = true},
    {KM_SLICE, plan_strided, .reads_once = true},
    {KM_WINDOWS, plan_strided, .reads_once = true},
    {KM_CONCATENATE, plan_concatenate, .works_in_turns = true, .reads_once = true},
    {KM_PAD, plan_pad, .reads_once = true},
    {KM_UPDATE_SLICE, plan_update_slice, .first_index = 2, .reads_once = true},
    {KM_DYNAMIC_SLICE, plan_dynamic_slice, .extra_bindings = 1, .first_index = 1,
     .reads_once = true},
    {KM_GATHER, plan_gather, .extra_bindings = 1, .first_index = 1, .reads_once = true},
    {KM_SCATTER, plan_scatter, has_few_rows, .extra_bindings = 1, .first_index = 1},
    {0},
};
const km_feature km_gpu_copies = {km_gpu_role, PRIMITIVES};
