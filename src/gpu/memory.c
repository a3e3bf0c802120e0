/* A buffer's lifetime is counted in dispatches. */
#include "gpu/memory.h"

#include "ir/build.h"
#include "passes/planner.h"

#include <limits.h>

int km_gpu_page_words;

km_gpu_tensor *km_gpu_tensor_of(km_gpu_plan *plan, km_value *value)
{
    km_arena *arena = plan->program->arena;
    km_gpu_tensor *tensor = km_lookup(&plan->tensors, km_viewed(value));
    if (!tensor)
        km_relate(arena, &plan->tensors, km_viewed(value), tensor = KM_NEW(arena, km_gpu_tensor));
    return tensor;
}

static int count_words(const km_value *value)
{
    return km_count(value) * (value->dtype == KM_INT64 ? 2 : 1);
}

int km_gpu_page_count(const km_value *value)
{
    return km_divide_up(count_words(value), km_gpu_page_words);
}

static km_gpu_page *cut_into_pages(km_arena *arena, km_value *value, int words)
{
    km_gpu_page *pages = KM_ARRAY(arena, km_gpu_page, km_divide_up(words, km_gpu_page_words));
    for (int first = 0; first < words; first += km_gpu_page_words)
        pages[first / km_gpu_page_words] =
            (km_gpu_page){value, first, km_min(words - first, km_gpu_page_words)};
    return pages;
}

static void give_buffer(km_gpu_plan *plan, km_gpu_page *page, int first_use)
{
    page->buffer = KM_NEW(plan->program->arena, km_buffer);
    page->buffer->bytes = km_round_up(4 * page->count, KM_GPU_ALIGNMENT);
    page->buffer->first_use = first_use;
    km_list_add(plan->program->arena, &plan->buffers, page->buffer);
}

km_gpu_page *km_gpu_pages(km_gpu_dispatch *d, km_value *value, bool is_written)
{
    value = km_viewed(value);
    if (value->is_static) return cut_into_pages(d->arena, value, count_words(value));
    km_gpu_plan *plan = d->plan;
    km_gpu_segment *segment = km_gpu_newest_segment(plan);
    km_gpu_tensor *tensor = km_gpu_tensor_of(plan, value);
    if (!tensor->pages) tensor->pages = cut_into_pages(d->arena, value, count_words(value));
    for (int i = 0; i < km_gpu_page_count(value); i++) {
        km_gpu_page *page = &tensor->pages[i];
        if (!page->buffer) {
            give_buffer(plan, page, is_written ? plan->dispatch_count : segment->start);
            if (!is_written) km_list_add(d->arena, &segment->uploads, page);
        }
        page->buffer->last_use = km_max(page->buffer->last_use, plan->dispatch_count);
    }
    return tensor->pages;
}

km_gpu_page *km_gpu_fault_page(km_gpu_plan *plan)
{
    if (plan->fault) return plan->fault;
    plan->fault = cut_into_pages(plan->program->arena, NULL, 1);
    give_buffer(plan, plan->fault, 0);
    plan->fault->buffer->last_use = INT_MAX;
    return plan->fault;
}

void km_gpu_download(km_gpu_plan *plan, km_value *value)
{
    km_gpu_page *pages = km_gpu_tensor_of(plan, value)->pages;
    for (int i = 0; i < km_gpu_page_count(value); i++) {
        pages[i].buffer->last_use = plan->dispatch_count - 1;
        km_list_add(plan->program->arena, &km_gpu_newest_segment(plan)->downloads, &pages[i]);
    }
}

static int starts_sooner(const void *first, const void *second)
{
    return ((const km_buffer *)first)->first_use < ((const km_buffer *)second)->first_use;
}

void km_gpu_lay_out(km_gpu_plan *plan)
{
    km_list_sort(&plan->buffers, starts_sooner);
    plan->bytes = km_plan_buffers(&plan->buffers);
}
