/* Loading a model and using it, for the targets that go past the readers. */
#include "fuzz/harness.h"
#include "runtime/session.h"

enum { MAX_INPUTS = 8, MAX_STEPS = 2000, MAX_WORK = 3000000, MAX_TURNS = 20, UNKNOWN_SIZE = 3 };

/* The elements that one turn of each loop writes, and both sides of each branch. */
static double inner_work(const km_step *owner)
{
    double work = 0;
    for (int part = 0; km_inner_program(owner, part); part++)
        KM_EACH (km_step, step, km_inner_program(owner, part)->steps) {
            work += inner_work(step);
            for (int i = 0; i < step->output_count; i++) work += km_count(step->outputs[i]);
        }
    return work;
}

/* A valid model may take as long as it likes, so only small ones are run. */
static bool is_small(const km_executable *executable)
{
    double work = 0;
    for (int at = 0; at < executable->job_count; at++) {
        const km_job *job = &executable->jobs[at];
        work += job->flops + MAX_TURNS * inner_work(job->step);
        for (int i = 0; i < job->step->output_count; i++) work += km_count(job->outputs[i]);
    }
    return executable->job_count <= MAX_STEPS && work <= MAX_WORK;
}

static void fill(const km_array *input)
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

static void predict(km_model *model, int flags)
{
    km_feed feeds[MAX_INPUTS];
    int count = km_min(model->input_count, MAX_INPUTS);
    for (int i = 0; i < count; i++) {
        km_feed *feed = &feeds[i];
        *feed = (km_feed){.dtype = model->inputs[i].dtype, .shape = model->inputs[i].declared};
        for (int axis = 0; axis < feed->shape.rank; axis++)
            if (feed->shape.dims[axis] == KM_UNKNOWN) feed->shape.dims[axis] = UNKNOWN_SIZE;
    }
    km_run *run = km_run_begin(model->session, feeds, count, flags);
    if (!is_small(model->session->first_plan->executable)) return;
    for (int i = 0; i < run->input_count; i++) fill(&run->inputs[i]);
    km_limit_turns(MAX_TURNS);
    km_run_compute(run);
}

static void end_saving(void *saving) { km_saving_end(saving); }

static void save(km_model *model, const char *precision)
{
    km_saving *saving = km_saving_begin(model, precision, true);
    km_defer(end_saving, saving);
    int64_t unfilled = 0;
    for (const km_piece *piece; (piece = km_saving_next(saving)); unfilled -= piece->size)
        if (!piece->offset) unfilled += piece->file_size;
    require(!unfilled, "the pieces fill the saved file");
    km_undo();
}

void fuzz_model(const fuzz_input *input, int file, int weights, const char *source)
{
    /* One input in eight also runs out of memory somewhere, so that the unwinding is sanitized. */
    uint64_t choice = km_hash(0, input->bytes, input->size) >> 8;
    if (choice % 8 == 0) km_fail_allocation((int)(choice / 8 % 3000));
    km_model *model = source ? km_load_with_source(file, weights, FUZZ_MODEL_MEMORY, 0, source)
                             : km_load(file, weights, FUZZ_MODEL_MEMORY, 0);
    km_defer(km_model_free, model);
    bool is_graph = km_model_is_graph(model);
    km_free(km_model_describe(model));
    km_free(is_graph ? km_model_list_ops(model) : km_model_list_layers(model, NULL));
    km_free(km_model_list_weights(model, NULL));
    predict(model, choice % 8 == 1 ? KM_RUN_TRAINING : 0);
    if (!is_graph) km_free(km_model_to_json(model, NULL, true));
    if (!is_graph) save(model, choice / 8 % 2 ? "int8" : "float16");
    km_undo();
}
