/* Where tensors lie on the device, and when they cross to and from it. */
#pragma once

#include "gpu/gpu.h"

/* What the plan knows of a value and its views. */
typedef struct {
    bool is_downloaded;
    bool is_reread; /* by a kernel that reads each element many times */
    int moves;      /* above 0 it is never stored: its readers reach through this many steps */
    km_gpu_page *pages;
} km_gpu_tensor;

km_gpu_tensor *km_gpu_tensor_of(km_gpu_plan *plan, km_value *value);

int km_gpu_page_count(const km_value *value);

static inline km_gpu_segment *km_gpu_newest_segment(const km_gpu_plan *plan)
{
    return plan->segments.items[plan->segments.count - 1];
}

/*
 * The value's pages, for the dispatch that is being made. One that is read before it has been
 * written comes from the CPU.
 */
km_gpu_page *km_gpu_pages(km_gpu_dispatch *d, km_value *value, bool is_written);

km_gpu_page *km_gpu_fault_page(km_gpu_plan *plan);

/* Reads the value back at the end of the newest segment. */
void km_gpu_download(km_gpu_plan *plan, km_value *value);

/* Sets the offsets of the plan's buffers, and its `bytes`. */
void km_gpu_lay_out(km_gpu_plan *plan);
