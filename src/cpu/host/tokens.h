/* From tokens to indices. */
#pragma once

#include "ir/host.h"

int km_token_index(const km_vocabulary *vocabulary, km_token token);
