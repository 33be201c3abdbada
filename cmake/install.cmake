# `cmake --install` and the Debian package. The binary holds all its data, the report package included.

include(GNUInstallDirs)

install(TARGETS contend RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
install(DIRECTORY src/contend DESTINATION include)
install(DIRECTORY ${CONTEND_HEADER_FOLDERS} DESTINATION include/contend
  FILES_MATCHING PATTERN *.hpp)
install(DIRECTORY workloads/subjects/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)

# The manual page and the completion are made from the options and the catalog of the installed binary.
configure_file(packaging/install_help.cmake.in install_help.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/install_help.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES OFF)  # `perf record` needs the symbols
set(CPACK_PACKAGE_CONTACT "The contend project" CACHE STRING "The Maintainer field of the Debian package")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "workbench for PostgreSQL scalability algorithms")
set(CPACK_PACKAGE_DESCRIPTION
  "Compares synchronization algorithms inside one storage engine: on real threads,\n"
  "on simulated large servers, and under a checker that searches for deadlocks.")
string(JOIN "" CPACK_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "python3 (>= 3.9), python3-matplotlib, python3-jinja2")
# These compile users' files and build PostgreSQL.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, libfmt-dev, libisal-dev, git, make, bison, flex, perl, patch, bzip2")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, parallel, postgresql")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
