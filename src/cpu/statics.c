#include "cpu/statics.h"

#include "cpu/jobs.h"
#include "cpu/kernels/gemm.h"
#include "ir/build.h"

#include <string.h>

enum { SMALLEST_SHARED = 16384, BUCKETS = 256 };

typedef struct shared_copy {
    struct shared_copy *next;
    uint64_t key, bytes;
    int references;
} shared_copy;

/* The data follows its header, on a cache line of its own. */
enum { HEADER_BYTES = 64 };

static shared_copy *buckets[BUCKETS];

void km_run_once(km_step *step, km_arena *arena)
{
    const km_origin *outer = km_blame;
    if (step->origin) km_blame = step->origin;
    for (int i = 0; i < step->output_count; i++) {
        km_value *output = step->outputs[i];
        output->data = step->primitive == KM_VIEW ? step->inputs[0]->data
                                                  : km_arena_take(arena, km_bytes(output) + 16, 1);
    }
    km_job job;
    km_arena *scratch = km_arena_deferred();
    if (km_prepare_job(&job, step, NULL, scratch)) {
        job.scratch = km_arena_take(scratch, (uint64_t)job.scratch_bytes + 16, 1);
        job.run(&job);
    }
    km_undo();
    km_blame = outer;
}

static void forget_data(void *values)
{
    KM_EACH (km_value, value, *(km_list *)values) value->data = NULL;
}

/* Adds the inputs that have no data yet, and returns whether there were any. */
static bool add_missing_inputs(km_arena *arena, km_list *pending, const km_step *step)
{
    int before = pending->count;
    for (int i = 0; i < step->input_count; i++)
        if (step->inputs[i] && !step->inputs[i]->data) km_list_add(arena, pending, step->inputs[i]);
    return pending->count > before;
}

/* Gives `target` and what it needs their data until the caller's km_undo(). */
static void lend_data(km_value *target)
{
    km_arena *arena = km_arena_deferred();
    km_list *lent = KM_NEW(arena, km_list);
    km_arena_on_free(arena, forget_data, lent);
    km_list pending = {0};
    km_list_add(arena, &pending, target);
    while (pending.count) {
        km_value *value = pending.items[pending.count - 1];
        km_step *step = value->producer;
        if (!value->data && step && add_missing_inputs(arena, &pending, step)) continue;
        pending.count--;
        if (value->data) continue;
        if (step) {
            for (int i = 0; i < step->output_count; i++) km_list_add(arena, lent, step->outputs[i]);
            km_run_once(step, arena);
            continue;
        }
        km_list_add(arena, lent, value);
        if (value->weight->data && !value->weight->packing.unpack) {
            value->data = value->weight->data;
        } else {
            value->data = km_arena_take(arena, km_bytes(value), 1);
            km_weight_read(value->weight, value->data);
        }
    }
}

void km_evaluate(km_value *value, void *out)
{
    lend_data(value);
    memcpy(out, value->data, km_bytes(value));
    km_undo();
}

static void release_copy(void *pointer)
{
    shared_copy *copy = pointer;
    if (--copy->references) return;
    for (shared_copy **link = &buckets[copy->key % BUCKETS]; *link; link = &(*link)->next) {
        if (*link != copy) continue;
        *link = copy->next;
        break;
    }
    km_free(copy);
}

static void fill(km_value *value, const km_form *form, void *out)
{
    if (!form) {
        km_evaluate(value, out);
        return;
    }
    lend_data(value);
    form->make(form, value->data, out);
    km_undo();
}

/* With no `form`, a row-major copy. Strings point into one program, so they are never shared. */
static void *copy_of(km_program *p, km_value *value, const km_form *form, uint64_t bytes)
{
    if (bytes < SMALLEST_SHARED || value->dtype == KM_STRING) {
        void *data = km_arena_take(p->arena, bytes + 16, 1);
        fill(value, form, data);
        return data;
    }
    /* A copy is charged to one budget, so only that budget's models may hold it. */
    uint64_t key = km_hash(km_fingerprint(value) + (uintptr_t)km_current_budget, form,
                           form ? sizeof *form : 0);
    shared_copy **bucket = &buckets[key % BUCKETS];
    shared_copy *copy = *bucket;
    while (copy && (copy->key != key || copy->bytes != bytes)) copy = copy->next;
    if (copy) {
        km_arena_on_free(p->arena, release_copy, copy);
        copy->references++;
        return (char *)copy + HEADER_BYTES;
    }
    copy = km_allocate(HEADER_BYTES + bytes);
    km_defer(km_free, copy);
    fill(value, form, (char *)copy + HEADER_BYTES);
    km_arena_on_free(p->arena, release_copy, copy);
    km_keep();
    *copy = (shared_copy){.next = *bucket, .key = key, .bytes = bytes, .references = 1};
    *bucket = copy;
    return (char *)copy + HEADER_BYTES;
}

const float *km_derived(km_program *p, km_value *value, const km_form *form, uint64_t floats)
{
    return copy_of(p, value, form, floats * sizeof(float));
}

void km_resolve(km_program *p, km_value *value)
{
    if (value->data) return;
    km_weight *weight = km_viewed(value)->weight;
    if (weight && !weight->packing.unpack) {
        value->data = km_weight_storage(weight);
        weight->in_use = true;
    } else {
        value->data = copy_of(p, value, NULL, km_bytes(value));
    }
}

static void pack(const km_form *form, const float *plain, float *out)
{
    km_pack(plain, form->columns, 1, form->rows, form->columns, out);
}

static void unpack(const km_weight *weight, float *to)
{
    km_unpack(weight->data, weight->packing.rows, weight->packing.columns, to);
}

/* Going through a copy keeps the weight's block where it can: moving them all leaves holes. */
static void pack_weight(km_weight *weight, const km_form *form, uint64_t bytes)
{
    float *plain = km_weight_storage(weight);
    float *other = km_allocate(bytes);
    bool fits = form->columns % KM_PANEL == 0;
    if (fits) memcpy(other, plain, (size_t)bytes);
    weight->data = fits ? plain : other;
    pack(form, fits ? other : plain, weight->data);
    km_free(fits ? other : plain);
}

const float *km_packed_input(km_job *job, int input, int rows, int columns)
{
    km_value *value = job->inputs[input];
    job->packed |= 1U << input;
    km_form form = {.make = pack, .rows = rows, .columns = columns};
    uint64_t floats = km_packed_floats(rows, columns);
    /* A value that has data is being read as it lies. */
    km_weight *weight = value->data ? NULL : km_viewed(value)->weight;
    if (weight && !weight->in_use && floats) {
        pack_weight(weight, &form, floats * sizeof(float));
        weight->packing = (km_packing){.unpack = unpack, .rows = rows, .columns = columns};
        weight->in_use = true;
    }
    if (weight && floats && weight->packing.columns == columns && weight->packing.rows == rows)
        return weight->data;
    return km_derived(job->step->program, value, &form, floats);
}
