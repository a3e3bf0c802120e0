/*
 * The host step that works out where the entries of sparse and ragged tensors lie. Other steps then
 * move the values. All its inputs and outputs are int64.
 *
 * The *splits* of a ragged tensor say where each row starts, and where the last one ends.
 */
#pragma once

#include "ir/program.h"

/* Each comment gives the inputs, and then the outputs. */
typedef enum {
    KM_LOCATE,      /* splits: for each value, [its row, its place in that] */
    KM_GROUP,       /* each value's row: the splits, the values in order, and where each went */
    KM_FLATTEN,     /* [entries, rank] coordinates, the dense shape: row-major positions */
    KM_UNFLATTEN,   /* the reverse of that */
    KM_RESHAPE_SIZE /* a dense shape, a new one that may hold -1: the new one in full */
} km_sparse_op;

typedef struct {
    km_sparse_op op;
    int must_be_sorted; /* and for KM_FLATTEN, without repeats */
    int drops_large; /* KM_FLATTEN puts a coordinate past its axis just after the last position */
} km_sparse_work;

/* Fails unless the splits run from 0 to `count` and never fall. */
const int64_t *km_checked_splits(const km_value *splits, int count);
