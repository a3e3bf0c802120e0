/* A program as text, for people to read. */
#pragma once

#include "base/text.h"
#include "ir/program.h"

/* Adds a line for each input, step and output. `text` must have an arena. */
void km_print_program(km_text *text, const km_program *p);
