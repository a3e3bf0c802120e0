/*
 * Fourier transforms in doubles, so that quiet bins beside loud ones keep their digits. A real
 * signal of even length goes through a complex transform of half that. A length with a large prime
 * factor becomes a convolution at an easier one (Bluestein's method).
 */
#include "cpu/kernels/fft.h"
#include "base/series.h"
#include "cpu/jobs.h"

#include <math.h>
#include <string.h>

typedef struct {
    km_transform way;
    int length;       /* of the signal */
    int size, padded; /* of the complex transform, and of the one that computes it */
    int bins;         /* the results of the complex transform that are needed */
    km_factor *roots;
    km_factor *splitting;      /* only when `size` is not `length` */
    km_factor *chirp, *filter; /* only when `padded` is not `size` */
} transform;

/* e^(-2 pi i part / whole), exact on the axes so that bins which must be real are so. */
static km_factor root_of_unity(int64_t part, int64_t whole)
{
    double angle = 2 * KM_PI * (double)part / (double)whole;
    km_factor root = {cos(angle), -sin(angle)};
    return 4 * part % whole ? root : (km_factor){rint(root.real), rint(root.imaginary)};
}

static km_factor *first_roots(km_arena *arena, int count, int whole)
{
    km_factor *roots = KM_ARRAY(arena, km_factor, count);
    for (int i = 0; i < count; i++) roots[i] = root_of_unity(i, whole);
    return roots;
}

static bool has_small_factors(int length)
{
    for (int radix; length > 1; length /= radix) {
        radix = km_radix_of(length);
        if (!radix) return false;
    }
    return true;
}

/* Stages of four cost least, so this is a power of two times 4, 5 or 6. */
static int easy_length(int least)
{
    int64_t power = 1;
    while (6 * power < least) power *= 2;
    return km_size(power * km_max(km_divide_up(least, (int)power), 4));
}

static void prepare_chirp(km_arena *arena, transform *plan)
{
    plan->chirp = KM_ARRAY(arena, km_factor, plan->size);
    plan->filter = KM_ARRAY(arena, km_factor, plan->padded);
    km_samples *x = KM_ARRAY(km_arena_deferred(), km_samples, 2ULL * plan->padded);
    for (int64_t i = 0, whole = 2LL * plan->size; i < plan->size; i++) {
        km_factor root = plan->chirp[i] = root_of_unity(i * i % whole, whole);
        km_samples tap = {{root.real / plan->padded}, {-root.imaginary / plan->padded}};
        x[(plan->padded - i) % plan->padded] = tap;
        if (i < plan->bins) x[i] = tap;
    }
    x = km_transform_samples(x, x + plan->padded, plan->padded, plan->roots);
    for (int i = 0; i < plan->padded; i++)
        plan->filter[i] = (km_factor){x[i].real[0], x[i].imaginary[0]};
    km_undo();
}

static void prepare_transform(km_program *p, km_job *job)
{
    transform *plan = job->prepared;
    const km_transforming *how = job->attributes;
    plan->way = how->transform;
    plan->size = plan->length = how->length;
    if (plan->way == KM_FORWARD && !job->inputs[1] && plan->length % 2 == 0 &&
        km_dim(job->outputs[0], -1) <= plan->length / 2 + 1) {
        plan->size /= 2;
        plan->splitting = first_roots(p->arena, plan->size + 1, plan->length);
    }
    plan->bins = plan->splitting ? plan->size : km_min(km_dim(job->outputs[0], -1), plan->size);
    plan->padded =
        has_small_factors(plan->size) ? plan->size : easy_length(plan->size + plan->bins);
    plan->roots = first_roots(p->arena, plan->padded, plan->padded);
    if (plan->padded != plan->size) prepare_chirp(p->arena, plan);
    km_reserve_scratch(job, 2 * (plan->padded + 1ULL) * (sizeof(km_samples) / sizeof(float)));
}

static km_samples *other_of(km_samples *buffers[2], const km_samples *x)
{
    return buffers[x == buffers[0]];
}

/* Exchanging the parts before and after a transform inverts it, but for the scale. */
static km_samples *forward(const transform *plan, km_samples *buffers[2])
{
    if (plan->chirp) km_scale_samples(buffers[0], plan->chirp, plan->size, false);
    km_samples *x = km_transform_samples(buffers[0], buffers[1], plan->padded, plan->roots);
    if (plan->chirp) {
        km_scale_samples(x, plan->filter, plan->padded, true);
        x = km_transform_samples(x, other_of(buffers, x), plan->padded, plan->roots);
        for (int i = 0; i < plan->bins; i++) x[i] = (km_samples){x[i].imaginary, x[i].real};
        km_scale_samples(x, plan->chirp, plan->bins, false);
    }
    if (!plan->splitting) return x;
    km_split_spectrum(x, plan->size, plan->splitting, other_of(buffers, x));
    return other_of(buffers, x);
}

/* A real signal's spectrum gives only half. The other half is its conjugate mirror image. */
static void load_rows(const transform *plan, const km_value *from, const size_t rows[2],
                      km_pair *to, double mirror_sign)
{
    bool is_half = plan->way == KM_INVERSE_TO_REAL;
    const float *data = from->data;
    int width = km_dim(from, -1);
    int count = km_min(width, is_half ? plan->length / 2 + 1 : plan->length);
    km_pair_rows(data + rows[0] * width, data + rows[1] * width, count, to,
                 plan->splitting ? 1 : 2);
    for (int i = 1; is_half && i < count; i++) to[2 * (plan->length - i)] = mirror_sign * to[2 * i];
}

static int row_count(const km_job *job)
{
    return km_count(job->outputs[0]) / km_dim(job->outputs[0], -1);
}

static void transform_two_rows(void *context, int task, int thread)
{
    const km_job *job = context;
    const transform *plan = job->prepared;
    size_t rows[] = {2 * task, km_min(2 * task + 1, row_count(job) - 1)};
    km_samples *x = (km_samples *)km_thread_scratch(job, thread);
    int exchange = plan->way != KM_FORWARD, width = km_dim(job->outputs[0], -1);
    memset(x, 0, plan->padded * sizeof *x);
    for (int part = 0; part < 2 && job->inputs[part]; part++)
        load_rows(plan, job->inputs[part], rows, (km_pair *)x + (part ^ exchange), part ? -1 : 1);
    x = forward(plan, (km_samples *[]){x, x + plan->padded + 1});
    for (int part = 0; part < job->step->output_count; part++) {
        float *out = job->outputs[part]->data;
        km_unpair_rows((km_pair *)x + (part ^ exchange), 2, exchange ? 1.0 / plan->length : 1,
                       width, out + rows[0] * width, out + rows[1] * width);
    }
}

static void run_transform(km_job *job)
{
    const transform *plan = job->prepared;
    km_parallel(transform_two_rows, job, km_divide_up(row_count(job), 2),
                km_threads_for(40.0 * row_count(job) * plan->padded));
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_FFT, run_transform, prepare_transform, sizeof(transform)},
    {0},
};
const km_feature km_cpu_fft = {km_cpu_role, PRIMITIVES};
