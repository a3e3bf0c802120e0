/* Rewriting a lowered program, and giving its values their places. No pass knows a back end. */
#pragma once

#include "ir/program.h"
#include "passes/planner.h"

/* Prunes and fuses the program and those inside it, and settles which values share a buffer. */
void km_optimize(km_program *p);

/* A pass that only some modules have. It runs after fusing. */
typedef struct {
    void (*run)(km_program *p);
} km_pass;
extern km_role km_passes_role;

/* Leaves only the steps that an output or an effect needs at run time, and counts readers. */
void km_prune(km_program *p);

/* Sets `confines_rounding` where a convolution needs it. Run it before fusing. */
void km_confine_rounding(km_program *p);

/* Whether a convolution has the window and the channels for Winograd's method, and may round so. */
bool km_allows_winograd(const km_step *step);

/* Merges padding into windows, and scales, biases, residuals and activations into epilogues. */
void km_fuse_epilogues(km_program *p);

/* Joins chains of element-wise steps into expressions. */
void km_fuse_expressions(km_program *p);

/* Lets the steps before a strided 1 x 1 convolution leave out the pixels that it skips. */
void km_advance_strides(km_program *p);

/* Lets a depthwise convolution and the products beside it run by bands of rows. */
void km_fuse_bands(km_program *p);

/* Lets a convolution that allows Winograd's method read through upsampling and concatenation. */
void km_fuse_sources(km_program *p);

/* Lists the origins of `merged` among those of the step that now does its work. */
void km_note_fused(km_step *step, const km_step *merged);

/* Gives each value that is not static a buffer. `owner` is the branch or loop that holds `p`. */
void km_share_buffers(km_program *p, const km_step *owner);

/*
 * Sets the offsets of the program's own buffers, and returns the size of their block. `scratch` has
 * a buffer for each step, of which the back end has set the `bytes`.
 */
uint64_t km_lay_out(km_program *p, km_buffer *scratch);

/*
 * For a symbolic program whose inputs have an unknown batch: the elements in one row of its largest
 * value, or 0 when a row of the outputs may depend on other rows.
 */
int64_t km_independent_row_size(km_program *p);
