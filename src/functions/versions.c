#include "functions/versions.h"

#include "base/shape.h"

static int number_of(km_dialect version)
{
    /* The last Keras 2, and the last Keras 3 whose recurrent layers pass their masks on. */
    enum { USUAL_MINOR = 15 };
    int minor = version.minor < 0 ? USUAL_MINOR : km_min(version.minor, KM_MINORS - 1);
    return version.major * KM_MINORS + minor;
}

bool km_version_has(km_dialect version, km_behaviour behaviour)
{
    if (behaviour & KM_STANDALONE && version.is_tf_keras) return false;
    int number = number_of(version), first = (int)behaviour >> 8 & 255, end = (int)behaviour & 255;
    return number >= first && (number < end || end == KM_NO_END);
}

bool km_versions_agree(km_dialect first, km_dialect second)
{
    return number_of(first) == number_of(second) && first.is_tf_keras == second.is_tf_keras;
}
