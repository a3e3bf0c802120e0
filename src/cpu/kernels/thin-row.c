#include "cpu/kernels/thin-row.h"

#include "base/shape.h"
#include "cpu/kernels/finish.h"
#include "cpu/kernels/totals.h"

enum { PANELS = 4, VECTORS = PANELS * KM_PANEL / 4 };

int km_list_entries(const float *left, int depth, km_row_entry *entries)
{
    int count = 0;
    for (int k = 0; k < depth; k++) {
        entries[count] = (km_row_entry){left[k], k * KM_PANEL};
        count += left[k] != 0;
    }
    return count;
}

__attribute__((noinline)) static void
add_entries(const float *const *given, const km_row_entry *entry, int count, km_floats *totals)
{
    const float *panels[PANELS];
    KM_UNROLL for (int i = 0; i < PANELS; i++) panels[i] = given[i];
    km_floats sums[VECTORS] = {0};
    for (const km_row_entry *end = entry + count; entry < end; entry++) {
        km_floats value = km_load_splat(&entry->value);
        KM_UNROLL for (int i = 0; i < VECTORS; i++) sums[i] =
            km_madd(km_load_vector(panels[i / 2] + entry->offset + i % 2 * 4), value, sums[i]);
    }
    KM_UNROLL for (int i = 0; i < VECTORS; i++) totals[i] += sums[i];
}

void km_multiply_entries(const km_product *product, const km_row_entry *entries, int count)
{
    const km_epilogue epilogue = product->epilogue;
    for (int column = 0; column < product->columns; column += PANELS * KM_PANEL) {
        int columns = km_min(product->columns - column, PANELS * KM_PANEL);
        const float *panels[PANELS];
        for (int i = 0; i < PANELS; i++)
            panels[i] =
                product->packed +
                (size_t)product->depth * (column + (i * KM_PANEL < columns ? i * KM_PANEL : 0));
        km_floats totals[VECTORS] = {0};
        for (int done = 0; done < count; done += KM_LONGEST_FLOAT_SUM)
            add_entries(panels, entries + done, km_min(count - done, KM_LONGEST_FLOAT_SUM), totals);
        for (int c = 0; c < columns; c += 4)
            km_store_some(product->out + column + c,
                          km_finished(&epilogue, totals[c / 4], column + c, column + c),
                          columns - c);
    }
    km_finish_later(&epilogue, product->out, 1, product->columns, product->columns);
}
