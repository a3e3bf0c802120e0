/* A whole prediction in one call: what js/engine/run.js does in wasm. */
#include "base/collections.h"
#include "base/error.h"
#include "base/shape.h"

#include <string.h>

static size_t bytes_of(const km_array *array)
{
    return km_tensor_bytes(array->dtype, &array->shape);
}

/* Where the run's current slice lies in a whole array. */
static char *slice_in(const km_array *whole, const km_run *run)
{
    return (char *)whole->data + (run->batch ? bytes_of(whole) / run->batch * run->first_row : 0);
}

static km_array new_output(km_arena *arena, km_array slice, const km_run *run)
{
    if (run->batch) slice.shape.dims[0] = run->batch;
    slice.data = km_arena_take(arena, bytes_of(&slice), 1);
    return slice;
}

static size_t room_for(const km_string *string)
{
    return (sizeof *string + string->length + 1 + 3) & ~(size_t)3;
}

/* The next slice frees the strings of this one. */
static void gather_slice(km_arena *arena, const km_array *slice, char *to)
{
    memcpy(to, slice->data, bytes_of(slice));
    const km_string **strings = (const km_string **)to;
    for (int i = 0; slice->dtype == KM_STRING && i < km_shape_count(&slice->shape); i++)
        strings[i] = km_arena_copy(arena, strings[i], sizeof(km_string) + strings[i]->length);
}

/* One block, with any strings after the elements. */
static void *hand_over(const km_array *array)
{
    int string_count = array->dtype == KM_STRING ? km_shape_count(&array->shape) : 0;
    const km_string *const *strings = array->data;
    size_t bytes = bytes_of(array), total = bytes;
    for (int i = 0; i < string_count; i++) total += room_for(strings[i]);
    char *block = memcpy(km_allocate(total), array->data, bytes), *end = block + bytes;
    for (int i = 0; i < string_count; end += room_for(strings[i++]))
        ((void **)block)[i] = memcpy(end, strings[i], sizeof(km_string) + strings[i]->length + 1);
    return block;
}

static void free_outputs(void *list)
{
    KM_EACH (void, block, *(km_list *)list) km_free(block);
}

void km_predict(km_model *model, const km_array *inputs, int input_count, km_array *outputs,
                int output_count)
{
    km_current_budget = NULL; /* the outputs may outlive the model */
    km_arena *arena = km_arena_deferred();
    km_feed *feeds = KM_ARRAY(arena, km_feed, input_count);
    for (int i = 0; i < input_count; i++) {
        if (inputs[i].shape.rank < 0 || inputs[i].shape.rank > KM_MAX_RANK ||
            inputs[i].dtype > KM_STRING)
            km_fail(KM_BAD_INPUT, "input %d has a rank or a dtype that cannot be fed.", i);
        feeds[i] = (km_feed){.dtype = inputs[i].dtype};
        for (int axis = 0; axis < inputs[i].shape.rank; axis++)
            km_shape_append(&feeds[i].shape, km_size(inputs[i].shape.dims[axis]));
    }

    km_run *run = km_run_begin(km_model_session(model), feeds, input_count, 0);
    do {
        for (int i = 0; i < input_count; i++)
            memcpy(run->inputs[i].data, slice_in(&inputs[i], run), bytes_of(&run->inputs[i]));
        km_run_compute(run);
        if (run->output_count != output_count)
            km_fail(KM_BAD_ARGUMENT, "the model gives %d outputs, not %d.", run->output_count,
                    output_count);
        for (int i = 0; i < output_count; i++) {
            if (!run->first_row) outputs[i] = new_output(arena, run->outputs[i], run);
            gather_slice(arena, &run->outputs[i], slice_in(&outputs[i], run));
        }
    } while (km_run_next(run));

    km_current_budget = NULL;
    km_list blocks = {.items = KM_ARRAY(arena, void *, output_count)};
    km_defer(free_outputs, &blocks);
    for (int i = 0; i < output_count; i++) {
        outputs[i].data = hand_over(&outputs[i]);
        blocks.items[blocks.count++] = outputs[i].data;
    }
    km_keep();
    km_undo();
}
