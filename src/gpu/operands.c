/*
 * The functions through which a kernel reads and writes tensors. They hide broadcasting, strided
 * steps that were never run, pages, and whether four elements can be moved at once.
 */
#include "gpu/dispatch.h"
#include "gpu/memory.h"
#include "ir/build.h"

static km_gpu_map row_major(const km_shape *shape)
{
    km_gpu_map map = {*shape};
    for (int axis = 0; axis < shape->rank; axis++)
        map.strides[axis] = km_shape_product(shape, axis + 1, shape->rank);
    return map;
}

km_gpu_map km_gpu_broadcasting(const km_shape *from, const km_shape *to)
{
    km_gpu_map source = row_major(from), map = {*to};
    for (int axis = 0; axis < from->rank; axis++)
        if (from->dims[axis] > 1) map.strides[axis + to->rank - from->rank] = source.strides[axis];
    return map;
}

bool km_gpu_is_strided(const km_step *step)
{
    return step->primitive == KM_BROADCAST || step->primitive == KM_TRANSPOSE ||
           step->primitive == KM_SLICE || step->primitive == KM_WINDOWS;
}

km_gpu_map km_gpu_map_of(const km_step *step)
{
    const km_shape *from = &step->inputs[0]->shape, *to = &step->outputs[0]->shape;
    if (step->primitive == KM_BROADCAST) return km_gpu_broadcasting(from, to);
    const km_selection *selection = step->attributes;
    km_gpu_map source = row_major(from), map = {*to};
    for (int axis = 0; axis < from->rank; axis++)
        map.offset += selection->begins[axis] * source.strides[axis];
    for (int axis = 0; axis < to->rank; axis++)
        if (to->dims[axis] > 1)
            map.strides[axis] = selection->steps[axis] * source.strides[selection->axes[axis]];
    return map;
}

/* Drops the axes of size 1, and joins those that run on from one another. */
static km_gpu_map simplified(const km_gpu_map *map)
{
    km_gpu_map simple = {.offset = map->offset};
    for (int axis = 0, last = -1; axis < map->shape.rank; axis++) {
        int size = map->shape.dims[axis];
        if (size == 1) continue;
        if (last >= 0 && simple.strides[last] == (int64_t)size * map->strides[axis])
            simple.shape.dims[last] *= size;
        else
            simple.shape.dims[last = simple.shape.rank++] = size;
        simple.strides[last] = map->strides[axis];
    }
    return simple;
}

/* Whether four neighbours that start at a multiple of four stay so. */
static bool keeps_fours(const km_gpu_map *map)
{
    int last = map->shape.rank - 1;
    if (last < 0 || map->strides[last] != 1 || map->offset % 4) return false;
    for (int axis = 0; axis < last; axis++)
        if (map->strides[axis] % 4 || map->shape.dims[last] % 4) return false;
    return true;
}

/* Adds the statement that applies the map to `i`. Returns keeps_fours(). */
static bool print_map(km_gpu_dispatch *d, km_text *text, const km_gpu_map *given)
{
    km_gpu_map map = simplified(given);
    const char *offset = km_format(d->arena, "offset%d", d->size_count);
    if (map.offset) km_gpu_size(d, offset, map.offset);
    km_text_format(text, map.offset ? "i = size.%s" : "i = 0", offset);
    for (int axis = 0; axis < map.shape.rank; axis++) {
        if (!map.strides[axis]) continue;
        km_text_format(text, " + i / %d", km_shape_product(&map.shape, axis + 1, map.shape.rank));
        if (axis) km_text_format(text, " %% %d", map.shape.dims[axis]);
        km_text_format(text, " * %d", map.strides[axis]);
    }
    km_text_format(text, "; ");
    return keeps_fours(&map);
}

typedef struct {
    int first, count; /* their numbers follow one another */
    bool is_wide;
} bound_pages;

static bound_pages bind_pages(km_gpu_dispatch *d, km_value *value, bool is_written, bool is_wide)
{
    km_gpu_page *pages = km_gpu_pages(d, value, is_written);
    bound_pages bound = {.count = km_gpu_page_count(km_viewed(value))};
    for (int i = 0; i < bound.count; i++)
        bound.first = km_gpu_bind(d, &pages[i], km_gpu_type(value->dtype), is_wide) - i;
    bound.is_wide = d->bindings[bound.first - 1].is_wide;
    return bound;
}

/* Ends a function with `statement` on the page that holds word `i`. It takes a binding's number. */
static void print_paged(km_gpu_dispatch *d, bound_pages bound, const char *statement)
{
    for (int i = 0; i < bound.count - 1; i++) {
        km_gpu_print(d, "if i < %d { ", km_gpu_page_words);
        km_gpu_print(d, statement, bound.first + i);
        km_gpu_print(d, " } i -= %d; ", km_gpu_page_words);
    }
    km_gpu_print(d, statement, bound.first + bound.count - 1);
    km_gpu_print(d, " }\n");
}

static void print_fours_one_by_one(km_gpu_dispatch *d, const char *name, const char *type)
{
    km_gpu_print(d, "fn %s4(at: i32, n: i32) -> vec4<%s> { var v = vec4(%s(at), 0, 0, 0); ", name,
                 type, name);
    for (int i = 1; i < 4; i++)
        km_gpu_print(d, "if n > %d { v[%d] = %s(at + %d); } ", i, i, name, i);
    km_gpu_print(d, "return v; }\n");
}

bool km_gpu_is_scalar(const km_value *value)
{
    return value->is_constant && km_count(value) == 1 && value->dtype != KM_INT64;
}

static int word_of(const km_value *scalar)
{
    return (int)km_load_integer(scalar->dtype == KM_FLOAT32 ? KM_INT32 : scalar->dtype,
                                scalar->data, 0);
}

static void read_through(km_gpu_dispatch *d, const char *name, km_value *value, int run,
                         const km_gpu_map *map)
{
    km_gpu_flag(d, km_format(d->arena, "has_%s", name), value);
    if (!value) {
        km_gpu_print(d, "fn %s(at: i32) -> f32 { return 0; }\n", name);
        if (run) print_fours_one_by_one(d, name, "f32");
        return;
    }
    const char *type = km_gpu_type(value->dtype);
    if (km_gpu_is_scalar(value)) {
        km_gpu_size(d, km_format(d->arena, "%s_bits", name), word_of(value));
        km_gpu_print(d, "fn %s(at: i32) -> %s { return bitcast<%s>(size.%s_bits); }\n", name, type,
                     type, name);
        if (run) print_fours_one_by_one(d, name, type);
        return;
    }
    km_text start = {.arena = d->arena};
    km_text_format(&start, "var i = at; ");
    bool has_fours = run && run % 4 == 0;
    if (map) has_fours &= print_map(d, &start, map);
    while (!value->is_static && km_gpu_tensor_of(d->plan, value)->moves) {
        const km_step *step = km_viewed(value)->producer;
        km_gpu_map moved = km_gpu_map_of(step);
        has_fours &= print_map(d, &start, &moved);
        value = step->inputs[0];
    }

    if (km_gpu_read_encoded(d, name, value, start.data)) {
        if (run) print_fours_one_by_one(d, name, type);
        return;
    }
    bound_pages bound = bind_pages(d, value, false, has_fours);
    km_gpu_print(d, "fn %s(at: i32) -> %s { %s", name, type, start.data);
    print_paged(d, bound, bound.is_wide ? "return b%d[i >> 2][i & 3];" : "return b%d[i];");
    if (has_fours && bound.is_wide) {
        km_gpu_print(d, "fn %s4(at: i32, n: i32) -> vec4<%s> { %s", name, type, start.data);
        print_paged(d, bound, "return b%d[i >> 2];");
    } else if (run) {
        print_fours_one_by_one(d, name, type);
    }
}

void km_gpu_read(km_gpu_dispatch *d, const char *name, km_value *value, int run)
{
    read_through(d, name, value, run, NULL);
}

void km_gpu_read_mapped(km_gpu_dispatch *d, const char *name, km_value *value, int run,
                        km_gpu_map map)
{
    read_through(d, name, value, run, &map);
}

void km_gpu_read_indices(km_gpu_dispatch *d, const char *name, km_value *value)
{
    const char *words = km_format(d->arena, "%s_words", name);
    km_gpu_read(d, words, value, 0);
    km_gpu_print(d, "fn %s(at: i32) -> i32 { return ", name);
    if (value->dtype == KM_INT64)
        km_gpu_print(d, "index_of_int64(%s(2 * at), %s(2 * at + 1)); }\n", words, words);
    else
        km_gpu_print(d, "%s(%s(at)); }\n", value->dtype == KM_FLOAT32 ? "index_of_float" : "",
                     words);
}

void km_gpu_write(km_gpu_dispatch *d, const char *name, km_value *value, int run)
{
    const char *type = km_gpu_type(value->dtype);
    bound_pages bound = bind_pages(d, value, true, run && run % 4 == 0);
    if (bound.is_wide) {
        km_gpu_print(d, "fn set_%s4(at: i32, n: i32, v: vec4<%s>) { var i = at; ", name, type);
        print_paged(d, bound, "b%d[i >> 2] = v; return;");
        return;
    }
    km_gpu_print(d, "fn set_%s(at: i32, v: %s) { var i = at; ", name, type);
    print_paged(d, bound, "b%d[i] = v; return;");
    if (!run) {
        km_gpu_print(d, "fn old_%s(at: i32) -> %s { var i = at; ", name, type);
        print_paged(d, bound, "return b%d[i];");
        return;
    }
    km_gpu_print(d, "fn set_%s4(at: i32, n: i32, v: vec4<%s>) { ", name, type);
    for (int i = 0; i < 4; i++)
        km_gpu_print(d, "if n > %d { set_%s(at + %d, v[%d]); } ", i, name, i, i);
    km_gpu_print(d, "}\n");
}
