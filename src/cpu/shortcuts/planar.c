/*
 * Convolution with too few filters or channels to fill a vector. A task takes a band of
 * output rows and a piece of their width, and keeps the input rows under its window as planes. With
 * a stride, each channel has a plane for each phase, so that every tap reads a plain run.
 */
#include "cpu/epilogue.h"
#include "cpu/kernels/planes.h"
#include "cpu/kernels/strided.h"
#include "cpu/window.h"

enum { PIECE_FLOATS = 2048, SHORTEST_PIECE = 64, FEWEST_PIXELS = 1024, TASKS_PER_THREAD = 4 };

typedef struct {
    km_sliding sliding;
    km_epilogue epilogue;
    int filters, groups, tap_count; /* the taps of one filter, over its channels */
    int piece, pieces, bands;
    int phases, pitch; /* of the input's planes */
    int span, slots;   /* of the rows that are kept; one more slot holds a row of padding */
    int slot_floats;
    int *line_offsets; /* of the taps of one line, in a slot */
} planar;

static int64_t reach_of(const km_window_axis *axis)
{
    return ((int64_t)axis->size - 1) * km_max(axis->dilation, 1);
}

/* Narrower rows would leave most of each vector empty. */
static bool suits_width(const km_window_axis *width)
{
    return width->stride > 0 && width->in / width->stride >= 8 && reach_of(width) <= width->in;
}

/* A product is a convolution of one tap along one row. */
static km_sliding sliding_of(const km_step *step)
{
    if (step->primitive != KM_MATMUL) return *(const km_sliding *)step->attributes;
    const km_matrices *sizes = step->attributes;
    km_window_axis single = {.in = 1, .out = 1, .size = 1, .stride = 1, .dilation = 1};
    km_sliding s = {.axes = {single, single, single}, .batch = 1, .groups = 1};
    s.channels = sizes->depth;
    s.width.in = s.width.out = sizes->rows;
    return s;
}

static bool is_worth_planes(const km_step *step)
{
    km_sliding s = sliding_of(step);
    return s.channels > 0 && suits_width(&s.width) && s.width.out >= 8 &&
           km_output_rows(&s) * s.width.out >= FEWEST_PIXELS;
}

static bool has_few_filters(const km_step *step)
{
    int groups = ((const km_sliding *)step->attributes)->groups, filters = step->columns / groups;
    if (groups > 1) return filters % KM_GROUP_FILTERS;
    return filters <= 6 && is_worth_planes(step);
}

static bool has_few_channels(const km_step *step)
{
    const km_sliding *s = step->attributes;
    return (s->channels < 4 || s->channels == 5) && is_worth_planes(step);
}

static bool is_thin_product(const km_step *step)
{
    const km_matrices *sizes = step->attributes;
    return sizes->batches == 1 && step->columns <= 4 && sizes->depth < 16 && is_worth_planes(step);
}

static bool suits(const km_step *step)
{
    if (step->primitive == KM_MATMUL) return is_thin_product(step);
    return step->primitive == KM_CONVOLUTION ? has_few_filters(step) : has_few_channels(step);
}

static void lay_out_planes(planar *c)
{
    const km_sliding *s = &c->sliding;
    int extra = km_size(reach_of(&s->width) / s->width.stride);
    c->phases = km_min(s->width.stride, km_size(reach_of(&s->width) + 1));
    int wanted = PIECE_FLOATS / km_max(km_size_times(s->channels, c->phases), c->filters);
    c->pieces = km_divide_up(s->width.out, km_max(km_max(wanted, SHORTEST_PIECE), extra));
    c->piece = km_round_up(km_divide_up(s->width.out, c->pieces), KM_PLANE_UNIT);
    c->pieces = km_divide_up(s->width.out, c->piece);
    c->pitch = km_size_add(c->piece, extra);
    c->span = km_max(km_min(km_size(reach_of(&s->height) + 1), s->height.in), 1);
    c->slots = km_size_times(s->depth.size, c->span);
    c->slot_floats = km_size_times(km_size_times(s->channels, c->phases), c->pitch);
}

static void prepare(km_program *p, km_job *job)
{
    planar *c = job->prepared = KM_NEW(p->arena, planar);
    const km_sliding *s = &c->sliding;
    c->sliding = sliding_of(job->step);
    c->filters = job->step->columns;
    c->groups = job->step->primitive == KM_DEPTHWISE ? s->channels : s->groups;
    int channels = s->channels / c->groups;
    c->tap_count = km_size_times(km_taps(s), channels);
    c->epilogue = km_prepare_epilogue(p, job, false);
    job->flops = 2.0 * km_count(job->outputs[0]) * c->tap_count;
    lay_out_planes(c);
    int tasks = km_thread_count() > 1 ? km_thread_count() * TASKS_PER_THREAD : 1;
    c->bands = km_min(km_divide_up(tasks, c->pieces), km_output_rows(s));
    km_reserve_scratch(job, (c->slots + 1ULL) * (c->slot_floats + 1ULL) + c->tap_count +
                                2ULL * c->filters * c->piece);

    int *offset = c->line_offsets = KM_ARRAY(p->arena, int, (uint64_t)s->width.size *channels);
    for (int tap = 0; tap < s->width.size; tap++) {
        int x = tap * s->width.dilation, phase = x % s->width.stride;
        for (int channel = 0; channel < channels; channel++)
            *offset++ = (phase * s->channels + channel) * c->pitch + x / s->width.stride;
    }
}

/* A task's piece of the width, and its thread's scratch. */
typedef struct {
    const planar *plan;
    const float *input;
    int left; /* the input column of its first tap */
    float *slots, *staging;
    int *held, *offsets; /* the input row in each slot, and where each tap starts */
    km_planes sums;
} band;

enum { NO_ROW = -2 };

/* How many of `count` columns from `x`, a stride apart, come before column `end`. */
static int columns_before(const km_window_axis *width, int64_t x, int end, int count)
{
    int64_t before = x < end ? (end - x + width->stride - 1) / width->stride : 0;
    return before < count ? (int)before : count;
}

static void pad_planes(const planar *c, float *planes, int from, int to)
{
    for (int channel = 0; from < to && channel < c->sliding.channels; channel++, planes += c->pitch)
        for (int x = from; x < to; x++) planes[x] = 0;
}

static void load_row(const band *b, int row, float *planes)
{
    const planar *c = b->plan;
    const km_window_axis *width = &c->sliding.width;
    ptrdiff_t channels = c->sliding.channels;
    for (int phase = 0; phase < c->phases; phase++, planes += channels * c->pitch) {
        int64_t x = (int64_t)b->left + phase;
        int from = row < 0 ? 0 : columns_before(width, x, 0, c->pitch);
        int to = row < 0 ? 0 : columns_before(width, x, width->in, c->pitch);
        pad_planes(c, planes, 0, from);
        pad_planes(c, planes, to, c->pitch);
        if (from == to) continue;
        size_t pixel = (size_t)row * width->in + (size_t)(x + (int64_t)from * width->stride);
        km_transpose_floats(b->input + pixel * channels, width->stride * channels, planes + from,
                            c->pitch, to - from, (int)channels);
    }
}

/* Points the taps at the rows under an output row. */
static void find_taps(const band *b, int output_row)
{
    const planar *c = b->plan;
    const km_sliding *s = &c->sliding;
    int lines = km_window_lines(s), line_taps = c->tap_count / lines;
    for (int line = 0, *offset = b->offsets; line < lines; line++) {
        int row = km_input_row(s, output_row, line);
        int slot =
            row < 0 ? c->slots : line / s->height.size * c->span + row % s->height.in % c->span;
        int start = slot * c->slot_floats;
        if (b->held[slot] != row) load_row(b, row, b->slots + start);
        b->held[slot] = row;
        for (int tap = 0; tap < line_taps; tap++) *offset++ = start + c->line_offsets[tap];
    }
}

static void slide_groups(const km_job *job, const band *b)
{
    const planar *c = b->plan;
    km_plane_taps taps = {b->slots, b->offsets, c->tap_count};
    km_planes sums = b->sums;
    sums.count = c->filters / c->groups;
    for (int filter = 0; filter < c->filters; filter += sums.count) {
        km_filter_planes(&taps, (float *)job->inputs[KM_KERNEL]->data + filter, c->filters, &sums);
        taps.from += c->sliding.channels / c->groups * c->pitch;
        sums.data += sums.count * sums.pitch;
    }
}

static void run_band(void *context, int task, int thread)
{
    const km_job *job = context;
    const planar *c = job->prepared;
    const km_sliding *s = &c->sliding;
    int first = task % c->pieces * c->piece, part = task / c->pieces;
    band b = {
        .plan = c,
        .input = job->inputs[KM_SOURCE]->data,
        .left = first * s->width.stride - s->width.before,
        .sums = {km_thread_scratch(job, thread), c->filters, km_min(c->piece, s->width.out - first),
                 c->piece},
    };
    b.staging = b.sums.data + c->filters * c->piece;
    b.slots = b.staging + c->filters * c->piece;
    b.held = (int *)(b.slots + (c->slots + 1) * c->slot_floats);
    b.offsets = b.held + c->slots + 1;
    for (int slot = 0; slot <= c->slots; slot++) b.held[slot] = NO_ROW;

    int end = km_part_start(km_output_rows(s), c->bands, part + 1);
    for (int row = km_part_start(km_output_rows(s), c->bands, part); row < end; row++) {
        find_taps(&b, row);
        slide_groups(job, &b);
        size_t offset = ((size_t)row * s->width.out + first) * c->filters;
        km_epilogue epilogue = km_epilogue_at(&c->epilogue, 0, offset);
        km_finish_planes(&epilogue, &b.sums, b.staging, (float *)job->outputs[0]->data + offset);
    }
}

static void run(km_job *job)
{
    planar *c = job->prepared;
    km_bind_residual(&c->epilogue, job);
    km_parallel(run_band, job, c->bands * c->pieces, km_threads_for(4 * job->flops));
}

static bool take(km_program *p, km_job *job)
{
    if (!suits(job->step)) return false;
    prepare(p, job);
    job->run = run;
    return true;
}

static const km_cpu_shortcut SHORTCUTS[] = {
    {KM_CONVOLUTION, take},
    {KM_DEPTHWISE, take},
    {KM_MATMUL, take},
    {0},
};
const km_feature km_cpu_planar_windows = {km_cpu_shortcuts_role, SHORTCUTS};
const km_feature km_cpu_narrow_groups = {km_narrow_groups_role,
                                         &(const km_narrow_groups){suits_width}};
