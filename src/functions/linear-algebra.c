/* Factors, determinants, inverses and linear systems, for batches of real matrices. */
#include "functions/function.h"
#include "ir/matrices.h"

static km_value *transposed(km_program *p, km_value *x) { return km_move_axis(p, x, -1, -2); }

static km_value *read_matrices(km_fn *f)
{
    km_value *x = km_fn_floats(f, KM_FIRST);
    km_fn_need_rank(f, x, 2, KM_MAX_RANK);
    return km_fn_flag(f, "adjoint") ? transposed(f->p, x) : x;
}

static km_value *diagonal_of(km_fn *f, km_value *x)
{
    km_arg matrices = km_tensor_arg(x);
    return km_call_path(f->caller, "tf.linalg.diag_part", &matrices, 1).value;
}

static km_value *identity_like(km_program *p, const km_value *x)
{
    km_value *places = km_iota(p, km_dim(x, -1));
    km_value *is_diagonal = km_binary(p, KM_EQUAL, km_expand_dims(p, places, 1), places);
    return km_broadcast(p, km_cast(p, is_diagonal, KM_FLOAT32), x->shape);
}

/* ---- Factors ---- */

static km_value *cholesky(km_fn *f)
{
    km_value *x = km_cholesky(f->p, read_matrices(f));
    if (f->library == KM_KERAS_OPS)
        x = km_fn_checked(f, x, km_binary(f->p, KM_EQUAL, x, x), "positive definite matrices");
    return km_fn_flag(f, "upper") ? transposed(f->p, x) : x;
}

static km_lu_factors invertible_factors(km_fn *f)
{
    km_lu_factors lu = km_lu(f->p, read_matrices(f));
    lu.factors = km_fn_checked(f, lu.factors, diagonal_of(f, lu.factors), "invertible matrices");
    return lu;
}

static km_value *lu_factors(km_fn *f)
{
    km_lu_factors lu = invertible_factors(f);
    km_value *order = km_cast(f->p, lu.order, km_fn_dtype(f, "output_idx_type", KM_INT32));
    return km_fn_return_named(f, "lu p", (km_value *[]){lu.factors, order});
}

static km_value *qr_factors(km_fn *f)
{
    bool is_full = km_fn_given(f, "mode")
                       ? km_equal(km_fn_choice(f, "mode", "reduced complete"), "complete")
                       : km_fn_flag(f, "full_matrices");
    km_qr_factors qr = km_qr(f->p, read_matrices(f), is_full);
    return km_fn_return_named(f, "q r", (km_value *[]){qr.q, qr.r});
}

/* ---- Determinants ---- */

static km_value *along_last(km_program *p, km_reduction kind, km_value *x)
{
    return km_reduce(p, kind, x, km_last_axis(x), false);
}

enum { PLAIN, AS_SIGN_AND_LOG };

/* By logarithms, so that no partial product overflows. */
static km_value *determinant(km_fn *f)
{
    km_program *p = f->p;
    km_lu_factors lu = km_lu(p, read_matrices(f));
    km_value *pivots = diagonal_of(f, lu.factors);
    km_value *results[] = {
        km_multiply(p, lu.sign, along_last(p, KM_PRODUCT, km_unary(p, KM_SIGN, pivots))),
        along_last(p, KM_SUM, km_unary(p, KM_LOG, km_unary(p, KM_ABS, pivots))),
    };
    if (f->variant == PLAIN) return km_multiply(p, results[0], km_unary(p, KM_EXP, results[1]));
    return km_fn_return_named(f, "sign log_abs_determinant", results);
}

static km_value *log_determinant(km_fn *f)
{
    km_program *p = f->p;
    km_value *roots = diagonal_of(f, km_cholesky(p, read_matrices(f)));
    return km_affine(p, along_last(p, KM_SUM, km_unary(p, KM_LOG, roots)), 2, 0);
}

/* ---- Solving ---- */

static km_value *solved(km_fn *f, km_value *b)
{
    km_program *p = f->p;
    km_lu_factors lu = invertible_factors(f);
    int rows = km_rank(lu.factors) - 2;
    if (km_rank(b) != rows + 2 || !km_sizes_agree(km_dim(b, rows), km_dim(lu.factors, rows)))
        km_fn_refuse(f, KM_SECOND, "the matrices' batch and rows");
    b = km_batched_gather(p, b, lu.order, (km_gathering){.axis = rows, .batch_axes = rows});
    b = km_solve_triangle(p, lu.factors, b, KM_UNIT_LOWER);
    return km_solve_triangle(p, lu.factors, b, KM_UPPER);
}

static km_value *inverse(km_fn *f) { return solved(f, identity_like(f->p, read_matrices(f))); }

static km_value *solved_by_triangle(km_fn *f, km_value *b)
{
    bool is_lower = km_fn_flag(f, "lower") != km_fn_flag(f, "adjoint");
    return km_solve_triangle(f->p, read_matrices(f), b, is_lower ? KM_LOWER : KM_UPPER);
}

enum { GENERAL, TRIANGULAR };

/* keras.ops also takes a vector for each matrix. */
static km_value *solve(km_fn *f)
{
    km_value *b = km_fn_floats(f, KM_SECOND);
    bool is_vector =
        f->library == KM_KERAS_OPS && km_rank(b) == km_rank(km_fn_tensor(f, KM_FIRST)) - 1;
    if (is_vector) b = km_expand_dims(f->p, b, -1);
    b = f->variant == TRIANGULAR ? solved_by_triangle(f, b) : solved(f, b);
    return is_vector ? km_squeeze(f->p, b, -1) : b;
}

/* From the Cholesky factor. With no right-hand side, it gives the inverse. */
static km_value *solve_by_cholesky(km_fn *f)
{
    km_program *p = f->p;
    km_value *lower = read_matrices(f);
    if (km_fn_flag(f, "upper")) lower = transposed(p, lower);
    km_value *b = km_fn_given(f, "rhs") ? km_fn_floats(f, "rhs") : identity_like(p, lower);
    b = km_solve_triangle(p, lower, b, KM_LOWER);
    return km_solve_triangle(p, transposed(p, lower), b, KM_UPPER);
}

static const km_function FUNCTIONS[] = {
    {"ops.cholesky", "x upper", cholesky},
    {"tf.cholesky raw.Cholesky", "input", cholesky},
    {"tf.lu raw.Lu", "input output_idx_type", lu_factors},
    {"ops.qr", "x mode=reduced", qr_factors},
    {"tf.qr raw.Qr", "input full_matrices", qr_factors},
    {"ops.det tf.det v1.matrix_determinant raw.MatrixDeterminant", "x|input", determinant, PLAIN},
    {"ops.slogdet tf.slogdet raw.LogMatrixDeterminant", "x|input", determinant, AS_SIGN_AND_LOG},
    {"ops.logdet tf.logdet", "x|matrix", log_determinant},
    {"ops.inv tf.linalg.inv v1.matrix_inverse raw.MatrixInverse", "x|input adjoint", inverse},
    {"ops.solve tf.solve v1.matrix_solve raw.MatrixSolve", "a|matrix b|rhs adjoint", solve,
     GENERAL},
    {"ops.solve_triangular", "a b lower", solve, TRIANGULAR},
    {"tf.triangular_solve v1.matrix_triangular_solve raw.MatrixTriangularSolve",
     "matrix rhs lower=true adjoint", solve, TRIANGULAR},
    {"ops.cholesky_inverse", "x upper", solve_by_cholesky},
    {"tf.cholesky_solve", "chol rhs", solve_by_cholesky},
    {0},
};
const km_feature km_linear_algebra_functions = {km_functions_role, FUNCTIONS};
