/* From what the caller feeds to the shapes that a plan is made for. */
#include "passes/passes.h"
#include "runtime/session.h"

/* Fewer rows than the first would read large weights too often for the work done on them. */
enum { FEWEST_ROWS = 16, SLICE_ELEMENTS = 256 * 1024 };

/* A length can settle one unknown size. A declared batch size settles a second. */
static km_shape shape_of_flat(const km_input_spec *input, int length)
{
    km_shape shape = input->allowed;
    int open_axis = -1, open_count = 0, known = 1;
    if (shape.rank && shape.dims[0] == KM_UNKNOWN &&
        km_shape_product(&shape, 1, shape.rank) == KM_UNKNOWN)
        shape.dims[0] = input->declared.dims[0];
    for (int axis = 0; axis < shape.rank; axis++) {
        if (shape.dims[axis] == KM_UNKNOWN) {
            open_axis = axis;
            open_count++;
        } else {
            known = km_size_times(known, shape.dims[axis]);
        }
    }
    if (open_count > 1)
        km_fail(KM_BAD_INPUT,
                "the input %q takes the shape %S, which a length alone cannot fix; "
                "pass {data, shape}",
                input->name, &shape);
    if (open_count && known ? length % known : length != known)
        km_fail(KM_BAD_INPUT,
                "the input %q takes the shape %S, which needs %s%d values, and was given %d",
                input->name, &shape, open_count ? "a multiple of " : "", known, length);
    if (open_count) shape.dims[open_axis] = known ? length / known : 1;
    return shape;
}

void km_shape_feeds(const km_model *model, km_feed *feeds, int count)
{
    for (int i = 0; i < km_min(count, model->input_count); i++) {
        const km_input_spec *input = &model->inputs[i];
        km_feed *feed = &feeds[i];
        if (input->is_optional && km_is_absent(feed)) continue;
        /* An empty list does not say that it would hold strings. */
        if (input->dtype == KM_STRING && !feed->sparse_capacity && !km_shape_count(&feed->shape))
            feed->dtype = KM_STRING;
        if (input->needs_dtype && feed->dtype != input->needed_dtype)
            km_fail(KM_BAD_INPUT, "the spec of the input %q takes only %T, and was given %T",
                    input->name, input->needed_dtype, feed->dtype);
        if (feed->is_flat) feed->shape = shape_of_flat(input, feed->shape.dims[0]);
        feed->is_flat = false;
    }
}

static bool can_be_sliced(const km_model *model, const km_plan_key *key, int batch)
{
    for (int i = 0; i < key->count; i++) {
        const km_feed *feed = &key->feeds[i];
        if (!feed->shape.rank || feed->shape.dims[0] != batch || feed->is_flat ||
            feed->sparse_capacity)
            return false;
        if (i < model->input_count && model->inputs[i].allowed.dims[0] != KM_UNKNOWN) return false;
    }
    return true;
}

/* The most rows that are worth running at once, or 0 when rows depend on one another. */
static int most_rows(km_model *model, const km_plan_key *any_batch, km_arena *arena)
{
    km_program *p = km_program_new(arena, true);
    km_status status = km_try_lowering(model, p, any_batch);
    if (status == KM_OUT_OF_MEMORY) km_fail_again();
    int64_t size = status ? 0 : km_independent_row_size(p);
    if (!size) return 0;
    for (int i = 0; i < any_batch->count; i++)
        if (any_batch->feeds[i].shape.rank > 3) return FEWEST_ROWS; /* images */
    return km_max(FEWEST_ROWS, (int)(SLICE_ELEMENTS / size));
}

int km_slice_rows(km_session *session, const km_plan_key *key)
{
    int batch = key->count ? key->feeds->shape.dims[0] : 0;
    if (batch <= FEWEST_ROWS || !can_be_sliced(session->model, key, batch)) return 0;
    km_arena *arena = km_arena_deferred();
    km_feed *feeds = km_arena_copy(arena, key->feeds, key->count * sizeof(km_feed));
    for (int i = 0; i < key->count; i++) feeds[i].shape.dims[0] = KM_UNKNOWN;
    uint64_t hash = km_hash(key->flags, feeds, key->count * sizeof(km_feed));
    if (hash != session->slicing_hash) {
        km_plan_key any_batch = {.feeds = feeds, .count = key->count, .flags = key->flags};
        session->slicing_answer = most_rows(session->model, &any_batch, arena);
        session->slicing_hash = hash;
    }
    km_undo();
    int most = session->slicing_answer;
    /* All slices are of one size, so that one plan serves them. */
    return most && batch > most ? km_divide_up(batch, km_divide_up(batch, most)) : 0;
}
