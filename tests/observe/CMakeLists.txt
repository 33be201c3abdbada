contend_test(observe USES contend_observe)
