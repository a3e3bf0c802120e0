#include "passes/planner.h"

#include "base/error.h"

#include <string.h>

enum { ALIGNMENT = 64 };

typedef struct {
    uint64_t start, end;
} gap;

/* The free ranges in order. The last is open-ended. */
typedef struct {
    gap *gaps;
    int count;
} free_space;

static uint64_t padded_size(const km_buffer *buffer)
{
    return (buffer->bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void remove_gap(free_space *space, int at)
{
    memmove(space->gaps + at, space->gaps + at + 1, (--space->count - at) * sizeof(gap));
}

/* The tightest gap keeps the large ones for large buffers. */
static uint64_t take(free_space *space, uint64_t bytes)
{
    gap *best = &space->gaps[space->count - 1];
    for (gap *next = space->gaps; next < space->gaps + space->count; next++) {
        uint64_t room = next->end - next->start;
        if (room >= bytes && room < best->end - best->start) best = next;
    }
    uint64_t offset = best->start;
    best->start += bytes;
    if (best->start == best->end) remove_gap(space, (int)(best - space->gaps));
    return offset;
}

static void give_back(free_space *space, uint64_t start, uint64_t end)
{
    gap *gaps = space->gaps;
    int at = space->count - 1;
    while (at > 0 && gaps[at - 1].start >= end) at--;
    memmove(gaps + at + 1, gaps + at, (space->count++ - at) * sizeof(gap));
    gaps[at] = (gap){start, end};
    for (int left = at; left >= 0 && left >= at - 1; left--) {
        if (gaps[left].end != gaps[left + 1].start) continue;
        gaps[left].end = gaps[left + 1].end;
        remove_gap(space, left + 1);
    }
}

static int ends_sooner(const void *first, const void *second)
{
    return ((const km_buffer *)first)->last_use < ((const km_buffer *)second)->last_use;
}

uint64_t km_plan_buffers(const km_list *buffers)
{
    km_arena *scratch = km_arena_deferred();
    km_list ending = *buffers;
    ending.items = km_arena_copy(scratch, buffers->items, buffers->count * sizeof(void *));
    km_list_sort(&ending, ends_sooner);
    free_space space = {KM_ARRAY(scratch, gap, buffers->count + 2), 1};
    space.gaps[0].end = UINT64_MAX;

    uint64_t total = 0;
    int ended = 0;
    KM_EACH (km_buffer, buffer, *buffers) {
        for (km_buffer *done; (done = ending.items[ended])->last_use < buffer->first_use; ended++)
            if (done->bytes) give_back(&space, done->offset, done->offset + padded_size(done));
        buffer->offset = take(&space, padded_size(buffer));
        if (buffer->offset + buffer->bytes > total) total = buffer->offset + buffer->bytes;
    }
    km_undo();
    return total;
}

bool km_buffers_overlap(const km_list *buffers)
{
    KM_EACH (km_buffer, a, *buffers)
        KM_EACH (km_buffer, b, *buffers)
            if (a != b && a->bytes && b->bytes && a->first_use <= b->last_use &&
                b->first_use <= a->last_use && a->offset < b->offset + b->bytes &&
                b->offset < a->offset + a->bytes)
                return true;
    return false;
}
