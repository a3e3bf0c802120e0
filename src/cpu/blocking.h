/* Cutting a matrix product into tasks that suit the caches and the threads. */
#pragma once

#include "cpu/kernels/gemm.h"

typedef struct {
    int rows, columns;
    int block_rows, block_columns, row_blocks, column_blocks;
    bool rows_first; /* whether neighbouring tasks share their columns, not their rows */
    int tasks, threads;
} km_blocking;

/* Blocks never cross a multiple of `group_columns`, which is `columns` or a number of panels. */
km_blocking km_plan_blocks(int rows, int depth, int columns, int group_columns);

typedef struct {
    int row, rows, column;
    km_product product; /* for that block: its row 0 is `row` */
} km_product_block;

km_product_block km_block_of(const km_blocking *blocking, const km_product *whole, int task);
