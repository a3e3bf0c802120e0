/* How much of a large batch to run at once. */
#include "base/host.h"
#include "passes/passes.h"
#include "runtime/plan.h"

/* Fewer rows than the first would read large weights too often for the work done on them. */
enum { FEWEST_ROWS = 16, SLICE_ELEMENTS = 256 * 1024 };

/* The rows for each slice of these feeds, or 0 when they must run whole. */
KM_EXPORT(km_session_slice_rows)
int km_session_slice_rows(km_session *session, const km_feed *feeds, int count, int variant)
{
    km_current_budget = session->budget;
    km_arena *arena = km_arena_deferred();
    km_feed *batched = km_arena_copy(arena, feeds, count * sizeof *feeds);
    bool is_batch = count > 0;
    bool has_images = false;
    for (int i = 0; i < count; i++) {
        km_shape *shape = &batched[i].shape;
        is_batch &= shape->rank && shape->dims[0] == feeds->shape.dims[0] && !feeds[i].is_bare &&
                    !feeds[i].sparse_capacity;
        has_images |= shape->rank > 3;
        shape->dims[0] = KM_UNKNOWN;
    }
    km_lowering_job job = {session, km_program_new(arena, true),
                           &(km_request){batched, count, variant}};
    km_status status = is_batch ? km_try(km_lower_request, &job) : KM_BAD_INPUT;
    if (status == KM_OUT_OF_MEMORY) km_fail_again();
    int64_t size = status ? 0 : km_independent_row_size(job.program);
    km_undo();
    if (!size) return 0;
    return has_images ? FEWEST_ROWS : km_max(FEWEST_ROWS, (int)(SLICE_ELEMENTS / size));
}
