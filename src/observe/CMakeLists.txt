pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)
find_library(PFM_LIBRARY pfm REQUIRED)

contend_part(observe USES contend_support PkgConfig::HWLOC ${PFM_LIBRARY})
