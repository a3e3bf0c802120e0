/* The threads of the threads module. The host starts a worker for each, which calls km_serve(). */
#include "base/error.h"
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
    atomic_int generation, has_failed;
} job OWN_CACHE_LINE;

/*
 * One word holds the number of the crew that may work, whether a job is open, and how many workers
 * are inside it. So a worker of an earlier crew can never enter, and the host may end it at any
 * time.
 */
enum { INSIDE = 0x7f, OPEN = 0x80, CREW_SHIFT = 8 };
static atomic_int gate OWN_CACHE_LINE;
static atomic_int has_sleepers OWN_CACHE_LINE;

/* The next index in the low half and the end in the high half, so that one exchange claims. */
static struct {
    _Atomic unsigned long long range;
    atomic_int is_inside; /* of the worker that owns it */
    atomic_uint jobs_joined;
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
    /* Cleared first, so that no one who sleeps through the new generation goes unnoted. */
    bool had_sleepers = has_sleepers && atomic_exchange(&has_sleepers, 0);
    job.generation++;
    if (had_sleepers || has_sleepers)
        __builtin_wasm_memory_atomic_notify((int *)&job.generation, MAX_THREADS);
}

static bool enter(int crew)
{
    for (int seen = gate; (seen & ~INSIDE) == (crew << CREW_SHIFT | OPEN);)
        if (atomic_compare_exchange_weak(&gate, &seen, seen + 1)) return true;
    return false;
}

static void leave(int thread)
{
    shares[thread].is_inside = 0;
    gate--;
}

static void sleep_through(int generation)
{
    __builtin_wasm_memory_atomic_wait32((int *)&job.generation, generation, -1);
}

/*
 * At a wait, the baseline compiler of Node 20's V8 overwrites the function's last local variable.
 * So the wait has a function to itself, which no optimizer can inline through this pointer.
 */
static void (*volatile sleep_apart)(int generation) = sleep_through;

/* Works until the next crew is named. Others take the share of a late or absent worker. */
KM_EXPORT(km_serve) void km_serve(int thread, int crew)
{
    for (int seen = job.generation; gate >> CREW_SHIFT == crew; seen = job.generation) {
        if (enter(crew)) {
            shares[thread].is_inside = 1;
            shares[thread].jobs_joined++;
            if (thread < job.threads) work(thread);
            leave(thread);
        }
        for (int spin = 0; job.generation == seen; spin++) {
            if (spin < SPINS_BEFORE_SLEEP) continue;
            has_sleepers = 1;
            sleep_apart(seen);
        }
    }
}

/* A worker's last call, after km_serve() threw. The job fails, where it would wait for ever. */
KM_EXPORT(km_abandon) void km_abandon(int thread)
{
    if (!shares[thread].is_inside) return;
    job.has_failed = 1;
    leave(thread);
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
    gate |= OPEN;
    wake_workers();
    work(0);
    gate &= ~OPEN;
    while (gate & INSIDE) continue; /* a page's main thread may not sleep */
    if (!job.has_failed) return;
    job.has_failed = 0;
    km_fail(KM_HOST_FAILED, "a thread failed. Later calls run without it.");
}

/* Called before the first plan is made, since plans hold scratch for each thread. */
KM_EXPORT(km_set_threads) void km_set_threads(int count)
{
    km_use_threads(share_out, count < MAX_THREADS ? count : MAX_THREADS);
}

/* Between jobs: sends the workers home, and gives the number for those that follow them. */
KM_EXPORT(km_next_crew) int km_next_crew(void)
{
    gate += 1 << CREW_SHIFT;
    wake_workers();
    return gate >> CREW_SHIFT;
}

/* A worker that takes no part changes no result, so only this shows it. */
KM_EXPORT(km_jobs_joined) unsigned km_jobs_joined(int thread) { return shares[thread].jobs_joined; }

const km_feature km_thread_pool = {0};
