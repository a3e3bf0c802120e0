/* What the operations of the step for strings share. */
#pragma once

#include "base/regex.h"
#include "cpu/jobs.h"
#include "ir/strings.h"

/* One run of the step. It works through the rows, which are mostly the strings of input 0. */
typedef struct {
    km_job *job;
    const km_string_work *how;
    km_arena *arena; /* ends with the run */
    km_text text;    /* the string being made */
    int row;
    int64_t written; /* results, or those that there will be */
    int room;        /* for results */
    const int64_t *splits;
    km_matcher *matcher;
} km_string_run;

static inline const km_string *km_row_string(const km_string_run *run)
{
    return km_string_at(run->job->inputs[0], run->row);
}

/* These add the next result. */
void km_give_bytes(km_string_run *run, const char *bytes, size_t length);
void km_give_text(km_string_run *run); /* and empties it */
void km_give_integer(km_string_run *run, int64_t integer);

/* Fails with `format`, whose one %s shows the row's string. */
_Noreturn void km_refuse_row(const km_string_run *run, const char *format);

/* string-codes.c */
void km_print_row(km_string_run *run);
void km_read_number_in_row(km_string_run *run);
void km_row_to_base64(km_string_run *run);
void km_row_from_base64(km_string_run *run);
void km_encode_row(km_string_run *run);
void km_decode_row(km_string_run *run);
void km_copy_row_bytes(km_string_run *run);

/* string-pieces.c */
void km_join_row(km_string_run *run);
void km_cut_row(km_string_run *run);
void km_make_row_ngrams(km_string_run *run);
