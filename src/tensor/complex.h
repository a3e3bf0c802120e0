/* Complex numbers, computed on their two parts. An operand may be real. */
#pragma once

#include "tensor/tensor.h"

km_value *km_complex_part(km_program *p, km_value *x, int part); /* 0 is real, 1 imaginary */
km_spectrum km_complex_parts(km_program *p, km_value *x);
km_value *km_complex(km_program *p, km_value *real, km_value *imaginary); /* they broadcast */
km_value *km_conjugate(km_program *p, km_value *x);
km_value *km_complex_exp(km_program *p, km_value *x);

/* km_binary(), which also adds, subtracts, multiplies, divides and compares complex numbers. */
km_value *km_any_binary(km_program *p, km_scalar_op op, km_value *a, km_value *b);

/* `product` multiplies two real tensors, element by element or as matrices. */
km_value *km_complex_product(km_program *p, km_value *a, km_value *b,
                             km_value *(*product)(km_program *p, km_value *a, km_value *b));
