#define RT_SCALE 1001

unsigned rt_thread_id(void);
unsigned rt_scale(unsigned value);
