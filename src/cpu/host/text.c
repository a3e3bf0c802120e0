/* Vectorizing text. The input is read as rows: one text to split, or a row of whole tokens. */
#include "cpu/host/tokens.h"
#include "cpu/host/words.h"

#include <string.h>

static int row_count(const km_value *x) { return km_shape_product(&x->shape, 0, km_rank(x) - 1); }

static void run_longest(km_job *job)
{
    const km_vectorizing *how = job->attributes;
    const km_value *texts = job->inputs[0];
    km_words words = km_words_for(job, texts, 1);
    int longest = 0;
    for (int row = 0, rows = row_count(texts); row < rows; row++) {
        km_read_words(&words, &how->rules, texts, row, 1);
        longest = km_max(longest, km_ngram_count(how, words.count));
    }
    *(int32_t *)job->outputs[0]->data = longest;
}

/* Fills a zeroed row of `y`: int64 with the n-grams' indices in order, float with their counts. */
static void fill_row(const km_vectorizing *how, const km_words *words, km_value *y, int row)
{
    int length = km_dim(y, -1);
    size_t start = (size_t)row * length;
    int written = 0;
    for (int i = 0; i < how->size_count; i++) {
        int size = how->sizes[i];
        for (int first = 0; first <= words->count - size && written < length; first++) {
            int index = km_token_index(how->vocabulary, km_ngram(words, first, size));
            if (y->dtype == KM_INT64)
                ((int64_t *)y->data)[start + written++] = index;
            else if (index >= 0)
                ((float *)y->data)[start + index] += 1;
        }
    }
}

static void run_vectorize(km_job *job)
{
    const km_vectorizing *how = job->attributes;
    const km_value *texts = job->inputs[0];
    km_value *y = job->outputs[0];
    int width = km_dim(texts, -1);
    km_words words = km_words_for(job, texts, width);
    memset(y->data, 0, km_bytes(y));
    for (int row = 0, rows = row_count(texts); row < rows; row++) {
        km_read_words(&words, &how->rules, texts, row * width, width);
        fill_row(how, &words, y, row);
    }
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_LONGEST_TEXT, run_longest},
    {KM_VECTORIZE_TEXT, run_vectorize},
    {0},
};
const km_feature km_cpu_text = {km_cpu_role, PRIMITIVES};
