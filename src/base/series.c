#include "base/series.h"

#include <stdint.h>

double km_sin_pi(double x)
{
    int whole = (int)(x + 0.5);
    double angle = KM_PI * (x - whole);
    double series = 1;
    for (int n = 14; n > 0; n -= 2) series = 1 - series * angle * angle / (n * (n + 1));
    return (whole % 2 ? -angle : angle) * series;
}

double km_log(double x)
{
    /* x is 2^exponent times a number from 0.75 to 1.5, whose logarithm is 2 atanh(t). */
    union {
        double value;
        int64_t bits;
    } rest = {x}, least = {0.75};
    int64_t exponent = (rest.bits - least.bits) >> 52;
    rest.bits -= exponent * (INT64_C(1) << 52);
    double t = (rest.value - 1) / (rest.value + 1);
    double series = 0;
    for (int n = 11; n > 0; n -= 2) series = series * t * t + 2.0 / n;
    return (double)exponent * 0.6931471805599453 + t * series;
}
