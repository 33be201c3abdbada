# The libraries that contend is built on. scripts/packages.txt names their Debian packages.

find_package(Threads REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(benchmark REQUIRED)
find_package(absl REQUIRED)

# A fiber switch is too short to go through the dynamic linker's table, but not every distribution has static Boost.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG QUIET COMPONENTS context)
if(NOT TARGET Boost::context)  # Boost_FOUND is true even if the component is missing.
  set(Boost_USE_STATIC_LIBS OFF)
  find_package(Boost CONFIG REQUIRED COMPONENTS context)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(LIBCRYPTO REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(CK REQUIRED IMPORTED_TARGET ck)
find_library(PFM_LIBRARY pfm REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
