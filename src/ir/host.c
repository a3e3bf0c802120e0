#include "ir/host.h"

#include "base/text.h"

#include <string.h>

km_token km_token_at(const km_value *x, int index)
{
    if (x->dtype != KM_STRING) return (km_token){(const char *)x->data + (size_t)index * 8, 8};
    return km_token_of(((const km_string *const *)x->data)[index]);
}

int64_t km_token_integer(km_token token)
{
    int64_t integer = 0;
    memcpy(&integer, token.bytes, sizeof integer);
    return integer;
}

bool km_is_token(const km_string *known, km_token token)
{
    return known && known->length == token.length &&
           memcmp(known->bytes, token.bytes, token.length) == 0;
}

void km_refuse_token(km_status status, const char *format, km_token token, km_dtype dtype)
{
    char start[80] = "", shown[160];
    km_text text = {.data = shown, .capacity = sizeof shown};
    memcpy(start, token.bytes, token.length < sizeof start ? token.length : sizeof start - 1);
    if (dtype == KM_STRING)
        km_text_format(&text, "%q", start);
    else
        km_text_format(&text, "%l", km_token_integer(token));
    km_fail(status, format, shown);
}

int km_ngram_count(const km_vectorizing *how, int words)
{
    if (words == KM_UNKNOWN) return KM_UNKNOWN;
    int64_t count = 0;
    for (int i = 0; i < how->size_count; i++) count += km_max(words - how->sizes[i] + 1, 0);
    return km_size(count);
}
