contend_machine(native USES contend_observe)
