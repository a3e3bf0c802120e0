#include "passes/passes.h"

km_role km_passes_role = "passes";

void km_note_fused(km_step *step, const km_step *merged)
{
    km_arena *arena = step->program->arena;
    if (merged->origin) km_list_add(arena, &step->fused, (void *)merged->origin);
    KM_EACH (km_origin, origin, merged->fused) km_list_add(arena, &step->fused, origin);
}

static void optimize(km_program *p, const km_step *owner)
{
    km_prune(p);
    km_confine_rounding(p);
    if (!(p->root->disabled_passes & KM_PASS_FUSE)) {
        km_fuse_epilogues(p);
        km_fuse_expressions(p);
        km_advance_strides(p);
        if (!(p->root->disabled_passes & KM_PASS_BANDS)) {
            km_fuse_bands(p);
            km_fuse_sources(p);
        }
    }
    KM_EACH_ROW (km_pass, pass, km_passes_role, run) pass->run(p);
    km_share_buffers(p, owner);
    KM_EACH (km_step, step, p->steps)
        for (int i = 0; km_inner_program(step, i); i++) optimize(km_inner_program(step, i), step);
}

void km_optimize(km_program *p) { optimize(p, NULL); }
