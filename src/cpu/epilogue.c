#include "cpu/epilogue.h"

#include "cpu/kernels/gemm.h"
#include "cpu/statics.h"

static const float *spread(km_program *p, km_job *job, int input, float absent)
{
    km_value *vector = job->inputs[input];
    int columns = job->step->columns, given = vector ? km_count(vector) : 1;
    float *values = KM_ARRAY(p->arena, float, km_packed_floats(1, columns) + 4);
    values[0] = absent;
    if (vector) km_evaluate(vector, values);
    for (int at = given; at < columns; at++) values[at] = values[at - given];
    job->packed |= 1U << input;
    return values;
}

km_epilogue km_prepare_epilogue(km_program *p, km_job *job, bool needs_scale)
{
    km_activation activation = job->step->activation;
    km_epilogue epilogue = km_plain_epilogue();
    if (needs_scale || job->inputs[KM_SCALE] || job->inputs[KM_BIAS]) {
        epilogue.scale = spread(p, job, KM_SCALE, 1);
        epilogue.bias = spread(p, job, KM_BIAS, -0.0F);
    }
    if (activation.kind == KM_CLAMP) {
        epilogue.low = activation.a;
        epilogue.high = activation.b;
    } else {
        epilogue.later = activation;
    }
    return epilogue;
}
