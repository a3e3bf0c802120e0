#include "tensor/fourier.h"

#include "base/series.h"
#include "base/text.h"

#include <math.h>

km_spectrum km_rfft(km_program *p, km_value *x, int length)
{
    return km_fourier(p, (km_spectrum){x, NULL}, (km_transforming){KM_FORWARD, length},
                      km_size_plus(km_size_over(length, 2), 1));
}

km_value *km_irfft(km_program *p, km_spectrum x, int length)
{
    return km_fourier(p, x, (km_transforming){KM_INVERSE_TO_REAL, length}, length).real;
}

km_spectrum km_fft(km_program *p, km_spectrum x, bool inverse)
{
    int length = km_dim(x.real, -1);
    return km_fourier(p, x, (km_transforming){inverse ? KM_INVERSE : KM_FORWARD, length}, length);
}

km_value *km_taper(km_program *p, const char *name, int length, bool periodic)
{
    bool is_hamming = km_equal(name, "hamming");
    if (!is_hamming && !km_equal(name, "hann"))
        km_fail(KM_UNSUPPORTED, "the window %q is not supported; use hann or hamming", name);
    if (length > KM_LONGEST_TRANSFORM)
        km_fail(KM_LIMIT, "a window of %d is past the limit of %d", length, KM_LONGEST_TRANSFORM);
    double middle = is_hamming ? 0.54 : 0.5;
    /* TensorFlow makes a window periodic only when its length is even. */
    int period = km_size(length) - !(periodic && length % 2 == 0);
    km_value *window = km_blank_constant(p, KM_FLOAT32, KM_SHAPE(length));
    for (int i = 0; i < length; i++)
        ((float *)window->data)[i] =
            period ? (float)(middle - (1 - middle) * cos(2 * KM_PI * i / period)) : 1;
    return window;
}

km_spectrum km_stft(km_program *p, km_value *x, int length, int step, int fft_length,
                    km_value *window, bool center)
{
    if (length < 1 || fft_length < length)
        km_fail(KM_BAD_CONFIG, "fft_length is %d, and must be at least the window's length, %d",
                fft_length, length);
    if (center) x = km_mirror_axis(p, x, -1, fft_length / 2, fft_length / 2, 1);
    x = km_windows(p, x, -1, fft_length, step, 1);
    int spare = fft_length - length;
    if (window) x = km_multiply(p, x, km_pad_axis(p, window, -1, spare / 2, spare - spare / 2, 0));
    return km_rfft(p, x, fft_length);
}

static double to_mel(double hertz) { return 1127 * log1p(hertz / 700); }

km_value *km_mel_filters(km_program *p, int bins, int bands, double nyquist, double lowest,
                         double highest)
{
    double low = to_mel(lowest), spacing = (to_mel(highest) - low) / (bands + 1.0);
    km_value *filters = km_blank_constant(p, KM_FLOAT32, KM_SHAPE(bins, bands));
    float *weight = filters->data;
    for (int bin = 0; bin < bins; bin++) {
        double place = bin ? (to_mel(nyquist * bin / (bins - 1)) - low) / spacing : -1;
        for (int band = 0; band < bands; band++)
            *weight++ = (float)fmax(0, 1 - fabs(place - (band + 1)));
    }
    return filters;
}
