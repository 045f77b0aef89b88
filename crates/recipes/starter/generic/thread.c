#include <runtime.h>

unsigned rt_thread_id(void) { return 0; }
