/* Whole saved models in every format: binding their weights and vocabularies, and a prediction. */
#include "fuzz/harness.h"

void fuzz(const fuzz_input *input)
{
    int file = fuzz_add_files(input);
    int weights = km_host_open_file(file, "weights.index");
    fuzz_model(input, file, weights ? weights : km_host_open_file(file, "parts.weights.json"),
               NULL);
}
