/* The host step that factors matrices of floats. Axes before the last two are a batch. */
#pragma once

#include "ir/program.h"

typedef enum { KM_LOWER, KM_UNIT_LOWER, KM_UPPER } km_triangle; /* the rest is never read */

typedef struct {
    enum { KM_CHOLESKY, KM_LU, KM_QR, KM_SUBSTITUTE } op;
    km_triangle triangle; /* for KM_SUBSTITUTE */
} km_matrix_work;

km_value *km_cholesky(km_program *p, km_value *x); /* of its lower triangle */

/* The rows of the matrix, in `order`, are L U. */
typedef struct {
    km_value *factors; /* U, with L below its diagonal; the diagonal of L is all ones */
    km_value *order;   /* int32s */
    km_value *sign;    /* of that permutation */
} km_lu_factors;

km_lu_factors km_lu(km_program *p, km_value *x);

typedef struct {
    km_value *q, *r;
} km_qr_factors;

km_qr_factors km_qr(km_program *p, km_value *x, bool is_full); /* a full Q is square */

/* The x for which that triangle of `a`, times x, is `b`. The two batches broadcast. */
km_value *km_solve_triangle(km_program *p, km_value *a, km_value *b, km_triangle triangle);
