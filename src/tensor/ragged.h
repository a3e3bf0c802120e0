/* Sparse and ragged tensors, as the plain tensors they are made of. ir/sparse.h has the terms. */
#pragma once

#include "ir/sparse.h"
#include "tensor/tensor.h"

/* Positions, splits and shapes are int64 here, whatever integers are given. */

/* The value of a scalar, as a size. It may end the plan; see km_data_size(). */
int km_size_in(km_program *p, km_value *scalar);
km_value *km_sizes_of(km_program *p, km_shape shape);
km_value *km_largest_or_zero(km_program *p, km_value *vector);
km_value *km_column(km_program *p, km_value *matrix, int index);

km_value *km_splits_of(km_program *p, km_value *lengths);
/* Those of `x` read as ragged along `axis`, with the axes before that merged. */
km_value *km_even_splits(km_program *p, km_value *x, int axis);
km_value *km_padded_shape(km_program *p, km_value *splits); /* [rows, the longest] */
km_value *km_row_lengths(km_program *p, km_value *splits);
int km_value_count(km_program *p, km_value *splits); /* as km_size_in() */

/* [count, 2]: each value's row, and its place in that row. */
km_value *km_locate(km_program *p, km_value *splits, int count);

/* [count, levels + 1]: the same through all levels of splits, of which the outermost is first. */
km_value *km_ragged_coordinates(km_program *p, km_value *const *splits, int levels, int count);

typedef struct {
    km_value *splits;
    km_value *order, *places; /* of a stable sort by row, and its inverse */
} km_groups;
km_groups km_group(km_program *p, km_value *row_of_each, int rows, bool must_be_sorted);

/* Row-major positions of [entries, rank] coordinates. The op of `how` is left out. */
km_value *km_flat_positions(km_program *p, km_value *coordinates, km_value *dense_shape,
                            km_sparse_work how);

/* Returns the coordinates in `*new_shape`, which it completes if it holds -1. */
km_value *km_reshape_coordinates(km_program *p, km_value *coordinates, km_value *dense_shape,
                                 km_value **new_shape);

/*
 * A tensor of `shape`, with `values` put or added at `coordinates` in its first axes. `filler`
 * broadcasts to one value.
 */
km_value *km_to_dense(km_program *p, km_value *coordinates, km_value *values, km_value *filler,
                      km_shape shape, km_scatter_mode mode, km_sparse_work how);

typedef struct {
    km_value *indices, *values, *shape;
} km_sparse;

km_sparse km_entries_at(km_program *p, km_sparse x, km_value *places);
km_sparse km_entries_in_order(km_program *p, km_sparse x); /* row-major */
/* In order, and with the values that share their indices made one. */
km_sparse km_merge_entries(km_program *p, km_sparse x, km_scatter_mode mode);
