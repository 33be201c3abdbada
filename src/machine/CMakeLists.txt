set(Boost_USE_STATIC_LIBS ON)  # a switch of fibers is too short to go through the dynamic linker's table
find_package(Boost REQUIRED COMPONENTS context)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET GLOBAL libisal)

contend_part(machine HOT USES contend_support PkgConfig::ISAL Boost::context)

add_subdirectory(profiles)

# Each folder with a port.hpp is a machine.
foreach(machine IN LISTS CONTEND_MACHINES)
  add_subdirectory(${machine})
endforeach()
