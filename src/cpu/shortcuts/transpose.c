/*
 * Transposing matrices too large for the cache. A block goes through scratch, so that memory is
 * read and written in runs long enough for the processor to fetch ahead.
 */
#include "cpu/jobs.h"
#include "cpu/kernels/strided.h"

/* Rows an odd number of cache lines apart do not compete for the same sets. */
enum { SIDE = 256, PITCH = SIDE + 16, FEWEST_VALUES = 1 << 19 };

typedef struct {
    int rows, columns, down, across; /* of the input, in values and in blocks */
} matrices;

static void transpose_block(void *context, int task, int thread)
{
    const km_job *job = context;
    const matrices *m = job->prepared;
    int column = task % m->across * SIDE, row = task / m->across % m->down * SIDE;
    int rows = km_min(SIDE, m->rows - row), columns = km_min(SIDE, m->columns - column);
    size_t start = (size_t)(task / m->across / m->down) * m->rows * m->columns;
    const float *from = (float *)job->inputs[0]->data + start + (size_t)row * m->columns + column;
    float *to = (float *)job->outputs[0]->data + start + (size_t)column * m->rows + row;
    float *block = km_thread_scratch(job, thread);
    km_copy_rows(from, m->columns, block, PITCH, rows, columns);
    km_transpose_floats(block, PITCH, to, m->rows, rows, columns);
}

static void run(km_job *job)
{
    const matrices *m = job->prepared;
    int count = km_count(job->outputs[0]);
    km_parallel(transpose_block, job, count / m->rows / m->columns * m->down * m->across,
                km_threads_for(8.0 * count));
}

/* It takes an order in which some last axes move, together, before those ahead of them. */
static bool take(km_program *p, km_job *job)
{
    const km_value *x = job->inputs[0];
    const int *order = ((const km_selection *)job->attributes)->axes;
    int rank = km_rank(x), first = 0;
    while (first < rank - 1 && order[first] == first) first++;
    int moved = order[first];
    for (int axis = first; axis < rank; axis++)
        if (order[axis] != first + (moved - first + axis - first) % (rank - first)) return false;
    matrices m = {.rows = km_shape_product(&x->shape, first, moved),
                  .columns = km_shape_product(&x->shape, moved, rank)};
    if (x->dtype != KM_FLOAT32 || km_min(m.rows, m.columns) < SIDE ||
        m.rows * m.columns < FEWEST_VALUES)
        return false;
    m.down = km_divide_up(m.rows, SIDE);
    m.across = km_divide_up(m.columns, SIDE);
    job->prepared = km_arena_copy(p->arena, &m, sizeof m);
    job->run = run;
    km_reserve_scratch(job, SIDE * PITCH);
    return true;
}

static const km_cpu_shortcut SHORTCUTS[] = {
    {KM_TRANSPOSE, take},
    {0},
};
const km_feature km_cpu_large_transposes = {km_cpu_shortcuts_role, SHORTCUTS};
