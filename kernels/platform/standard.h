// The part of the standard library that kernels use on the host. It comes before the namespace that
// holds a program. <atomic> and <math.h> each take longer to parse than most programs to compile.
#include <string.h>

#include <bit>
#include <utility>
#if WAVE_WIDTH == 1
#include <atomic>
#endif

extern "C" double fabs(double), sqrt(double);
