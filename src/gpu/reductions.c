/* Work along an axis. */
#include "gpu/dispatch.h"

KM_GPU_KNOWS(km_reducing, 4);
KM_GPU_KNOWS(km_scanning, 3);
KM_GPU_KNOWS(km_seeking, 3);

/* Declares T, `combine`, and `neutral`, which changes nothing that it is combined with. */
static void print_reduction(km_gpu_dispatch *d, km_reduction kind, km_dtype dtype)
{
    typedef struct {
        const char *combined, *neutral;
    } texts;
    static const texts KINDS[][2] = {
        [KM_SUM] = {{"a + b", "0"}, {"a + b", "0"}},
        [KM_MEAN] = {{"a + b", "0"}, {"a + b", "0"}},
        [KM_MAX] = {{"larger(a, b)", "-infinity()"}, {"max(a, b)", "LEAST"}},
        [KM_MIN] = {{"smaller(a, b)", "infinity()"}, {"min(a, b)", "~LEAST"}},
        [KM_PRODUCT] = {{"a * b", "1"}, {"a * b", "1"}},
    };
    texts own = KINDS[kind][dtype != KM_FLOAT32];
    km_gpu_element(d, dtype);
    km_gpu_print(d,
                 "fn combine(a: T, b: T) -> T { return %s; }\nfn neutral() -> T { return %s; }\n",
                 own.combined, own.neutral);
}

static void plan_reduce(km_gpu_plan *plan, const km_step *step)
{
    const km_reducing *how = step->attributes;
    km_value *x = step->inputs[0], *out = step->outputs[0];
    int inner = km_shape_product(&x->shape, how->to, km_rank(x));
    km_gpu_dispatch *d = km_gpu_new_dispatch(plan, "reduce");
    print_reduction(d, how->kind, x->dtype);
    km_gpu_flag(d, "IS_MEAN", how->kind == KM_MEAN);
    km_gpu_flag(d, "SQUARES", how->squares);
    km_value *centre = step->input_count > 1 ? step->inputs[1] : NULL;
    km_gpu_read_mapped(d, "centre", centre, 0,
                       km_gpu_broadcasting(centre ? &centre->shape : &KM_SCALAR, &out->shape));
    km_gpu_read(d, "x", x, 0);
    km_gpu_write(d, "out", out, 0);
    km_gpu_size(d, "inner", inner);
    km_gpu_launch_lanes(d, km_count(out), km_count(x) / km_count(out), inner == 1);
}

static void plan_scan(km_gpu_plan *plan, const km_step *step)
{
    const km_scanning *how = step->attributes;
    km_value *x = step->inputs[0];
    km_gpu_dispatch *d = km_gpu_new_dispatch(plan, "scan");
    print_reduction(d, how->kind, x->dtype);
    km_gpu_flag(d, "IS_EXCLUSIVE", how->is_exclusive);
    km_gpu_flag(d, "IS_SUM", how->kind == KM_SUM);
    km_gpu_read(d, "x", x, 0);
    km_gpu_write(d, "out", step->outputs[0], 0);
    km_gpu_size(d, "length", km_dim(x, -1));
    km_gpu_launch_each(d, km_count(x) / km_dim(x, -1));
}

static void plan_argmax(km_gpu_plan *plan, const km_step *step)
{
    const km_seeking *how = step->attributes;
    km_gpu_dispatch *d = km_gpu_new_dispatch(plan, "argmax");
    km_gpu_flag(d, "IS_LARGEST", how->is_largest);
    km_gpu_flag(d, "TELLS_ZEROS_APART", how->tells_zeros_apart);
    km_gpu_read(d, "x", step->inputs[0], 0);
    km_gpu_write(d, "out", step->outputs[0], 0);
    km_gpu_launch_lanes(d, km_count(step->outputs[0]), km_dim(step->inputs[0], -1), true);
}

static void plan_rows(km_gpu_plan *plan, const km_step *step)
{
    bool is_softmax = step->primitive == KM_SOFTMAX;
    km_gpu_dispatch *d = km_gpu_new_dispatch(plan, "epilogue normalize");
    km_gpu_flag(d, "IS_SOFTMAX", is_softmax);
    km_gpu_print(d, "fn epsilon() -> f32 { return %s; }\n",
                 km_gpu_float(d, is_softmax ? 0 : *(const float *)step->attributes));
    km_gpu_read(d, "x", step->inputs[KM_SOURCE], step->columns);
    km_gpu_epilogue(d, step, step->columns);
    km_gpu_launch_lanes(d, km_count(step->outputs[0]) / step->columns, step->columns, true);
}

static const km_gpu_primitive PRIMITIVES[] = {
    {KM_REDUCE, plan_reduce, .reads_once = true},
    {KM_SCAN, plan_scan, .reads_once = true},
    {KM_ARGMAX, plan_argmax, .reads_once = true},
    {KM_SOFTMAX, plan_rows},
    {KM_STANDARDIZE, plan_rows},
    {0},
};
const km_feature km_gpu_reductions = {km_gpu_role, PRIMITIVES};
