/*
 * The WebGPU back end. A pass takes the steps that a device can run out of a program, and turns
 * them into dispatches. Each stretch of them, a segment, stays in the program as one KM_KEEP step,
 * whose inputs are uploaded and whose outputs are read back. The CPU compiles what is left as it
 * does any program. Nothing here touches a device: js/webgpu does that.
 */
#pragma once

#include "base/text.h"
#include "ir/program.h"

/* Among a program's `disabled_passes`, this lets the pass run. */
enum { KM_PASS_STAY_ON_CPU = 1 << 8 };

/* These keep within WebGPU's default limits. */
enum {
    KM_GPU_BINDINGS = 8,    /* storage buffers in one dispatch */
    KM_GPU_ALIGNMENT = 256, /* of a binding's offset, in bytes */
    KM_GPU_GRID = 32768     /* workgroups along the first axis of a dispatch */
};

/*
 * The most that one binding holds. On the device every element is a 32-bit word, except that an
 * int64 is two, and a tensor is cut into pages of this many.
 */
extern int km_gpu_page_words;

typedef struct {
    km_value *value;
    int first, count;  /* in words */
    km_buffer *buffer; /* NULL for a static value, which has a buffer of its own */
} km_gpu_page;

typedef struct {
    km_gpu_page *page;
    bool is_wide; /* an array of vectors of four */
} km_gpu_binding;

typedef struct km_gpu_plan km_gpu_plan;

/* One launch of a shader, whose source is `header` and then the named files of kernels/. */
typedef struct {
    km_gpu_plan *plan;
    km_arena *arena;
    const char *files;
    km_text header, size_names;
    int sizes[KM_GPU_ALIGNMENT / 4], size_count; /* binding 0, the uniform `size` */
    km_gpu_binding bindings[KM_GPU_BINDINGS];    /* from binding 1 */
    int binding_count, groups;
} km_gpu_dispatch;

typedef struct {
    km_gpu_plan *plan;
    const km_step *step;
    int start;                  /* the number of dispatches before it */
    km_list dispatches;         /* of km_gpu_dispatch */
    km_list uploads, downloads; /* of km_gpu_page */
} km_gpu_segment;

struct km_gpu_plan {
    km_program *program;
    int serial; /* never the same for two plans */
    km_list segments;
    km_gpu_page *fault; /* a word that a kernel sets on an index out of range; or NULL */
    uint64_t bytes;     /* of the block that its buffers lie in */

    /* While it is made. */
    km_map tensors;
    km_list buffers;
    int dispatch_count;
    int spare_bindings; /* that the step at hand could do without */

    km_arena *frame_arena; /* of the last km_gpu_read_frame() */
};

/* NULL for any other step. */
km_gpu_segment *km_gpu_segment_of(const km_step *step);

/* NULL when the device has no part in the program. */
km_gpu_plan *km_gpu_plan_of(const km_program *p);

/* How a texture becomes an input. */
typedef struct {
    int width, height;               /* of the texture */
    int framed_width, framed_height; /* its middle is cut or padded to these, and then resized */
    km_interpolation method;
    int antialias, is_channels_first;
    float colours[20]; /* as km_map_colours() takes them */
} km_gpu_frame;

/* Whether the program's one input goes to the first segment and nowhere else. */
bool km_gpu_only_uploads_input(const km_gpu_plan *plan);

/* A dispatch to run in place of that upload. It lasts until the next call. */
km_gpu_dispatch *km_gpu_read_frame(km_gpu_plan *plan, const km_gpu_frame *frame);
