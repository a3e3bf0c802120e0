/* What js/helpers/image.js calls: RGBA bytes to a resized tensor, with no model. */
#include "base/error.h"
#include "base/features.h"
#include "base/host.h"
#include "cpu/spans.h"

/* The host checks the sizes. km_map_colours() describes `colours`. */
KM_EXPORT(km_resize_pixels)
void km_resize_pixels(const uint8_t *rgba, int from_height, int from_width, float *out, int height,
                      int width, int channels, km_interpolation method, bool antialias,
                      const float *colours)
{
    km_arena *arena = km_arena_deferred();
    const km_span *rows = km_spans(arena, from_height, height, method, antialias);
    const km_span *columns = km_spans(arena, from_width, width, method, antialias);
    float *wide = km_arena_take(arena, from_width + 3, 4 * sizeof(float));
    float *narrow = km_arena_take(arena, width, 4 * sizeof(float));
    for (int y = 0; y < height; y++, out += (size_t)width * channels) {
        km_mix_byte_rows(&rows[y], rgba, from_width, wide);
        km_mix_pixels(columns, width, 4, wide, narrow);
        km_map_colours(colours, narrow, width, channels, out);
    }
    km_undo();
}

const km_feature km_pixels_api = {0};
