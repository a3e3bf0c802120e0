#include "functions/versions.h"

bool km_version_has(km_dialect version, km_behaviour behaviour)
{
    int minor = version.minor >= 0 && version.minor < KM_MINORS ? version.minor : KM_MINORS - 1;
    int number = version.major * KM_MINORS + minor;
    int first = (int)behaviour >> 8, end = (int)behaviour & 255;
    return number >= first && (number < end || end == KM_NO_END);
}
