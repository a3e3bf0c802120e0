/* Making one dispatch. */
#include "gpu/dispatch.h"

#include "gpu/memory.h"

#include <string.h>

enum { EACH_THREADS = 64, LANE_THREADS = 256 };

/* A shorter line is not worth the barriers, and a lane has at least so many of its items. */
enum { SHORTEST_SHARED = 32, FEWEST_EACH = 4 };

km_gpu_dispatch *km_gpu_new_dispatch(km_gpu_plan *plan, const char *files)
{
    km_arena *arena = plan->frame_arena ? plan->frame_arena : plan->program->arena;
    km_gpu_dispatch *d = KM_NEW(arena, km_gpu_dispatch);
    d->plan = plan;
    d->files = files;
    d->arena = d->header.arena = d->size_names.arena = arena;
    return d;
}

void km_gpu_include(km_gpu_dispatch *d, const char *file)
{
    d->files = km_format(d->arena, "%s %s", d->files, file);
}

void km_gpu_print(km_gpu_dispatch *d, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    km_text_format_list(&d->header, format, arguments);
    va_end(arguments);
}

void km_gpu_size(km_gpu_dispatch *d, const char *name, int value)
{
    if (d->size_count == KM_LENGTH(d->sizes))
        km_fail(KM_LIMIT, "a step has too many sizes to run on a GPU.");
    km_text_format(&d->size_names, "%s: i32, ", name);
    d->sizes[d->size_count++] = value;
}

void km_gpu_constant(km_gpu_dispatch *d, const char *name, int value)
{
    km_gpu_print(d, "const %s = %d;\n", name, value);
}

void km_gpu_flag(km_gpu_dispatch *d, const char *name, bool value)
{
    km_gpu_print(d, "const %s = %s;\n", name, value ? "true" : "false");
}

void km_gpu_constants(km_gpu_dispatch *d, const char *name, const int *values, int count)
{
    km_gpu_print(d, "const %s = array<i32, %d>(", name, count);
    for (int i = 0; i < count; i++) km_gpu_print(d, "%d,", values[i]);
    km_gpu_print(d, ");\n");
}

const char *km_gpu_float(km_gpu_dispatch *d, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return km_format(d->arena, "from_bits(%lu)", (int64_t)bits);
}

void km_gpu_element(km_gpu_dispatch *d, km_dtype dtype)
{
    km_gpu_print(d, "alias T = %s;\nfn wrap(x: T) -> T { return as_%T(x); }\n", km_gpu_type(dtype),
                 dtype);
}

int km_gpu_bind(km_gpu_dispatch *d, km_gpu_page *page, const char *type, bool is_wide)
{
    /* Two bindings that can be written must not overlap. */
    for (int i = 0; i < d->binding_count; i++)
        if (d->bindings[i].page == page) return i + 1;
    if (d->binding_count == KM_GPU_BINDINGS)
        km_fail(KM_LIMIT, "a step binds too many buffers to run on a GPU.");
    d->bindings[d->binding_count++] = (km_gpu_binding){page, is_wide};
    /* One buffer holds many tensors, and a dispatch must use all of a buffer in one way. */
    km_gpu_print(d, "@group(0) @binding(%d) var<storage, %s> b%d: array<%s>;\n", d->binding_count,
                 page->buffer ? "read_write" : "read", d->binding_count,
                 is_wide ? km_format(d->arena, "vec4<%s>", type) : type);
    return d->binding_count;
}

void km_gpu_allow_failing(km_gpu_dispatch *d)
{
    int binding = km_gpu_bind(d, km_gpu_fault_page(d->plan), "atomic<i32>", false);
    km_gpu_print(d, "fn fail() { atomicStore(&b%d[0], 1); }\n", binding);
}

static void close_dispatch(km_gpu_dispatch *d, int groups, int threads)
{
    d->groups = groups;
    km_gpu_size(d, "groups", groups);
    km_gpu_constant(d, "THREADS", threads);
    km_gpu_constant(d, "GRID", KM_GPU_GRID);
    km_gpu_print(d, "struct Sizes { %s}\n", d->size_names.data);
}

static void add_to_plan(km_gpu_dispatch *d)
{
    km_list_add(d->arena, &km_gpu_newest_segment(d->plan)->dispatches, d);
    d->plan->dispatch_count++;
}

void km_gpu_launch(km_gpu_dispatch *d, int groups, int threads)
{
    close_dispatch(d, groups, threads);
    add_to_plan(d);
}

void km_gpu_close_each(km_gpu_dispatch *d, int count)
{
    km_gpu_include(d, "each");
    km_gpu_size(d, "count", count);
    close_dispatch(d, km_divide_up(count, EACH_THREADS), EACH_THREADS);
}

void km_gpu_launch_each(km_gpu_dispatch *d, int count)
{
    km_gpu_close_each(d, count);
    add_to_plan(d);
}

void km_gpu_launch_lanes(km_gpu_dispatch *d, int lines, int length, bool is_contiguous)
{
    int lanes = 1, most = is_contiguous || lines < 8 ? LANE_THREADS : LANE_THREADS / 8;
    while (length >= SHORTEST_SHARED && lanes < most && lanes * FEWEST_EACH < length) lanes *= 2;
    int threads = km_max(km_min(8 * lanes, LANE_THREADS), EACH_THREADS);
    km_gpu_include(d, "lanes");
    km_gpu_constant(d, "LANES", lanes);
    km_gpu_constant(d, "SPACING", is_contiguous ? 1 : threads / lanes);
    km_gpu_size(d, "lines", lines);
    km_gpu_size(d, "length", length);
    km_gpu_launch(d, km_divide_up(lines, threads / lanes), threads);
}
