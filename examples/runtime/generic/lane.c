#include <lanes/lanes.h>

int lanes_own(void) { return 0; }
