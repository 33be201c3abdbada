# The flags of the tsan and asan presets.

set(CONTEND_SANITIZER "" CACHE STRING "thread, address (with UBSan), or empty")

if(CONTEND_SANITIZER STREQUAL "thread")
  set(sanitizer_flags -fsanitize=thread)
elseif(CONTEND_SANITIZER STREQUAL "address")
  # UBSan would otherwise print its finding and let the test pass.
  set(sanitizer_flags -fsanitize=address,undefined -fno-sanitize-recover=all)
elseif(CONTEND_SANITIZER)
  message(FATAL_ERROR "CONTEND_SANITIZER is '${CONTEND_SANITIZER}'; it takes thread or address")
endif()

if(CONTEND_SANITIZER)
  # Line numbers are all that a sanitizer's report uses, and full debugging information is slow to compile.
  set(CMAKE_CXX_FLAGS_DEBUG "-O1 -g1")
  add_compile_options(${sanitizer_flags})
  add_link_options(${sanitizer_flags})
endif()
