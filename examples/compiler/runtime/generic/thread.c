int rt_thread_id(void) { return 0; }
