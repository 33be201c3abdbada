contend_test(profiler USES contend_profiler)
