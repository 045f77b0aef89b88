#pragma once
#include "detail/linkage.h"

/* The number of this thread in its warp or wavefront. It is 0 on the host. */
LANES_FUNCTION int lanes_own(void);

LANES_FUNCTION int lanes_square(int number);
