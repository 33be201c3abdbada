# The headers that users' files are compiled against. They lie in include/contend, in a build as in an installation.

set(CONTEND_HEADERS ${PROJECT_BINARY_DIR}/include/contend)
set(CONTEND_HEADER_FOLDERS src/engine src/machine src/support variants)
file(MAKE_DIRECTORY ${CONTEND_HEADERS})
foreach(path IN LISTS CONTEND_HEADER_FOLDERS ITEMS src/contend/subject.hpp src/contend/instrumented.h src/contend/overlay)
  get_filename_component(name ${path} NAME)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${path} ${CONTEND_HEADERS}/${name} SYMBOLIC)
endforeach()
