/* A model's JSON: the graph, every layer's options, and then a plan and a prediction. */
#include "fuzz/harness.h"

void fuzz(const fuzz_input *input)
{
    fuzz_model(input, km_open_bytes("model.json", input->bytes, input->size), KM_WEIGHTS_SET_LATER,
               NULL);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    return fuzz_mutate_json(bytes, size, capacity, seed);
}
