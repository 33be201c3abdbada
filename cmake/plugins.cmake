# How variants and workloads are divided into translation units.
#
# Where they are timed natively, each file is a unit, so that how one variant is compiled never depends on another.
# Elsewhere the files that are listed here share one unit for each folder, and their private names differ.
# A new file need not be listed. It is then compiled alone, and may use any name.
set(CONTEND_GROUPED_PLUGINS
  clock/atomic clock/batched clock/lwlock clock/no_freelist clock/sharded clock/spinlock
  extend/bulk extend/one_page extend/victims_first
  freelist/client_cache freelist/no_borrow freelist/padded freelist/partitioned freelist/per_partition
  freelist/single
  lwlock/biased lwlock/cas lwlock/lazy_xadd lwlock/spinlocked lwlock/striped lwlock/xadd
  pin/cas pin/merged pin/merged_xadd pin/spinlocked pin/xadd
  retag/one_lock retag/recent retag/reuse retag/two_lock retag/victim_first
  slru/banked slru/single
  snapshot/cached snapshot/cached_lockfree snapshot/cached_recheck snapshot/dense snapshot/pgxact
  snapshot/pgxact_padded
  statements/deferred statements/entry_lwlock statements/off statements/sampled statements/spinlocked
  wal/adaptive wal/early_pages wal/lockfree_reserve wal/parallel_init wal/single_lock wal/slots wal/slots_atomic
  workloads/insert workloads/partition_lookup workloads/partition_scan workloads/savepoints workloads/select_only
  workloads/tpcb)

# contend_add_plugins(TARGET MACHINE FILE...)
function(contend_add_plugins target machine)
  set(grouped "")
  foreach(file IN LISTS ARGN)
    string(REGEX REPLACE "^.*/([^/]+/[^/]+)[.]cpp$" "\\1" name ${file})
    if(name IN_LIST CONTEND_GROUPED_PLUGINS AND (CONTEND_SANITIZER OR NOT machine STREQUAL "native"))
      list(APPEND grouped ${file})
    else()
      target_sources(${target} PRIVATE ${file})
    endif()
  endforeach()
  contend_add_folders(${target} SOURCES ${grouped})
endfunction()
