contend_machine(native USES PkgConfig::MACHINE_HWLOC)
