#include "scale.h"

int rt_scale(int value) { return value * SCALE; }
