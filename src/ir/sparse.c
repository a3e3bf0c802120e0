#include "ir/sparse.h"

const int64_t *km_checked_splits(const km_value *splits, int count)
{
    const int64_t *starts = splits->data;
    int rows = km_count(splits) - 1;
    bool is_valid = rows >= 0 && starts[0] == 0 && starts[rows] == count;
    for (int row = 0; row < rows; row++) is_valid &= starts[row] <= starts[row + 1];
    if (!is_valid)
        km_fail(KM_BAD_INPUT, "row splits must run from 0 to the %d values, and never fall", count);
    return starts;
}
