/* Argmax, running sums and softmax along an axis that is not the last, a strip of columns at a
 * time. */
#include "cpu/jobs.h"
#include "cpu/kernels/planes.h"
#include "cpu/kernels/ranking.h"
#include "cpu/kernels/scan.h"
#include "cpu/kernels/strided.h"

enum { WIDEST_STRIP = 1024, SOFTMAX_FLOATS = 16384 };

/* The input is `outer` matrices of [rows, columns]. */
typedef struct {
    int outer, rows, columns;
    int width, strips; /* in one matrix */
} matrices;

/* Rows an odd number of cache lines apart do not compete for the same sets. */
static int pitch_of(const matrices *m) { return m->width | KM_PLANE_UNIT; }

static void softmax_strip(const matrices *m, const float *in, int width, float *scratch, float *out)
{
    km_planes planes = {scratch, m->rows, width, pitch_of(m)};
    km_copy_rows(in, m->columns, scratch, planes.pitch, m->rows, width);
    km_softmax_planes(&planes);
    km_copy_rows(scratch, planes.pitch, out, m->columns, m->rows, width);
}

static void run_strip(void *context, int task, int thread)
{
    const km_job *job = context;
    const matrices *m = job->prepared;
    int matrix = task / m->strips, first = task % m->strips * m->width;
    int width = km_min(m->width, m->columns - first);
    size_t start = (size_t)matrix * m->rows * m->columns + first;
    const float *in = (float *)job->inputs[0]->data + start;
    float *scratch = km_thread_scratch(job, thread);
    void *out = job->outputs[0]->data;
    if (job->step->primitive == KM_SOFTMAX)
        softmax_strip(m, in, width, scratch, (float *)out + start);
    else if (job->step->primitive == KM_SCAN)
        km_running_column_sums(in, m->columns, m->rows, width,
                               ((const km_scanning *)job->attributes)->is_exclusive, scratch,
                               (float *)out + start);
    else
        km_find_best_in_columns(job->attributes, in, m->columns, m->rows, width, scratch,
                                (int32_t *)out + (size_t)matrix * m->columns + first);
}

static void run(km_job *job)
{
    const matrices *m = job->prepared;
    km_parallel(run_strip, job, m->outer * m->strips, km_threads_for(4 * job->flops));
}

static int later_axes_of(const km_step *step)
{
    if (step->primitive == KM_SCAN) return ((const km_scanning *)step->attributes)->later_axes;
    if (step->primitive == KM_ARGMAX) return ((const km_seeking *)step->attributes)->later_axes;
    return step->attributes_size ? *(const int *)step->attributes : 0;
}

static bool take(km_program *p, km_job *job)
{
    if (!later_axes_of(job->step)) return false;
    const km_shape *shape = &job->inputs[0]->shape;
    int axis = shape->rank - 1 - later_axes_of(job->step);
    bool is_softmax = job->step->primitive == KM_SOFTMAX;
    matrices *m = job->prepared = KM_NEW(p->arena, matrices);
    m->outer = km_shape_product(shape, 0, axis);
    m->rows = shape->dims[axis];
    m->columns = km_shape_product(shape, axis + 1, shape->rank);
    int widest = is_softmax ? km_min(SOFTMAX_FLOATS / m->rows, WIDEST_STRIP) : WIDEST_STRIP;
    m->width = km_round_up(km_min(m->columns, widest), KM_PLANE_UNIT);
    m->strips = km_divide_up(m->columns, m->width);
    km_reserve_scratch(job, (uint64_t)(is_softmax ? m->rows : 2) * pitch_of(m));
    job->flops = (is_softmax ? 8.0 : 1.0) * km_count(job->inputs[0]);
    job->run = run;
    return true;
}

static const km_cpu_shortcut SHORTCUTS[] = {
    {KM_ARGMAX, take},
    {KM_SCAN, take},
    {KM_SOFTMAX, take},
    {0},
};
const km_feature km_cpu_inner_axes = {km_cpu_shortcuts_role, SHORTCUTS};
