/* Stockham's arrangement: each stage goes from one buffer to the other, and nothing is reordered.
 */
#include "cpu/kernels/fft.h"

KM_INLINE km_samples plus(km_samples a, km_samples b)
{
    return (km_samples){a.real + b.real, a.imaginary + b.imaginary};
}

KM_INLINE km_samples minus(km_samples a, km_samples b)
{
    return (km_samples){a.real - b.real, a.imaginary - b.imaginary};
}

KM_INLINE km_samples scaled(km_samples a, double by)
{
    return (km_samples){a.real * by, a.imaginary * by};
}

KM_INLINE km_samples times(km_samples a, const km_factor *by)
{
    return (km_samples){a.real * by->real - a.imaginary * by->imaginary,
                        a.real * by->imaginary + a.imaginary * by->real};
}

KM_INLINE km_samples times_i(km_samples a) { return (km_samples){-a.imaginary, a.real}; }

/* One small transform. Its inputs and outputs are each evenly spaced. */
typedef struct {
    const km_samples *in;
    km_samples *out;
    int in_step, out_step;
    const km_factor *roots; /* output k is multiplied by root k * turn */
    int turn;
} butterfly;

KM_INLINE void put(const butterfly *b, int k, km_samples value)
{
    b->out[k * b->out_step] = k && b->turn ? times(value, b->roots + k * b->turn) : value;
}

KM_INLINE void even_butterfly(const butterfly *b, const int radix)
{
    km_samples first = b->in[0], opposite = b->in[radix / 2 * b->in_step];
    km_samples sum = plus(first, opposite), difference = minus(first, opposite);
    if (radix == 2) {
        put(b, 0, sum);
        put(b, 1, difference);
        return;
    }
    km_samples second = b->in[b->in_step], last = b->in[3 * b->in_step];
    km_samples odd_sum = plus(second, last), odd_difference = times_i(minus(second, last));
    put(b, 0, plus(sum, odd_sum));
    put(b, 2, minus(sum, odd_sum));
    put(b, 1, minus(difference, odd_difference));
    put(b, 3, plus(difference, odd_difference));
}

/* Inputs j and radix - j meet conjugate roots, so their sum and difference halve the work. */
#define ODD_BUTTERFLY(name, unroll)                                                                \
    KM_INLINE void name(const butterfly *b, const int radix)                                       \
    {                                                                                              \
        km_samples sums[KM_LARGEST_RADIX / 2 + 1], differences[KM_LARGEST_RADIX / 2 + 1];          \
        km_samples first = b->in[0], total = first;                                                \
        unroll for (int j = 1; j <= radix / 2; j++)                                                \
        {                                                                                          \
            km_samples low = b->in[j * b->in_step], high = b->in[(radix - j) * b->in_step];        \
            sums[j] = plus(low, high);                                                             \
            differences[j] = times_i(minus(low, high));                                            \
            total = plus(total, sums[j]);                                                          \
        }                                                                                          \
        put(b, 0, total);                                                                          \
        unroll for (int k = 1; k <= radix / 2; k++)                                                \
        {                                                                                          \
            km_samples even = first, odd = {0};                                                    \
            unroll for (int j = 1, at = k; j <= radix / 2; j++)                                    \
            {                                                                                      \
                const km_factor *root = b->roots + at * b->in_step;                                \
                even = plus(even, scaled(sums[j], root->real));                                    \
                odd = plus(odd, scaled(differences[j], root->imaginary));                          \
                at += at + k < radix ? k : k - radix;                                              \
            }                                                                                      \
            put(b, k, plus(even, odd));                                                            \
            put(b, radix - k, minus(even, odd));                                                   \
        }                                                                                          \
    }
ODD_BUTTERFLY(small_odd_butterfly, KM_UNROLL)
ODD_BUTTERFLY(large_odd_butterfly, )

/* `done` is the product of the radixes so far. */
#define STAGE(kernel, radix)                                                                       \
    for (int turn = 0, step = length / (radix); turn < step; turn += done)                         \
        for (int at = 0; at < done; at++)                                                          \
    kernel(&(butterfly){x + turn + at, spare + turn * (radix) + at, step, done, roots, turn}, radix)

int km_radix_of(int length)
{
    if (length % 4 == 0) return 4;
    for (int radix = 2; radix <= KM_LARGEST_RADIX; radix++)
        if (length % radix == 0) return radix;
    return 0;
}

km_samples *km_transform_samples(km_samples *x, km_samples *spare, int length,
                                 const km_factor *roots)
{
    for (int done = 1, radix; done < length; done *= radix) {
        switch (radix = km_radix_of(length / done)) {
        case 2: STAGE(even_butterfly, 2); break;
        case 3: STAGE(small_odd_butterfly, 3); break;
        case 4: STAGE(even_butterfly, 4); break;
        case 5: STAGE(small_odd_butterfly, 5); break;
        default: STAGE(large_odd_butterfly, radix);
        }
        km_samples *result = spare;
        spare = x;
        x = result;
    }
    return x;
}

void km_scale_samples(km_samples *x, const km_factor *factors, int count, bool exchanges)
{
    for (int i = 0; i < count; i++) {
        km_samples product = times(x[i], factors + i);
        x[i].real = exchanges ? product.imaginary : product.real;
        x[i].imaginary = exchanges ? product.real : product.imaginary;
    }
}

void km_split_spectrum(const km_samples *x, int half, const km_factor *roots, km_samples *bins)
{
    for (int k = 0; k <= half; k++) {
        km_samples own = x[k < half ? k : 0], mirror = x[k ? half - k : 0];
        mirror.imaginary = -mirror.imaginary;
        km_samples odd = times(times_i(minus(own, mirror)), roots + k);
        bins[k] = scaled(minus(plus(own, mirror), odd), 0.5);
    }
}

void km_pair_rows(const float *first, const float *second, int count, km_pair *pairs, int step)
{
    for (int i = 0; i < count; i++, pairs += step) *pairs = (km_pair){first[i], second[i]};
}

void km_unpair_rows(const km_pair *pairs, int step, double scale, int count, float *first,
                    float *second)
{
    for (int i = 0; i < count; i++, pairs += step) {
        km_floats values = km_pair_to_floats(*pairs * scale);
        second[i] = values[1];
        first[i] = values[0];
    }
}
