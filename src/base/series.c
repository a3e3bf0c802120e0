#include "base/series.h"

double km_sin_pi(double x)
{
    int whole = (int)(x + 0.5);
    double angle = KM_PI * (x - whole);
    double series = 1;
    for (int n = 14; n > 0; n -= 2) series = 1 - series * angle * angle / (n * (n + 1));
    return (whole % 2 ? -angle : angle) * series;
}
