unsigned rt_thread_id(void);
float rt_blend(float from, float to, float part);
