/* A model that owes nothing to Keras, run through the public API. */
#include "functions/function.h"
#include "native/require.h"
#include "runtime/model.h"

#include <string.h>

enum { ROWS = 1000, WIDTH = 2048 };

/* Gives the sum of each row's squares, and the row's label as it came. */
static void lower(km_model *model, km_program *p, km_value **inputs, const km_feed *feeds,
                  int count, int flags)
{
    (void)model, (void)feeds, (void)flags;
    if (count != 2) km_fail(KM_BAD_INPUT, "expected values and labels.");
    km_arg values = km_tensor_arg(inputs[0]);
    km_arg squares = km_call_path(&(km_caller){.p = p}, "tf.square", &values, 1);
    km_mark_output(p, km_reduce(p, KM_SUM, squares.value, km_last_axis(squares.value), false));
    km_mark_output(p, inputs[1]);
}

static void free_nothing(km_model *model) { (void)model; }

static km_input_spec specs[] = {
    {.name = "values", .allowed = {2, {KM_UNKNOWN, WIDTH}}},
    {.name = "labels", .allowed = {1, {KM_UNKNOWN}}},
};
static km_budget budget;
static km_model model = {
    .front_end = &(const km_front_end){"a sum of squares", lower, free_nothing},
    .budget = &budget,
    .inputs = specs,
    .input_count = KM_LENGTH(specs),
};

static void predict(void *input_count)
{
    static const struct {
        uint32_t length;
        char bytes[8];
    } WORDS[] = {{4, "even"}, {3, "odd"}};
    static float values[ROWS][WIDTH];
    static const void *labels[ROWS];
    for (int row = 0; row < ROWS; row++) {
        values[row][row] = (float)row;
        labels[row] = &WORDS[row % 2];
    }
    km_array inputs[] = {{values, KM_FLOAT32, KM_SHAPE(ROWS, WIDTH)},
                         {labels, KM_STRING, KM_SHAPE(ROWS)}};
    km_array outputs[2];
    km_predict(&model, inputs, *(int *)input_count, outputs, 2);

    require(km_shapes_equal(&outputs[0].shape, &KM_SHAPE(ROWS)), "slices are joined");
    for (int row = 0; row < ROWS; row++) {
        const km_string *label = ((km_string **)outputs[1].data)[row];
        require(((float *)outputs[0].data)[row] == (float)(row * row), "each row has its own sum");
        require(label != labels[row] && !strcmp(label->bytes, WORDS[row % 2].bytes),
                "strings are copied");
    }
    require(budget.peak < sizeof values / 2, "the batch runs in slices");
    for (int i = 0; i < 2; i++) km_free(outputs[i].data);
}

static void print_plan(void *context)
{
    (void)context;
    char *plan = km_model_print_plan(&model, "[[1, 2048], [1]]");
    require(strstr(plan, "float32[1, 1] = reduce(%0) sum of squares"), plan);
    km_free(plan);
}

static void describe(void *context) { km_free(km_model_describe(context)); }

int main(void)
{
    km_start(0);
    model.session = km_session_new(&model);
    require(km_try(predict, &(int){1}) == KM_BAD_INPUT, "the front end's refusal is passed on");
    require(km_try(predict, &(int){2}) == KM_OK, "it predicts afterwards");
    require(km_try(print_plan, NULL) == KM_OK, "its plan can be printed");
    require(km_try(describe, &model) == KM_UNSUPPORTED, "calls for Keras models refuse it");
    km_model_dispose(&model);
    require(km_live_bytes() == 0, "nothing leaks");
    puts("A second front end runs through the C API.");
    return 0;
}
