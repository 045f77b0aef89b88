#include <runtime.h>

unsigned rt_thread_id(void) { return __nvvm_read_ptx_sreg_tid_x(); }
