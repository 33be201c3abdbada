find_package(benchmark REQUIRED)
find_package(absl REQUIRED)
pkg_check_modules(CK REQUIRED ck)

# Concurrency Kit's locks are all in its headers.
contend_part(micro HOT USES contend_profiler benchmark::benchmark absl::synchronization)
target_include_directories(contend_micro SYSTEM PRIVATE ${CK_INCLUDE_DIRS})
contend_compile_for(contend_micro native)
# Where a loop of a few instructions happens to lie must not decide a comparison.
target_compile_options(contend_micro PRIVATE -falign-functions=64 -falign-loops=64)
