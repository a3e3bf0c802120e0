#include "tensor/tensor.h"

km_value *km_draw_kept(km_program *p, km_stream *stream, km_shape shape, float rate)
{
    return km_with_number(p, KM_GREATER_EQUAL, km_random(p, stream, KM_UNIFORM, shape), rate);
}

km_value *km_dropout_factors(km_program *p, km_stream *stream, km_shape shape, float rate)
{
    return km_affine(p, km_draw_kept(p, stream, shape, rate), rate < 1 ? 1 / (1 - rate) : 0, 0);
}
