#include "tensorflow/segments.h"

#include "passes/passes.h"
#include "runtime/session.h"

#include <string.h>

enum { KNOWN_BYTES = 64, MOST_AT_ONE_PLACE = 64, MOST_BYTES = 64 << 20 };

/* All of a value that a plan may depend on. It is compared as bytes. */
typedef struct {
    const void *resource;
    km_tf_kind kind;
    int has_tensor, is_known, is_itemized;
    km_dtype dtype;
    km_shape shape;
    int length, grows, has_element_shape;
    km_shape element_shape;
    char contents[KNOWN_BYTES];
} likeness;

typedef struct {
    int slot;
    likeness assumed;
    km_value *input; /* NULL if the plan takes no data for it */
    uint64_t serial; /* of the tensor that `input` still holds */
} intake;

typedef struct {
    int slot;
    km_tf_value value;    /* in the program */
    const intake *copied; /* when it is only what was read there */
    km_dtype dtype;
    bool is_known;
} result;

typedef struct {
    km_tf_lowering lowering;
    km_tf_segment *segment;
    const km_tf_body *body;
    const km_tf_value *held; /* the run's frame; NULL for a first segment */
    km_tf_value *frame;      /* the program's */
    km_arena *scratch;
    km_map sources; /* the intake behind each tensor and list of the program */
    int start, stop;
    int step_count, input_count, read_count; /* before the node at the segment's `end` */
} draft;

static void describe(km_tf_value value, likeness *found)
{
    memset(found, 0, sizeof *found);
    found->kind = value.kind;
    if (value.kind == KM_TF_STORED || value.kind == KM_TF_TABLE) found->resource = value.any;
    if (value.kind == KM_TF_LIST) {
        const km_tf_list *list = value.list;
        found->is_itemized = list->items != NULL;
        if (list->items) return; /* a plan can only hand it on */
        found->dtype = list->dtype;
        found->length = list->length;
        found->grows = list->grows;
        found->has_element_shape = list->has_element_shape;
        found->element_shape = list->element_shape;
    }
    const km_value *tensor = km_tf_tensor_in(value);
    if (!tensor) return;
    found->has_tensor = true;
    found->dtype = tensor->dtype;
    found->shape.rank = km_rank(tensor);
    memcpy(found->shape.dims, tensor->shape.dims, km_rank(tensor) * sizeof(int));
    found->is_known = value.is_known;
    if (value.is_known) memcpy(found->contents, tensor->data, km_bytes(tensor));
}

/* ---- Lowering ---- */

static void bring_in(draft *d, int slot)
{
    km_program *p = d->segment->program;
    km_tf_value value = d->held[slot];
    intake *r = KM_NEW(p->arena, intake);
    r->slot = slot;
    describe(value, &r->assumed);
    km_list_add(p->arena, &d->segment->reads, r);

    km_value *tensor = km_tf_tensor_in(value);
    if (tensor && d->lowering.heap)
        tensor = km_tf_borrow(p, tensor->dtype, &tensor->shape, tensor->data);
    else if (tensor && value.is_known)
        tensor = km_constant(p, tensor->dtype, tensor->shape, tensor->data);
    else if (tensor)
        tensor = r->input = km_input(p, tensor->dtype, tensor->shape);
    d->frame[slot] = km_tf_holding(p->arena, value, tensor);
    if (value.kind == KM_TF_TENSOR || value.kind == KM_TF_LIST)
        km_relate(d->scratch, &d->sources, d->frame[slot].any, r);
}

static void lower_nodes(void *context)
{
    draft *d = context;
    km_tf_segment *segment = d->segment;
    km_program *p = segment->program;
    for (; segment->end < d->stop; segment->end++) {
        const km_tf_node *node = d->body->order.items[segment->end];
        d->step_count = p->steps.count;
        d->input_count = p->inputs.count;
        d->read_count = segment->reads.count;
        KM_EACH (km_tf_tensor, input, node->inputs)
            if (d->held && d->frame[input->slot].kind == KM_TF_UNSET) bring_in(d, input->slot);
        km_tf_lower_node(&(km_tf_call){&d->lowering, p, node, d->frame});
    }
}

/* A node that fails is left to run eagerly. If it is really at fault, it fails again then. */
static void lower_until_stuck(draft *d)
{
    km_program *p = d->segment->program;
    km_status status = km_try(lower_nodes, d);
    if (status == KM_OK) return;
    if (status == KM_OUT_OF_MEMORY || p->is_symbolic) km_fail_again();
    for (int i = d->read_count; i < d->segment->reads.count; i++)
        ((intake *)d->segment->reads.items[i])->input = NULL;
    p->steps.count = d->step_count;
    p->inputs.count = d->input_count;
    p->outputs.count = 0;
}

static void add_result(draft *d, const km_tf_tensor *tensor)
{
    km_program *p = d->segment->program;
    if (!tensor || d->body->last_uses[tensor->slot] < d->segment->end) return;
    result *out = KM_NEW(p->arena, result);
    *out = (result){tensor->slot, d->frame[tensor->slot]};
    km_list_add(p->arena, &d->segment->results, out);
    out->copied = km_lookup(&d->sources, out->value.any);
    km_value *x = km_tf_tensor_in(out->value);
    if (!x || out->copied) return;
    out->is_known = out->value.kind == KM_TF_TENSOR && x->is_constant && !d->lowering.heap &&
                    km_is_real(x->dtype) && km_bytes(x) <= KNOWN_BYTES;
    out->dtype = x->dtype;
    /* No output of a plan may be complex, but its bytes may. */
    if (x->dtype == KM_COMPLEX64) x = km_reinterpret(p, x, KM_INT64, x->shape);
    out->value = km_tf_holding(p->arena, out->value, x);
    km_mark_output(p, x);
}

static void add_results(draft *d)
{
    for (int at = d->start; at < d->segment->end; at++) {
        const km_tf_node *node = d->body->order.items[at];
        KM_EACH (km_tf_tensor, output, node->outputs) add_result(d, output);
        add_result(d, node->control);
    }
}

km_tf_segment *km_tf_first_segment(km_tf_graph *graph, km_program *p, const km_tf_body *body,
                                   km_tf_value *frame)
{
    km_tf_segment *segment = KM_NEW(p->arena, km_tf_segment);
    segment->program = p;
    draft d = {{graph, .body = body}, segment, body, .frame = frame, .stop = body->order.count};
    lower_until_stuck(&d);
    if (segment->end == body->order.count) return segment;
    KM_EACH (km_tf_tensor, argument, body->arguments) {
        add_result(&d, argument);
        add_result(&d, argument->node->control);
    }
    add_results(&d);
    return segment;
}

/* A frame has a slot for each tensor of the body, so only those that were set are cleared. */
static void clear_frame(void *context)
{
    const draft *d = context;
    for (int at = d->start; at < km_min(d->segment->end + 1, d->stop); at++) {
        const km_tf_node *node = d->body->order.items[at];
        KM_EACH (km_tf_tensor, input, node->inputs) d->frame[input->slot] = (km_tf_value){0};
        KM_EACH (km_tf_tensor, output, node->outputs) d->frame[output->slot] = (km_tf_value){0};
        if (node->control) d->frame[node->control->slot] = (km_tf_value){0};
    }
}

/* Its arena is left deferred. */
static km_tf_segment *new_segment(km_tf_run *run, const km_tf_body *body, int start,
                                  const km_tf_value *held, bool is_eager)
{
    km_arena *arena = km_arena_deferred();
    km_tf_segment *segment = KM_NEW(arena, km_tf_segment);
    km_program *p = segment->program = km_program_new(arena, false);
    p->folds_all = is_eager;
    p->disabled_passes = run->is_exact ? KM_PASS_WINOGRAD : 0;
    segment->end = start;
    draft d = {{run->graph, is_eager ? run->heap : NULL, run->file, body},
               segment,
               body,
               held,
               body->draft_frame,
               km_arena_deferred(),
               .start = start,
               .stop = is_eager ? start + 1 : body->order.count};
    km_defer(clear_frame, &d);
    if (is_eager)
        lower_nodes(&d);
    else
        lower_until_stuck(&d);
    add_results(&d);
    km_undo();
    km_undo();

    /* An input that lasts need not be copied again on a loop's next turn. */
    KM_EACH (km_value, input, p->inputs) km_mark_output(p, input);
    km_optimize(p);
    segment->executable = km_cpu_compile(p);
    return segment;
}

/* ---- Keeping ---- */

static bool suits(const km_tf_segment *segment, const km_tf_value *frame)
{
    likeness found;
    KM_EACH (intake, r, segment->reads) {
        describe(frame[r->slot], &found);
        if (memcmp(&found, &r->assumed, sizeof found) != 0) return false;
    }
    return true;
}

static void free_from(km_tf_graph *graph, km_tf_segment **link)
{
    while (*link) {
        km_tf_segment *segment = *link;
        *link = segment->older;
        graph->segment_bytes -= segment->bytes;
        km_arena_free(segment->program->arena);
    }
}

void km_tf_free_segments(void *body)
{
    km_tf_body *self = body;
    for (int at = 0; at < self->order.count; at++) free_from(self->graph, &self->segments[at]);
}

static km_tf_segment *find_segment(km_tf_run *run, km_tf_body *body, int start,
                                   const km_tf_value *frame)
{
    km_tf_segment **newest = &body->segments[start], **link = newest, *segment = NULL;
    while (*link && !suits(*link, frame)) link = &(*link)->older;
    if (*link) {
        segment = *link;
        *link = segment->older;
        segment->older = *newest;
        return *newest = segment;
    }
    size_t before = km_live_bytes();
    segment = new_segment(run, body, start, frame, false);
    km_keep();
    segment->bytes = km_live_bytes() > before ? km_live_bytes() - before : 0;
    run->graph->segment_bytes += segment->bytes;
    segment->older = *newest;
    *newest = segment;
    link = newest;
    for (int kept = run->graph->segment_bytes > MOST_BYTES ? 1 : MOST_AT_ONE_PLACE;
         kept-- && *link;)
        link = &(*link)->older;
    free_from(run->graph, link);
    return segment;
}

/* ---- Running ---- */

static km_tf_value hold_result(km_tf_heap *heap, const result *out)
{
    km_tf_value value = out->value;
    km_value *tensor = km_tf_tensor_in(value);
    if (tensor) {
        tensor = km_tf_hold(heap, tensor);
        tensor->dtype = out->dtype;
    }
    if (value.kind == KM_TF_TENSOR)
        return (km_tf_value){KM_TF_TENSOR, out->is_known, .tensor = tensor};
    if (value.kind != KM_TF_LIST) return value;
    value.list = km_tf_hold_list(heap, value.list);
    value.list->stacked = tensor;
    return value;
}

void km_tf_take_results(km_tf_run *run, const km_tf_segment *segment, km_tf_value *frame)
{
    KM_EACH (result, out, segment->results)
        frame[out->slot] = out->copied ? frame[out->copied->slot] : hold_result(run->heap, out);
}

static void run_jobs(const km_tf_run *run, km_executable *executable)
{
    km_cpu_begin_run(executable);
    if (!run->on_timed) km_cpu_run(executable);
    for (int i = 0; run->on_timed && i < executable->job_count; i++) {
        double start = km_host_now();
        km_cpu_run_job(&executable->jobs[i]);
        run->on_timed(run->context, &executable->jobs[i], NULL, km_host_now() - start);
        km_blame = NULL;
    }
}

int km_tf_run_segment(km_tf_run *run, km_tf_body *body, int start, km_tf_value *frame)
{
    km_tf_segment *segment = find_segment(run, body, start, frame);
    KM_EACH (intake, r, segment->reads) {
        const km_value *held = km_tf_tensor_in(frame[r->slot]);
        if (!r->input || r->serial == km_tf_serial(held)) continue;
        memcpy(r->input->data, held->data, km_bytes(held));
        r->serial = km_tf_serial(held);
    }
    run_jobs(run, segment->executable);
    km_tf_take_results(run, segment, frame);
    return segment->end;
}

void km_tf_run_eagerly(km_tf_run *run, const km_tf_body *body, int at, km_tf_value *frame)
{
    double start = run->on_timed ? km_host_now() : 0;
    km_tf_segment *segment = new_segment(run, body, at, frame, true);
    km_cpu_run(segment->executable);
    km_tf_take_results(run, segment, frame);
    km_undo();
    if (run->on_timed)
        run->on_timed(run->context, NULL, body->order.items[at], km_host_now() - start);
}
