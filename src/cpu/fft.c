/*
 * A radix-2 transform in doubles, so that quiet bins beside loud ones keep their digits. Any other
 * length becomes a convolution at a power of two (Bluestein's method).
 */
#include "base/series.h"
#include "cpu/jobs.h"

#include <math.h>
#include <string.h>

typedef struct {
    double *real, *imaginary;
} signal;

typedef struct {
    km_transform way;
    int length, padded;
    signal twiddles;      /* those of the stage that joins runs of n start at n */
    signal chirp, filter; /* only when `padded` is not `length` */
} transform;

static signal new_signal(km_arena *arena, int count)
{
    return (signal){KM_ARRAY(arena, double, count), KM_ARRAY(arena, double, count)};
}

static void reverse_bits(signal x, int count)
{
    for (int i = 1, j = 0; i < count; i++) {
        int bit = count / 2;
        for (; j & bit; bit /= 2) j ^= bit;
        j |= bit;
        if (i >= j) continue;
        double real = x.real[i], imaginary = x.imaginary[i];
        x.real[i] = x.real[j];
        x.imaginary[i] = x.imaginary[j];
        x.real[j] = real;
        x.imaginary[j] = imaginary;
    }
}

static void radix_2(const transform *plan, signal x)
{
    reverse_bits(x, plan->padded);
    for (int half = 1; half < plan->padded; half *= 2) {
        const double *cosine = plan->twiddles.real + half, *sine = plan->twiddles.imaginary + half;
        for (int start = 0; start < plan->padded; start += 2 * half) {
            double *restrict low_real = x.real + start;
            double *restrict low_imaginary = x.imaginary + start;
            double *restrict high_real = low_real + half;
            double *restrict high_imaginary = low_imaginary + half;
            for (int i = 0; i < half; i++) {
                double real = high_real[i] * cosine[i] - high_imaginary[i] * sine[i];
                double imaginary = high_real[i] * sine[i] + high_imaginary[i] * cosine[i];
                high_real[i] = low_real[i] - real;
                high_imaginary[i] = low_imaginary[i] - imaginary;
                low_real[i] += real;
                low_imaginary[i] += imaginary;
            }
        }
    }
}

/* Exchanging the parts before and after a transform inverts it, but for the scale. */
static signal exchanged(signal x) { return (signal){x.imaginary, x.real}; }

static void multiply(signal x, signal by, int count)
{
    for (int i = 0; i < count; i++) {
        double real = x.real[i] * by.real[i] - x.imaginary[i] * by.imaginary[i];
        x.imaginary[i] = x.real[i] * by.imaginary[i] + x.imaginary[i] * by.real[i];
        x.real[i] = real;
    }
}

static void forward(const transform *plan, signal x)
{
    bool is_direct = plan->padded == plan->length;
    if (!is_direct) multiply(x, plan->chirp, plan->length);
    radix_2(plan, x);
    if (is_direct) return;
    multiply(x, plan->filter, plan->padded);
    radix_2(plan, exchanged(x));
    multiply(x, plan->chirp, plan->length);
}

static void prepare_chirp(km_arena *arena, transform *plan)
{
    plan->chirp = new_signal(arena, plan->length);
    plan->filter = new_signal(arena, plan->padded);
    for (int64_t i = 0; i < plan->length; i++) {
        double angle = KM_PI * (double)(i * i % (2 * (int64_t)plan->length)) / plan->length;
        int64_t mirror = (plan->padded - i) % plan->padded;
        plan->chirp.real[i] = cos(angle);
        plan->chirp.imaginary[i] = -sin(angle);
        plan->filter.real[i] = plan->filter.real[mirror] = cos(angle) / plan->padded;
        plan->filter.imaginary[i] = plan->filter.imaginary[mirror] = sin(angle) / plan->padded;
    }
    radix_2(plan, plan->filter);
}

static void prepare_transform(km_program *p, km_job *job)
{
    transform *plan = job->prepared;
    const km_transforming *how = job->attributes;
    plan->way = how->transform;
    plan->length = how->length;
    plan->padded = 1;
    while (plan->padded < plan->length) plan->padded *= 2;
    if (plan->padded != plan->length) plan->padded *= 2;
    plan->twiddles = new_signal(p->arena, plan->padded);
    for (int half = 1; half < plan->padded; half *= 2) {
        for (int i = 0; i < half; i++) {
            plan->twiddles.real[half + i] = cos(KM_PI * i / half);
            plan->twiddles.imaginary[half + i] = -sin(KM_PI * i / half);
        }
    }
    if (plan->padded != plan->length) prepare_chirp(p->arena, plan);
    job->scratch_bytes = 2 * sizeof(double) * plan->padded;
}

/* A real signal's spectrum gives only half. The other half is its mirror image, times `sign`. */
static void load_row(const transform *plan, const km_value *from, size_t row, double *to, int sign)
{
    memset(to, 0, plan->padded * sizeof(double));
    if (!from) return;
    bool is_half = plan->way == KM_INVERSE_TO_REAL;
    const float *entries = (const float *)from->data + row * km_dim(from, -1);
    int count = km_min(km_dim(from, -1), is_half ? plan->length / 2 + 1 : plan->length);
    for (int i = 0; i < count; i++) to[i] = entries[i];
    for (int i = 1; is_half && i < count; i++) to[plan->length - i] = sign * to[i];
}

static void run_transform(km_job *job)
{
    const transform *plan = job->prepared;
    signal x = {job->scratch, (double *)job->scratch + plan->padded};
    size_t width = km_dim(job->outputs[0], -1), rows = km_count(job->outputs[0]) / width;
    double scale = plan->way == KM_FORWARD ? 1 : 1.0 / plan->length;
    for (size_t row = 0; row < rows; row++) {
        load_row(plan, job->inputs[0], row, x.real, 1);
        load_row(plan, job->inputs[1], row, x.imaginary, -1);
        forward(plan, plan->way == KM_FORWARD ? x : exchanged(x));
        for (int part = 0; part < job->step->output_count; part++) {
            float *out = (float *)job->outputs[part]->data + row * width;
            const double *in = part ? x.imaginary : x.real;
            for (size_t i = 0; i < width; i++) out[i] = (float)(in[i] * scale);
        }
    }
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_FFT, run_transform, prepare_transform, sizeof(transform)},
    {0},
};
const km_feature km_cpu_fft = {km_cpu_role, PRIMITIVES};
