/* The tensors and lists that pass between the plans of one run. None of them ever changes. */
#pragma once

#include "tensorflow/lower.h"

typedef struct km_tf_block km_tf_block;

struct km_tf_heap {
    km_tf_block *newest;
    uint64_t bytes;  /* of all that was ever made in it */
    unsigned sweeps; /* so far */
};

void km_tf_heap_clear(void *heap); /* suits km_defer() */

/* A constant copy of `x`, which has its data or is static. Strings are copied too. */
km_value *km_tf_hold(km_tf_heap *heap, km_value *x);
uint64_t km_tf_serial(const km_value *held); /* no two share one */
km_tf_list *km_tf_hold_list(km_tf_heap *heap,
                            const km_tf_list *list); /* its parts are held already */

/* Element `index` of a list of items, or NULL if it was never written. */
km_value *km_tf_item(const km_tf_list *list, int index);

/* Makes `list`, the caller's own copy, a list of items. A write to one takes constant time. */
void km_tf_itemize(km_tf_heap *heap, km_tf_list *list);
void km_tf_set_item(km_tf_heap *heap, km_tf_list *list, int index, km_value *held);

/* Frees what a loop's finished turns left behind. */
typedef struct {
    km_tf_block *floor; /* the newest that was made before the loop */
    uint64_t due;       /* the heap's `bytes` at which the next sweep pays */
} km_tf_sweeper;

km_tf_sweeper km_tf_sweeper_new(const km_tf_heap *heap);
void km_tf_sweep(km_tf_heap *heap, km_tf_sweeper *sweeper, const km_tf_value *live, int count);
