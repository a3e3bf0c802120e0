#include "base/parallel.h"

enum { FLOPS_PER_THREAD = 100000 };

static km_dispatcher pool;
static int thread_count = 1;

void km_use_threads(km_dispatcher share_out, int count)
{
    pool = share_out;
    thread_count = count;
}

int km_thread_count(void) { return thread_count; }

int km_threads_for(double flops)
{
    double worth = flops / FLOPS_PER_THREAD;
    return worth >= thread_count ? thread_count : worth < 1 ? 1 : (int)worth;
}

void km_parallel(km_task task, void *context, int count, int threads)
{
    if (threads > 1 && count > 1)
        pool(task, context, count, threads);
    else
        for (int index = 0; index < count; index++) task(context, index, 0);
}
