/* Packing buffers with known lifetimes into one block. It knows nothing of what they hold. */
#pragma once

#include "base/collections.h"
#include "ir/buffer.h"

/* Sets the offsets of `buffers`, which are in order of first use, and returns the block's size. */
uint64_t km_plan_buffers(const km_list *buffers);

bool km_buffers_overlap(const km_list *buffers);
