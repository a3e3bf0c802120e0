#include "tensor/complex.h"

km_value *km_complex_part(km_program *p, km_value *x, int part)
{
    if (x->dtype != KM_COMPLEX64) return part ? km_fill(p, x->dtype, x->shape, 0) : x;
    km_shape shape = x->shape;
    km_shape_append(&shape, 2);
    return km_squeeze(p, km_slice(p, km_reinterpret(p, x, KM_FLOAT32, shape), -1, part, 1, 1), -1);
}

km_spectrum km_complex_parts(km_program *p, km_value *x)
{
    return (km_spectrum){km_complex_part(p, x, 0), km_complex_part(p, x, 1)};
}

km_value *km_complex(km_program *p, km_value *real, km_value *imaginary)
{
    km_shape shape = km_broadcast_shapes(&real->shape, &imaginary->shape);
    km_value *parts[] = {km_broadcast(p, km_cast(p, real, KM_FLOAT32), shape),
                         km_broadcast(p, km_cast(p, imaginary, KM_FLOAT32), shape)};
    return km_reinterpret(p, km_stack(p, parts, 2, -1), KM_COMPLEX64, shape);
}

km_value *km_conjugate(km_program *p, km_value *x)
{
    if (x->dtype != KM_COMPLEX64) return x;
    km_spectrum z = km_complex_parts(p, x);
    return km_complex(p, z.real, km_affine(p, z.imaginary, -1, 0));
}

km_value *km_complex_exp(km_program *p, km_value *x)
{
    km_spectrum z = km_complex_parts(p, x);
    km_value *length = km_unary(p, KM_EXP, z.real);
    km_value *real = km_multiply(p, length, km_unary(p, KM_COS, z.imaginary));
    return km_complex(p, real, km_multiply(p, length, km_unary(p, KM_SIN, z.imaginary)));
}

km_value *km_complex_product(km_program *p, km_value *a, km_value *b,
                             km_value *(*product)(km_program *p, km_value *a, km_value *b))
{
    km_spectrum x = km_complex_parts(p, a), y = km_complex_parts(p, b);
    km_value *real =
        km_subtract(p, product(p, x.real, y.real), product(p, x.imaginary, y.imaginary));
    return km_complex(p, real,
                      km_add(p, product(p, x.real, y.imaginary), product(p, x.imaginary, y.real)));
}

/* Dividing by the divisor's length twice keeps its square from overflowing. */
static km_value *quotient(km_program *p, km_value *a, km_value *b)
{
    km_spectrum y = km_complex_parts(p, b);
    km_value *length = km_binary(p, KM_HYPOT, y.real, y.imaginary);
    km_value *turn = km_complex(p, km_divide(p, y.real, length), km_divide(p, y.imaginary, length));
    km_spectrum z =
        km_complex_parts(p, km_complex_product(p, a, km_conjugate(p, turn), km_multiply));
    return km_complex(p, km_divide(p, z.real, length), km_divide(p, z.imaginary, length));
}

km_value *km_any_binary(km_program *p, km_scalar_op op, km_value *a, km_value *b)
{
    if (a->dtype != KM_COMPLEX64 && b->dtype != KM_COMPLEX64) return km_binary(p, op, a, b);
    if (op == KM_MULTIPLY) return km_complex_product(p, a, b, km_multiply);
    if (op == KM_DIVIDE) return quotient(p, a, b);
    bool compares = op == KM_EQUAL || op == KM_NOT_EQUAL;
    if (!compares && op != KM_ADD && op != KM_SUBTRACT) return km_binary(p, op, a, b); /* fails */
    km_spectrum x = km_complex_parts(p, a), y = km_complex_parts(p, b);
    km_value *real = km_binary(p, op, x.real, y.real);
    km_value *imaginary = km_binary(p, op, x.imaginary, y.imaginary);
    return compares ? km_binary(p, op == KM_EQUAL ? KM_AND : KM_OR, real, imaginary)
                    : km_complex(p, real, imaginary);
}
