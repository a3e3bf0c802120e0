/* Batch renormalization. */
#include "keras/layers/layers.h"

#include <math.h>

static km_value *clipped(km_call *call, km_value *x, const char *low, float sign, const char *high)
{
    km_layer holder = {.config = km_json_get(call->layer->config, "renorm_clipping")};
    km_call bounds = {.p = call->p, .layer = &holder};
    float least = sign * (float)km_option_number(&bounds, low, -sign * INFINITY);
    return km_clamp(call->p, x, least, (float)km_option_number(&bounds, high, INFINITY));
}

static km_value *adjust(km_call *call, const km_value *x, unsigned axes, const km_shape *shape,
                        km_value **mean, km_value *factor)
{
    km_program *p = call->p;
    km_frozen(call, "moving_stddev", KM_FLOAT32, *shape, "ones");
    km_value *center = km_frozen(call, "renorm_mean", KM_FLOAT32, *shape, "zeros");
    km_value *spread = km_frozen(call, "renorm_stddev", KM_FLOAT32, *shape, "ones");
    if (!call->training || !call->layer->trainable) return factor;
    float least = sqrtf((float)km_option_number(call, "epsilon", 1e-3));
    spread = km_clamp(p, km_along_axes(p, spread, x, axes), least, INFINITY);
    km_value *ratio = km_divide(p, km_scalar(p, 1), km_multiply(p, factor, spread));
    km_value *shift =
        km_divide(p, km_subtract(p, *mean, km_along_axes(p, center, x, axes)), spread);
    factor = km_multiply(p, factor, clipped(call, ratio, "rmin", 1, "rmax"));
    *mean = km_subtract(p, *mean, km_divide(p, clipped(call, shift, "dmax", -1, "dmax"), factor));
    return factor;
}

const km_feature km_batch_renormalization = {km_renormalizer_role,
                                             &(const km_renormalizer){adjust}};
