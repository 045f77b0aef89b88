#include <lanes/lanes.h>

int lanes_own() { return __nvvm_read_ptx_sreg_laneid(); }
