/* Finding what a convolution's taps read, in sources that may be joined or upsampled. */
#include "cpu/conv.h"
#include "cpu/kernels/elementwise.h"

km_pixel_run km_source_row(const km_job *job, int source, int row)
{
    const km_convolution *c = job->prepared;
    const km_sliding *s = c->sliding;
    km_pixel_run run = {
        .pixels = job->inputs[source ? KM_JOINED : KM_SOURCE]->data,
        .padding = c->zeros,
        .count = row < 0 ? 0 : s->width.in,
        .channels = source ? s->joined_channels : s->channels - s->joined_channels,
        .is_doubled = s->is_doubled[source],
    };
    if (row > 0)
        run.pixels +=
            (size_t)(row >> run.is_doubled) * (run.count >> run.is_doubled) * run.channels;
    return run;
}

/* Points at what a tap of an output pixel's window reads, and returns how many channels that is. */
static int point_at_tap(const km_job *job, int source, int pixel, int tap, const float **found)
{
    const km_sliding *s = job->attributes;
    const km_window_axis *width = &s->width;
    km_pixel_run run =
        km_source_row(job, source, km_input_row(s, pixel / width->out, tap / width->size));
    int x = pixel % width->out * width->stride + tap % width->size * width->dilation;
    km_point_at_pixels(&run, x - width->before, 1, 1, found);
    return run.channels;
}

void km_point_at_taps(const km_job *job, int first, int rows, const float **pieces)
{
    for (int tap = 0; tap < km_taps(job->attributes); tap++)
        for (int r = 0; r < rows; r++) point_at_tap(job, 0, first + r, tap, pieces++);
}

void km_gather_patch(const km_job *job, int pixel, float *patch)
{
    const km_sliding *s = job->attributes;
    for (int tap = 0; tap < km_taps(s); tap++) {
        for (int source = 0; source < (s->joined_channels ? 2 : 1); source++) {
            const float *from;
            int channels = point_at_tap(job, source, pixel, tap, &from);
            km_copy_floats_roughly(from, patch, channels);
            patch += channels;
        }
    }
}
