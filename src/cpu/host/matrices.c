/* Factoring matrices, and solving with the factors. Signs and pivots are those of LAPACK. */
#include "ir/matrices.h"

#include "cpu/jobs.h"

#include <math.h>
#include <string.h>

typedef struct {
    float *data;
    int rows, columns;
} matrix;

static matrix matrix_at(const km_value *batch, size_t index)
{
    int rows = km_dim(batch, -2), columns = km_dim(batch, -1);
    return (matrix){(float *)batch->data + index * rows * columns, rows, columns};
}

static float *row_of(matrix m, size_t row) { return m.data + row * m.columns; }
static size_t bytes_of(matrix m) { return sizeof(float) * m.rows * m.columns; }

static void subtract_multiple(float *from, const float *row, float factor, int count)
{
    for (int i = 0; i < count; i++) from[i] -= factor * row[i];
}

/* As in TensorFlow, a matrix that is not positive definite gives a triangle of NaN. */
static void cholesky(matrix a, matrix lower)
{
    memset(lower.data, 0, bytes_of(lower));
    bool is_definite = true;
    for (int i = 0; i < a.rows; i++) {
        float *own = row_of(lower, i);
        for (int j = 0; j <= i; j++) {
            const float *other = row_of(lower, j);
            double rest = row_of(a, i)[j];
            for (int k = 0; k < j; k++) rest -= (double)own[k] * other[k];
            own[j] = (float)(j < i ? rest / other[j] : sqrt(rest));
        }
        is_definite &= own[i] > 0;
    }
    for (int i = 0; i < a.rows && !is_definite; i++)
        for (int j = 0; j <= i; j++) row_of(lower, i)[j] = NAN;
}

#define SWAP(type, a, b)                                                                           \
    do {                                                                                           \
        type kept = (a);                                                                           \
        (a) = (b);                                                                                 \
        (b) = kept;                                                                                \
    } while (0)

/* In place. Returns the sign of the rows' new order. */
static float eliminate(matrix a, int32_t *order)
{
    float sign = 1;
    for (int i = 0; i < a.rows; i++) order[i] = i;
    for (int k = 0; k < a.rows; k++) {
        int best = k;
        for (int i = k + 1; i < a.rows; i++)
            if (fabsf(row_of(a, i)[k]) > fabsf(row_of(a, best)[k])) best = i;
        float *pivot = row_of(a, k);
        if (best != k) {
            for (int j = 0; j < a.columns; j++) SWAP(float, pivot[j], row_of(a, best)[j]);
            SWAP(int32_t, order[k], order[best]);
            sign = -sign;
        }
        for (int i = k + 1; i < a.rows && pivot[k] != 0; i++) {
            float *row = row_of(a, i);
            row[k] /= pivot[k];
            subtract_multiple(row + k + 1, pivot + k + 1, row[k], a.columns - k - 1);
        }
    }
    return sign;
}

/* Applies I - weight v v' to the columns from `first` on. v is 1, then column k of `mirrors`. */
static void reflect(matrix target, int first, matrix mirrors, int k, float weight)
{
    for (int j = first; j < target.columns; j++) {
        double along = row_of(target, k)[j];
        for (int i = k + 1; i < target.rows; i++)
            along += (double)row_of(mirrors, i)[k] * row_of(target, i)[j];
        float scale = (float)(along * weight);
        row_of(target, k)[j] -= scale;
        for (int i = k + 1; i < target.rows; i++)
            row_of(target, i)[j] -= scale * row_of(mirrors, i)[k];
    }
}

/* Householder's method. `a` ends with R above its diagonal, and the mirrors below it. */
static void orthogonalize(matrix a, float *weights, matrix q, matrix r)
{
    int steps = km_min(a.rows, a.columns);
    for (int k = 0; k < steps; k++) {
        double head = row_of(a, k)[k], tail = 0;
        for (int i = k + 1; i < a.rows; i++) tail += (double)row_of(a, i)[k] * row_of(a, i)[k];
        weights[k] = 0;
        if (tail == 0) continue;
        double image = (head >= 0 ? -1 : 1) * sqrt(head * head + tail);
        for (int i = k + 1; i < a.rows; i++) row_of(a, i)[k] /= (float)(head - image);
        weights[k] = (float)((image - head) / image);
        row_of(a, k)[k] = (float)image;
        reflect(a, k + 1, a, k, weights[k]);
    }
    for (int i = 0; i < r.rows; i++)
        for (int j = 0; j < r.columns; j++) row_of(r, i)[j] = j < i ? 0 : row_of(a, i)[j];
    memset(q.data, 0, bytes_of(q));
    for (int i = 0; i < q.columns; i++) row_of(q, i)[i] = 1;
    for (int k = steps; k-- > 0;) reflect(q, k, a, k, weights[k]);
}

/* In place of `x`, which starts as the right-hand side. */
static void substitute(matrix a, matrix x, km_triangle triangle)
{
    bool is_upper = triangle == KM_UPPER;
    for (int step = 0; step < a.rows; step++) {
        int i = is_upper ? a.rows - 1 - step : step, first = is_upper ? i + 1 : 0;
        const float *factors = row_of(a, i);
        for (int j = first; j < first + step; j++)
            subtract_multiple(row_of(x, i), row_of(x, j), factors[j], x.columns);
        if (triangle == KM_UNIT_LOWER) continue;
        for (int j = 0; j < x.columns; j++) row_of(x, i)[j] /= factors[i];
    }
}

static void prepare_matrices(km_program *p, km_job *job)
{
    (void)p;
    const km_value *a = job->inputs[0];
    if (((const km_matrix_work *)job->attributes)->op == KM_QR)
        job->scratch_bytes =
            km_tensor_bytes(KM_FLOAT32, &KM_SHAPE(km_size_plus(km_dim(a, -2), 1), km_dim(a, -1)));
}

static matrix copied(matrix from, float *to)
{
    return (matrix){memcpy(to, from.data, bytes_of(from)), from.rows, from.columns};
}

static void run_matrices(km_job *job)
{
    const km_matrix_work *how = job->attributes;
    const km_value *batch = job->inputs[0];
    size_t count = km_shape_product(&batch->shape, 0, km_rank(batch) - 2);
    for (size_t at = 0; at < count; at++) {
        matrix a = matrix_at(batch, at), out = matrix_at(job->outputs[0], at);
        switch (how->op) {
        case KM_CHOLESKY: cholesky(a, out); break;
        case KM_LU:
            ((float *)job->outputs[2]->data)[at] =
                eliminate(copied(a, out.data), (int32_t *)job->outputs[1]->data + at * a.rows);
            break;
        case KM_QR:
            a = copied(a, job->scratch);
            orthogonalize(a, row_of(a, a.rows), out, matrix_at(job->outputs[1], at));
            break;
        case KM_SUBSTITUTE:
            substitute(a, copied(matrix_at(job->inputs[1], at), out.data), how->triangle);
            break;
        }
    }
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_MATRICES, run_matrices, prepare_matrices},
    {0},
};
const km_feature km_cpu_matrices = {km_cpu_role, PRIMITIVES};
