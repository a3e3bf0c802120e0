/* Loading a model and using it, for the targets that go past the readers. */
#include "keras/graph/model.h"
#include "api/load.h"
#include "fuzz/harness.h"

#include "base/json.h"

#include <string.h>

enum { MAX_INPUTS = 8, MAX_STEPS = 2000, MAX_WORK = 3000000, UNKNOWN_SIZE = 3 };

static void free_model(void *model) { km_model_dispose(model); }

static int read_feeds(km_model *model, km_feed *feeds)
{
    char *about = km_model_describe(model);
    km_defer(km_free, about);
    const cJSON *json = km_json_parse(km_arena_deferred(), about, strlen(about), "a description");
    int count = 0;
    const cJSON *input;
    cJSON_ArrayForEach (input, km_json_get(json, "inputs")) {
        if (count == MAX_INPUTS) break;
        km_feed *feed = &feeds[count++];
        *feed = (km_feed){km_dtype_named(km_json_string(input, "dtype"))};
        const cJSON *size;
        cJSON_ArrayForEach (size, km_json_get(input, "shape"))
            km_shape_append(&feed->shape, cJSON_IsNumber(size) ? size->valueint : UNKNOWN_SIZE);
    }
    km_undo();
    km_undo();
    return count;
}

/* A valid model may take as long as it likes, so only small ones are run. */
static bool is_small(const km_program *program)
{
    double work = 0;
    KM_EACH (km_step, step, program->steps) {
        work += step->flops;
        for (int i = 0; i < step->output_count; i++)
            work += km_shape_count(&step->outputs[i]->shape);
    }
    return program->steps.count <= MAX_STEPS && work <= MAX_WORK;
}

static void fill(km_value *input)
{
    static const struct {
        uint32_t length;
        char bytes[12];
    } TEXT = {11, "The cat, 12"};
    int count = input->data ? km_shape_count(&input->shape) : 0;
    for (int i = 0; i < count; i++)
        if (input->dtype == KM_STRING)
            ((const void **)input->data)[i] = &TEXT;
        else if (input->dtype == KM_FLOAT32)
            ((float *)input->data)[i] = (float)(i % 5) - 1;
        else
            km_store_integer(input->dtype, input->data, (size_t)i, i % 2);
}

static void predict(km_model *model, int variant)
{
    km_feed feeds[MAX_INPUTS];
    int count = read_feeds(model, feeds);
    km_plan *plan = km_session_plan(km_model_session(model), feeds, count, variant);
    const km_program *program = km_plan_program(plan);
    if (!is_small(program)) return;
    KM_EACH (km_value, input, program->inputs) fill(input);
    km_plan_run(plan);
}

void fuzz_model(const fuzz_input *input, int file, int weights)
{
    /* One input in eight also runs out of memory somewhere, so that the unwinding is sanitized. */
    uint64_t choice = km_hash(0, input->bytes, input->size) >> 8;
    if (choice % 8 == 0) km_fail_allocation((int)(choice / 8 % 3000));
    km_model *model = km_load(file, weights, FUZZ_MODEL_MEMORY, 0);
    km_defer(free_model, model);
    km_free(km_model_list_layers(model, NULL));
    km_free(km_model_list_weights(model, NULL));
    predict(model, choice % 8 == 1 ? KM_RUN_TRAINING : 0);
    km_free(km_model_to_json(model, NULL, true));
    km_undo();
}
