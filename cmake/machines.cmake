# The engine, the variants and the workloads are compiled once for each machine, into a namespace of its name.

file(GLOB ports CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src/machine ${PROJECT_SOURCE_DIR}/src/machine/*/port.hpp)
string(REPLACE "/port.hpp" "" CONTEND_MACHINES "${ports}")

# contend_compile_for(TARGET MACHINE): the target's sources see that machine through machine/machine.hpp.
function(contend_compile_for target machine)
  target_compile_definitions(${target} PRIVATE ON_MACHINE=${machine} MACHINE_PORT="machine/${machine}/port.hpp")
  if(machine STREQUAL "native")
    # GCC would move the two words of a LockRef through the stack as one vector, and stall on every lock.
    target_compile_options(${target} PRIVATE -fno-tree-slp-vectorize)
  endif()
endfunction()

# contend_machine(NAME [USES target...]): the library contend_machine_NAME, from the current folder.
function(contend_machine machine)
  contend_part(machine_${machine} HOT ${ARGN})
  target_link_libraries(contend_machine_${machine} PUBLIC contend_machine)
  contend_compile_for(contend_machine_${machine} ${machine})
endfunction()
