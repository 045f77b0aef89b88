#include <lanes/lanes.h>

// Each thread of one warp writes the square of its own number.
extern "C" __global__ void squares(int *results) { results[lanes_own()] = lanes_square(lanes_own()); }
