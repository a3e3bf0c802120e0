/*
 * Finding the convolutions that must keep each output's rounding to its own window. Raw inputs may
 * hold values of any size side by side, and some steps turn noise around zero into a large error.
 */
#include "passes/passes.h"

static bool magnifies_noise(const km_step *step)
{
    km_primitive primitive = step->primitive;
    if (primitive != KM_ELEMENTWISE)
        return primitive == KM_STANDARDIZE || primitive == KM_ARGMAX || primitive >= KM_SORT ||
               km_inner_program(step, 0);
    km_scalar_op op = ((km_expression *)step->attributes)->terms->op;
    if (op == KM_DIVIDE) return !step->inputs[1]->is_static;
    if (km_is_activation(op)) return op >= KM_LOG && op != KM_ABS;
    return op >= KM_EQUAL && op != KM_SELECT;
}

/* A step with an epilogue mixes or rescales all that it reads, so neither property passes it. */
void km_confine_rounding(km_program *p)
{
    KM_EACH (km_value, input, p->inputs) input->is_raw = true;
    KM_EACH (km_step, step, p->steps) {
        if (step->primitive == KM_CONVOLUTION)
            ((km_sliding *)step->attributes)->confines_rounding = step->inputs[KM_SOURCE]->is_raw;
        int sources = step->primitive == KM_GATHER ? 1 : step->input_count;
        for (int i = 0; i < sources && !(step->flags & KM_HAS_EPILOGUE); i++)
            for (int o = 0; o < step->output_count && step->inputs[i]; o++)
                step->outputs[o]->is_raw |= step->inputs[i]->is_raw;
    }
    /* What reads the results of a branch or a loop is out of sight. */
    KM_EACH (km_value, output, p->outputs) output->is_magnified = p != p->root;
    for (int at = p->steps.count; at-- > 0;) {
        km_step *step = p->steps.items[at];
        bool is_magnified = false;
        for (int i = 0; i < step->output_count; i++) is_magnified |= step->outputs[i]->is_magnified;
        if (step->primitive == KM_CONVOLUTION)
            ((km_sliding *)step->attributes)->confines_rounding |= is_magnified;
        if (!magnifies_noise(step) && (!is_magnified || step->flags & KM_HAS_EPILOGUE)) continue;
        for (int i = 0; i < step->input_count; i++)
            if (step->inputs[i]) step->inputs[i]->is_magnified = true;
    }
}

static bool is_plain_3(const km_window_axis *axis)
{
    return axis->size == 3 && axis->stride == 1 && axis->dilation == 1;
}

bool km_allows_winograd(const km_step *step)
{
    enum { FEWEST_CHANNELS = 8 };
    const km_sliding *s = step->attributes;
    return s->depth.size == 1 && is_plain_3(&s->height) && is_plain_3(&s->width) &&
           s->groups == 1 && km_min(s->channels, step->columns) >= FEWEST_CHANNELS &&
           !s->confines_rounding && !(step->program->root->disabled_passes & KM_PASS_WINOGRAD);
}
