#include <device.h>

unsigned rt_scale(unsigned value) { return RT_SCALE * value; }
