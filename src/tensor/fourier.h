/* Fourier transforms along the last axis, of any length.  */
#pragma once

#include "tensor/tensor.h"

/* numpy.fft.rfft: [..., n], cut or padded with zeros to `length`, gives [..., length / 2 + 1]. */
km_spectrum km_rfft(km_program *p, km_value *x, int length);

/* numpy.fft.irfft: the bins, cut or padded to length / 2 + 1, give [..., length]. */
km_value *km_irfft(km_program *p, km_spectrum x, int length);

/* numpy.fft.fft, or numpy.fft.ifft when `inverse`. */
km_spectrum km_fft(km_program *p, km_spectrum x, bool inverse);

/* Triangular filters, evenly spaced in mels from `lowest` to `highest` hertz: [bins, bands]. */
km_value *km_mel_filters(km_program *p, int bins, int bands, double nyquist, double lowest,
                         double highest);

/* A "hann" or "hamming" window as tf.signal makes it: a constant [length]. */
km_value *km_taper(km_program *p, const char *name, int length, bool periodic);

/* keras.ops.stft. `window` is [length], or NULL for none; `center` pads by reflection first. */
km_spectrum km_stft(km_program *p, km_value *x, int length, int step, int fft_length,
                    km_value *window, bool center);
