/* Windows that keep channels apart: depthwise convolution, pooling, and adding overlaps. */
#include "gpu/dispatch.h"

KM_GPU_KNOWS(km_sliding, 27);

int km_gpu_window(km_gpu_dispatch *d, const km_sliding *sliding)
{
    const km_window_axis *z = &sliding->depth, *y = &sliding->height, *x = &sliding->width;
    const char *vector = "const %s = vec3(%d, %d, %d);\n";
    km_gpu_print(d, vector, "WINDOW", z->size, y->size, x->size);
    km_gpu_print(d, vector, "STRIDE", z->stride, y->stride, x->stride);
    km_gpu_print(d, vector, "DILATION", z->dilation, y->dilation, x->dilation);
    km_gpu_print(d, vector, "BEFORE", z->before, y->before, x->before);
    /* Dividing by a constant is much cheaper, and kernels divide by these for each tap. */
    km_gpu_print(d, vector, "IN", z->in, y->in, x->in);
    km_gpu_print(d, vector, "OUT", z->out, y->out, x->out);
    km_gpu_constant(d, "CHANNELS", sliding->channels);
    return z->size * y->size * x->size;
}

/* A thread has four channels of one pixel of the result. */
static void launch_pixels(km_gpu_dispatch *d, const km_step *step)
{
    const km_sliding *sliding = step->attributes;
    km_gpu_window(d, sliding);
    km_gpu_read(d, "x", step->inputs[0], sliding->channels);
    int pixels = km_count(step->outputs[0]) / sliding->channels;
    km_gpu_launch_each(d, pixels * km_divide_up(sliding->channels, 4));
}

static void plan_depthwise(km_gpu_plan *plan, const km_step *step)
{
    km_gpu_dispatch *d = km_gpu_new_dispatch(plan, "window epilogue depthwise");
    km_gpu_read(d, "kernel", step->inputs[KM_KERNEL], step->columns);
    km_gpu_epilogue(d, step, step->columns);
    launch_pixels(d, step);
}

static void plan_pool(km_gpu_plan *plan, const km_step *step)
{
    const km_sliding *sliding = step->attributes;
    km_gpu_dispatch *d = km_gpu_new_dispatch(plan, "window pool");
    km_gpu_flag(d, "IS_MAX", sliding->pooling == KM_MAX);
    km_gpu_flag(d, "PADS_WITH_ZEROS", sliding->pads_with_zeros);
    km_gpu_write(d, "out", step->outputs[0], sliding->channels);
    launch_pixels(d, step);
}

static void plan_overlap_add(km_gpu_plan *plan, const km_step *step)
{
    const km_sliding *sliding = step->attributes;
    km_gpu_dispatch *d = km_gpu_new_dispatch(plan, "window overlap");
    km_gpu_read(d, "bias", step->inputs[1], sliding->channels);
    km_gpu_write(d, "out", step->outputs[0], sliding->channels);
    launch_pixels(d, step);
}

static const km_gpu_primitive PRIMITIVES[] = {
    {KM_DEPTHWISE, plan_depthwise},
    {KM_POOL, plan_pool},
    {KM_OVERLAP_ADD, plan_overlap_add},
    {0},
};
const km_feature km_gpu_channelwise = {km_gpu_role, PRIMITIVES};
