/* Sharing work between threads. Only the threads module has more than one. */
#pragma once

/* It must neither fail nor allocate. `thread` is below km_thread_count(), and picks its scratch. */
typedef void (*km_task)(void *context, int index, int thread);

int km_thread_count(void);

/* The threads that work of about `flops` arithmetic operations is worth waking. */
int km_threads_for(double flops);

/* Runs tasks 0 to count - 1 and waits for them. Each thread starts on its own run of indices. */
void km_parallel(km_task task, void *context, int count, int threads);

/* Makes km_parallel() hand work for several threads to `share_out`. */
typedef void (*km_dispatcher)(km_task task, void *context, int count, int threads);
void km_use_threads(km_dispatcher share_out, int count);

/* Where part `index` of `total` things begins, when they are cut into `parts` even parts. */
static inline int km_part_start(int total, int parts, int index)
{
    return (int)((long long)total * index / parts);
}
