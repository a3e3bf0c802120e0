/* Functions that are a fraction of the size of the C library's, for the first module's sake. */
#pragma once

#define KM_PI 3.14159265358979323846

double km_sin_pi(double x); /* sin(pi x) within 1e-11, for x from 0 to 2^30 */
double km_log(double x);    /* within 1e-9, for a positive normal number */
