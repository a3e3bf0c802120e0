/* A Lambda layer's marshalled code, which the input is, with defaults and a closure to draw on. */
#include "fuzz/harness.h"

#define CONFIG                                                                                     \
    "{\"class_name\": \"Sequential\", \"keras_version\": \"2.13.1\", \"config\": [{"               \
    "\"class_name\": \"Lambda\", \"config\": {\"name\": \"f\", \"batch_input_shape\": [2, 3, 4],"  \
    "\"function_type\": \"lambda\", \"function\": [\"%s\", %s]}}]}"

static char *base64(km_arena *arena, const fuzz_input *input)
{
    static const char DIGITS[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    char *text = km_arena_take(arena, input->size / 3 + 2, 4);
    char *to = text;
    for (size_t at = 0; at < input->size; at += 3) {
        uint32_t bits = 0;
        for (size_t i = at; i < at + 3; i++)
            bits = bits << 8 | (i < input->size ? input->bytes[i] : 0);
        for (size_t i = 0; i < 4; i++)
            *to++ = DIGITS[at + i > input->size ? 64 : bits >> (18 - 6 * i) & 63];
    }
    return text;
}

void fuzz(const fuzz_input *input)
{
    static const char *const EXTRAS[] = {"null, null", "[2], null", "null, [3.5]",
                                         "[1], [2, [0, 1]]"};
    km_text config = {.arena = km_arena_deferred()};
    km_text_format(&config, CONFIG, base64(config.arena, input),
                   EXTRAS[input->size ? input->bytes[input->size - 1] % KM_LENGTH(EXTRAS) : 0]);
    fuzz_model(input, km_open_bytes("model.json", config.data, config.length), KM_WEIGHTS_SET_LATER,
               NULL);
    km_undo();
}
