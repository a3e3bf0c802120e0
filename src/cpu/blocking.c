#include "cpu/blocking.h"

#include "base/parallel.h"
#include "base/shape.h"

enum {
    /* A block of the right side is read once for each tile, so it should stay in L2. */
    RIGHT_BLOCK_FLOATS = 40 * 1024,
    /* So should the left rows, between one block of columns and the next. */
    LEFT_BLOCK_FLOATS = 128 * 1024,
    TASKS_PER_THREAD = 8
};

km_blocking km_plan_blocks(int rows, int depth, int columns, int group_columns)
{
    km_blocking plan = {.rows = rows, .columns = columns};
    depth = km_max(depth, 1);
    plan.threads = km_threads_for(2.0 * km_max(rows, 4) * depth * columns);
    int wanted = plan.threads > 1 ? plan.threads * TASKS_PER_THREAD : 1;
    int tile = km_tile_rows();
    int tiles = km_divide_up(rows, tile);
    int panels = km_divide_up(group_columns, KM_PANEL);

    /*
     * Threads divide the rows, as the steps before and after do, so each keeps its own in its
     * cache. With few rows or large weights they divide the columns, and each reads only its own
     * weights.
     */
    plan.rows_first =
        columns > rows && (rows < 16 * tile || (double)depth * columns > 2 * LEFT_BLOCK_FLOATS);
    int unit = rows == 1 ? 4 : KM_WIDE_TILE_COLUMNS / KM_PANEL;
    int cuts = km_divide_up(panels, km_max(RIGHT_BLOCK_FLOATS / KM_PANEL / depth, unit));
    if (plan.rows_first)
        cuts = km_max(cuts, km_min(wanted, km_divide_up(panels, rows == 1 ? 2 * unit : unit)));
    int block_panels = km_round_up(km_divide_up(panels, cuts), unit);
    if (group_columns < columns)
        while (panels % block_panels) block_panels--;
    plan.block_columns = block_panels * KM_PANEL;
    plan.column_blocks = km_divide_up(columns, plan.block_columns);

    cuts = km_divide_up(wanted, plan.column_blocks);
    if (plan.column_blocks > 1)
        cuts = km_max(cuts, km_divide_up(rows, km_max(LEFT_BLOCK_FLOATS / depth, 16 * tile)));
    plan.block_rows = km_divide_up(tiles, km_min(cuts, tiles)) * tile;
    plan.row_blocks = km_divide_up(rows, plan.block_rows);
    /* A last block of less than a tile joins the one before. */
    if (plan.row_blocks > 1 && rows - (plan.row_blocks - 1) * plan.block_rows < tile)
        plan.row_blocks--;
    plan.tasks = km_size_times(plan.row_blocks, plan.column_blocks);
    return plan;
}

km_product_block km_block_of(const km_blocking *blocking, const km_product *whole, int task)
{
    int row_block =
        blocking->rows_first ? task % blocking->row_blocks : task / blocking->column_blocks;
    int column_block =
        blocking->rows_first ? task / blocking->row_blocks : task % blocking->column_blocks;
    int row = row_block * blocking->block_rows;
    int column = column_block * blocking->block_columns;
    bool is_last = row_block == blocking->row_blocks - 1;
    km_product_block block = {
        .row = row,
        .rows = is_last ? blocking->rows - row : blocking->block_rows,
        .column = column,
        .product = *whole,
    };
    size_t offset = row * whole->out_stride + column;
    block.product.packed += (size_t)column * whole->taps * whole->depth;
    block.product.columns = km_min(blocking->block_columns, blocking->columns - column);
    block.product.out += offset;
    block.product.epilogue = km_epilogue_at(&whole->epilogue, column, offset);
    return block;
}
