#include "tensorflow/lower.h"

km_value *km_tf_recognize(km_program *p, km_value *x)
{
    (void)p;
    return x;
}

km_value **km_tf_recognize_loop(km_program *p, km_program *test, km_program *body,
                                km_value **operands, int count)
{
    return km_loop(p, test, body, operands, count, INT32_MAX)->outputs;
}
