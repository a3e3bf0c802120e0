/* Fourier transforms. */
#include "ir/build.h"

km_spectrum km_fourier(km_program *p, km_spectrum x, km_transforming how, int width)
{
    int length = how.length;
    if (length == 0 || length > KM_LONGEST_TRANSFORM || (length < 0 && !p->is_symbolic))
        km_fail(KM_BAD_CONFIG, "a Fourier transform needs a length of 1 to %d, not %d",
                KM_LONGEST_TRANSFORM, length);
    if (x.imaginary && !km_shapes_agree(&x.real->shape, &x.imaginary->shape))
        km_fail(KM_BAD_CONFIG, "the real and imaginary parts have shapes %S and %S", &x.real->shape,
                &x.imaginary->shape);
    km_shape shape = x.real->shape;
    shape.dims[km_axis(-1, shape.rank)] = width;

    km_value *inputs[] = {km_cast(p, x.real, KM_FLOAT32),
                          x.imaginary ? km_cast(p, x.imaginary, KM_FLOAT32) : NULL};
    km_step *step = km_step_begin(p, KM_FFT, inputs, 2, KM_ATTRIBUTES(how));
    km_spectrum result = {km_step_output(step, KM_FLOAT32, shape), NULL};
    if (how.transform != KM_INVERSE_TO_REAL)
        result.imaginary = km_step_output(step, KM_FLOAT32, shape);
    step->keeps_rows = shape.rank > 1;
    km_step_end(step);
    return result;
}
