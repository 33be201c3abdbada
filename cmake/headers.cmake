# The headers that users' files are compiled against. They lie in include/contend, in a build as in an installation.

set(CONTEND_HEADERS ${PROJECT_BINARY_DIR}/include/contend)
set(CONTEND_HEADER_FOLDERS src/engine src/machine src/support variants)
file(MAKE_DIRECTORY ${CONTEND_HEADERS})
foreach(path IN LISTS CONTEND_HEADER_FOLDERS ITEMS src/contend/subject.hpp)
  get_filename_component(name ${path} NAME)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${path} ${CONTEND_HEADERS}/${name} SYMBOLIC)
endforeach()

# Variants that were written for release 0.1 include headers that have moved since. These forward to them.
set(CONTEND_RELEASED_HEADERS ${CONTEND_HEADERS}/released)

function(contend_forward_headers old_folder new_folder)
  foreach(name IN LISTS ARGN)
    file(CONFIGURE OUTPUT ${CONTEND_RELEASED_HEADERS}/${old_folder}/${name}.hpp
      CONTENT "#include \"${new_folder}/${name}.hpp\"\n")
  endforeach()
endfunction()

contend_forward_headers(engine/buffers engine/clock clock)
contend_forward_headers(engine/buffers engine/pin pin descriptors)
contend_forward_headers(engine/buffers engine/retag buffer_pool)
contend_forward_headers(engine/common engine/storage schema warm_pool wal_format wal_reader)
contend_forward_headers(engine/hash engine/freelist freelist hash_table)
contend_forward_headers(engine/locks engine sleepers)
contend_forward_headers(engine/locks engine/lwlock lwlock wait_queue)
contend_forward_headers(engine/locks machine/waiting spinlock)
contend_forward_headers(engine/transactions engine/snapshot snapshot proc_array)
contend_forward_headers(machine engine/storage page disk)
