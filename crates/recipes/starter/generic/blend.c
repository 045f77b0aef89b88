#include <runtime.h>

float rt_blend(float from, float to, float part) { return from + (to - from) * part; }
