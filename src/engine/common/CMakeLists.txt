contend_part(engine_common HOT USES contend_machine)
