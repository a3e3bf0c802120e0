/* A product whose one left row is mostly zeros. */
#pragma once

#include "cpu/kernels/gemm.h"

/* An input that is not zero, and the floats from the start of a panel to its row. */
typedef struct {
    float value;
    int offset;
} km_row_entry;

/* Returns their count. `entries` has room for `depth`. */
int km_list_entries(const float *left, int depth, km_row_entry *entries);

/* As km_multiply_rows() for that row, if the right side is finite. */
void km_multiply_entries(const km_product *product, const km_row_entry *entries, int count);
