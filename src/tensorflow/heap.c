#include "tensorflow/heap.h"

#include "cpu/statics.h"

#include <string.h>

enum { LEAST_SWEPT_BYTES = 1 << 20 };

/* What it holds follows it. */
struct km_tf_block {
    _Alignas(16) km_tf_block *older;
    unsigned sweep; /* the last that found it alive */
    uint64_t bytes, serial;
};

/*
 * Versions of a list share their items while each write fills an empty place. A version sees the
 * writes up to its own.
 */
struct km_tf_items {
    int capacity, newest;
    struct {
        km_value *held;
        int version;
    } places[];
};

static void *take(km_tf_heap *heap, uint64_t bytes)
{
    static uint64_t serials;
    bytes += sizeof(km_tf_block);
    km_tf_block *block = km_allocate(bytes);
    *block = (km_tf_block){.older = heap->newest, .bytes = bytes, .serial = ++serials};
    heap->newest = block;
    heap->bytes += bytes;
    return block + 1;
}

static km_tf_block *block_of(const void *held) { return (km_tf_block *)held - 1; }

uint64_t km_tf_serial(const km_value *held) { return block_of(held)->serial; }

void km_tf_heap_clear(void *heap)
{
    km_tf_heap *self = heap;
    while (self->newest) {
        km_tf_block *block = self->newest;
        self->newest = block->older;
        km_free(block);
    }
}

static uint64_t string_bytes(const km_string *text)
{
    return (sizeof *text + text->length + 1 + 3) & ~(uint64_t)3;
}

km_value *km_tf_hold(km_tf_heap *heap, km_value *x)
{
    const size_t header = km_round_up(sizeof *x, 16), bytes = km_bytes(x);
    const km_string *const *strings = x->data;
    km_arena *scratch = km_arena_deferred();
    if (x->dtype == KM_STRING && !strings)
        km_evaluate(x, (void *)(strings = km_arena_take(scratch, bytes, 1)));
    int string_count = x->dtype == KM_STRING ? km_count(x) : 0;
    uint64_t total = header + bytes;
    for (int i = 0; i < string_count; i++) total += string_bytes(strings[i]);

    km_value *held = take(heap, total);
    char *data = (char *)held + header, *text = data + bytes;
    *held = (km_value){.dtype = x->dtype, .shape = x->shape, .data = data, .is_constant = true};
    for (int i = 0; i < string_count; i++) {
        ((void **)data)[i] = memcpy(text, strings[i], sizeof(km_string) + strings[i]->length + 1);
        text += string_bytes(strings[i]);
    }
    if (!string_count && x->data)
        memcpy(data, x->data, bytes);
    else if (!string_count && bytes)
        km_evaluate(x, data);
    km_undo();
    return held;
}

km_tf_list *km_tf_hold_list(km_tf_heap *heap, const km_tf_list *list)
{
    return memcpy(take(heap, sizeof *list), list, sizeof *list);
}

km_value *km_tf_item(const km_tf_list *list, int index)
{
    const km_tf_items *items = list->items;
    bool is_seen = index < items->capacity && items->places[index].version <= list->version;
    return is_seen ? items->places[index].held : NULL;
}

static km_tf_items *new_items(km_tf_heap *heap, int capacity)
{
    uint64_t bytes = sizeof(km_tf_items) + (uint64_t)capacity * sizeof((km_tf_items *)0)->places[0];
    km_tf_items *items = memset(take(heap, bytes), 0, (size_t)bytes);
    items->capacity = capacity;
    return items;
}

void km_tf_itemize(km_tf_heap *heap, km_tf_list *list)
{
    if (list->items) return;
    const km_value *stacked = list->stacked;
    list->items = new_items(heap, list->length);
    list->stacked = NULL;
    list->version = 0;
    if (!stacked) return;
    km_value row = {.dtype = stacked->dtype, .shape = stacked->shape, .data = stacked->data};
    km_shape_remove(&row.shape, 0);
    for (int i = 0; i < list->length; i++) {
        list->items->places[i].held = km_tf_hold(heap, &row);
        row.data = (char *)row.data + km_bytes(&row);
    }
}

/* Places past the end may hold what was dropped, which a write beyond them must not bring back. */
static bool can_write_in_place(const km_tf_list *list, int index)
{
    const km_tf_items *items = list->items;
    if (list->version != items->newest || index >= items->capacity) return false;
    for (int i = km_min(index, list->length); i <= index; i++)
        if (items->places[i].held) return false;
    return true;
}

void km_tf_set_item(km_tf_heap *heap, km_tf_list *list, int index, km_value *held)
{
    km_tf_itemize(heap, list);
    km_tf_items *items = list->items;
    if (!can_write_in_place(list, index)) {
        items = new_items(heap, index < list->length ? list->length : km_size(2 * (index + 1LL)));
        for (int i = 0; i < list->length; i++) items->places[i].held = km_tf_item(list, i);
    }
    items->places[index].held = held;
    items->places[index].version = list->version = ++items->newest;
    list->items = items;
    list->length = km_max(list->length, index + 1);
}

km_tf_sweeper km_tf_sweeper_new(const km_tf_heap *heap)
{
    return (km_tf_sweeper){heap->newest, heap->bytes + LEAST_SWEPT_BYTES};
}

static uint64_t mark(const km_tf_heap *heap, const void *held)
{
    if (!held) return 0;
    block_of(held)->sweep = heap->sweeps;
    return block_of(held)->bytes;
}

/* Returns the bytes that it keeps alive. */
static uint64_t mark_value(const km_tf_heap *heap, km_tf_value value)
{
    if (value.kind == KM_TF_TENSOR) return mark(heap, value.tensor);
    if (value.kind != KM_TF_LIST) return 0;
    const km_tf_list *list = value.list;
    uint64_t bytes = mark(heap, list) + mark(heap, list->stacked) + mark(heap, list->items);
    for (int i = 0; list->items && i < list->length; i++) bytes += mark(heap, km_tf_item(list, i));
    return bytes;
}

void km_tf_sweep(km_tf_heap *heap, km_tf_sweeper *sweeper, const km_tf_value *live, int count)
{
    if (heap->bytes < sweeper->due) return;
    heap->sweeps++;
    sweeper->due = heap->bytes + LEAST_SWEPT_BYTES;
    for (int i = 0; i < count; i++) sweeper->due += mark_value(heap, live[i]);
    for (km_tf_block **link = &heap->newest; *link != sweeper->floor;) {
        km_tf_block *block = *link;
        if (block->sweep == heap->sweeps) {
            link = &block->older;
            continue;
        }
        *link = block->older;
        km_free(block);
    }
}
