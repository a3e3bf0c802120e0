#include "cpu/window.h"

int km_input_row(const km_sliding *s, int output_row, int line)
{
    const km_window_axis *depth = &s->depth;
    const km_window_axis *height = &s->height;
    int plane = output_row / height->out;
    int z =
        plane % depth->out * depth->stride + line / height->size * depth->dilation - depth->before;
    int y = output_row % height->out * height->stride + line % height->size * height->dilation -
            height->before;
    if (z < 0 || z >= depth->in || y < 0 || y >= height->in) return -1;
    return (plane / depth->out * depth->in + z) * height->in + y;
}
