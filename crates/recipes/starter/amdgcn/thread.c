#include <runtime.h>

unsigned rt_thread_id(void) { return __builtin_amdgcn_workitem_id_x(); }
