/* The threads of the threads module. The host starts a worker for each, which calls km_serve(). */
#include "base/features.h"
#include "base/host.h"
#include "base/parallel.h"

#include <stdatomic.h>

enum {
    MAX_THREADS = 64,
    SPINS_BEFORE_SLEEP = 1 << 19, /* a few tenths of a millisecond: enough to bridge two steps */
};

#define OWN_CACHE_LINE __attribute__((aligned(64)))

static struct {
    km_task task;
    void *context;
    int threads;
    atomic_int generation, is_open, is_ending;
} job OWN_CACHE_LINE;

static atomic_int workers_inside OWN_CACHE_LINE;
static atomic_int workers_asleep OWN_CACHE_LINE;

/* The next index in the low half and the end in the high half, so that one exchange claims. */
static struct {
    _Atomic unsigned long long range;
} OWN_CACHE_LINE shares[MAX_THREADS];

/* Owners take from the front and thieves from the back, so each keeps the rows in its cache. */
static int claim(int share, bool is_owner)
{
    unsigned long long range = shares[share].range;
    while ((int)range < (int)(range >> 32)) {
        unsigned long long rest = is_owner ? range + 1 : range - (1ULL << 32);
        if (atomic_compare_exchange_weak(&shares[share].range, &range, rest))
            return (int)(is_owner ? range : rest >> 32);
    }
    return -1;
}

static void work(int thread)
{
    for (int turn = 0; turn < job.threads; turn++)
        for (int index; (index = claim((thread + turn) % job.threads, turn == 0)) >= 0;)
            job.task(job.context, index, thread);
}

static void wake_workers(void)
{
    job.generation++;
    if (workers_asleep) __builtin_wasm_memory_atomic_notify((int *)&job.generation, MAX_THREADS);
}

/* A worker's whole life. A late or absent one does no harm: the others take its share. */
KM_EXPORT(km_serve) void km_serve(int thread)
{
    while (!job.is_ending) {
        int seen = job.generation;
        workers_inside++;
        if (job.is_open && thread < job.threads) work(thread);
        workers_inside--;
        for (int spin = 0; job.generation == seen && !job.is_ending; spin++) {
            if (spin < SPINS_BEFORE_SLEEP) continue;
            workers_asleep++;
            __builtin_wasm_memory_atomic_wait32((int *)&job.generation, seen, -1);
            workers_asleep--;
        }
    }
}

static void share_out(km_task task, void *context, int count, int threads)
{
    job.task = task;
    job.context = context;
    job.threads = threads;
    for (int thread = 0; thread < threads; thread++) {
        unsigned long long end = km_part_start(count, threads, thread + 1);
        shares[thread].range = end << 32 | km_part_start(count, threads, thread);
    }
    job.is_open = 1;
    wake_workers();
    work(0);
    job.is_open = 0;
    while (workers_inside) continue; /* a page's main thread may not sleep */
}

/* Called before the first plan is made, since plans hold scratch for each thread. */
KM_EXPORT(km_set_threads) void km_set_threads(int count)
{
    km_use_threads(share_out, count < MAX_THREADS ? count : MAX_THREADS);
}

KM_EXPORT(km_end_threads) void km_end_threads(void)
{
    job.is_ending = 1;
    wake_workers();
}

const km_feature km_thread_pool = {0};
