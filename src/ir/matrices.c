#include "ir/matrices.h"

#include "ir/build.h"

static km_shape batch_of(const km_value *x)
{
    km_shape shape = x->shape;
    for (int i = 0; i < 2; i++) km_shape_remove(&shape, km_axis(-1, shape.rank));
    return shape;
}

static km_shape matrices(km_shape batch, int rows, int columns)
{
    km_shape_append(&batch, rows);
    km_shape_append(&batch, columns);
    return batch;
}

static km_step *begin(km_program *p, km_matrix_work how, km_value *a, km_value *b)
{
    if (km_rank(a) < 2 || (how.op != KM_QR && !km_sizes_agree(km_dim(a, -2), km_dim(a, -1))))
        km_fail(KM_BAD_CONFIG, "expected %smatrices, but got shape %S",
                how.op == KM_QR ? "" : "square ", &a->shape);
    km_step *step = km_step_begin(p, KM_MATRICES, (km_value *[]){a, b}, 2, KM_ATTRIBUTES(how));
    step->keeps_rows = km_rank(a) > 2;
    return step;
}

km_value *km_cholesky(km_program *p, km_value *x)
{
    km_step *step = begin(p, (km_matrix_work){KM_CHOLESKY}, x, NULL);
    km_step_output(step, KM_FLOAT32, x->shape);
    return km_step_end(step);
}

km_lu_factors km_lu(km_program *p, km_value *x)
{
    km_step *step = begin(p, (km_matrix_work){KM_LU}, x, NULL);
    km_shape rows = batch_of(x);
    km_shape_append(&rows, km_dim(x, -2));
    km_lu_factors lu = {0};
    lu.factors = km_step_output(step, KM_FLOAT32, x->shape);
    lu.order = km_step_output(step, KM_INT32, rows);
    lu.sign = km_step_output(step, KM_FLOAT32, batch_of(x));
    km_step_end(step);
    return lu;
}

km_qr_factors km_qr(km_program *p, km_value *x, bool is_full)
{
    km_step *step = begin(p, (km_matrix_work){KM_QR}, x, NULL);
    int rows = km_dim(x, -2), columns = km_dim(x, -1);
    int inner = is_full ? rows : km_min(rows, columns);
    km_qr_factors qr = {0};
    qr.q = km_step_output(step, KM_FLOAT32, matrices(batch_of(x), rows, inner));
    qr.r = km_step_output(step, KM_FLOAT32, matrices(batch_of(x), inner, columns));
    km_step_end(step);
    return qr;
}

km_value *km_solve_triangle(km_program *p, km_value *a, km_value *b, km_triangle triangle)
{
    if (km_min(km_rank(a), km_rank(b)) < 2 || !km_sizes_agree(km_dim(a, -2), km_dim(b, -2)))
        km_fail(KM_BAD_CONFIG, "matrices of shape %S cannot be solved for shape %S", &a->shape,
                &b->shape);
    km_shape first = batch_of(a), second = batch_of(b);
    km_shape batch = km_broadcast_shapes(&first, &second);
    a = km_broadcast(p, a, matrices(batch, km_dim(a, -2), km_dim(a, -1)));
    b = km_broadcast(p, b, matrices(batch, km_dim(b, -2), km_dim(b, -1)));
    km_step *step = begin(p, (km_matrix_work){KM_SUBSTITUTE, triangle}, a, b);
    km_step_output(step, KM_FLOAT32, b->shape);
    return km_step_end(step);
}
