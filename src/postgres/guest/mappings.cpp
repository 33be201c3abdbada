// Puts all shared memory into the window, at addresses that are the same in every process and every run.
// Dynamic shared memory becomes files in the data folder and the rest has no name, so a server that is killed
// leaves nothing in the host's memory.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>

#include "postgres/guest/checked.hpp"
#include "postgres/guest/files.hpp"

namespace contend::guest {
namespace {

void* place(std::int64_t key, std::size_t size) {
  const std::int64_t address = request_call(Kind::map, 0, key, (size + kMappedPage - 1) / kMappedPage).value;
  if (address == 0) refuse(key == 0 ? "so much shared memory" : "more than 1 GB of dynamic shared memory");
  return reinterpret_cast<void*>(address);
}

// A name begins with a slash. The server's processes run in its data folder.
std::array<char, 2048> path_of(const char* name) {
  std::array<char, 2048> path{};
  std::snprintf(path.data(), path.size(), ".%s", name);
  return path;
}

}  // namespace

REPLACES void* mmap(void* address, std::size_t size, int access, int flags, int descriptor,
                    off_t offset) noexcept {
  if ((flags & MAP_SHARED) != 0 && (access & PROT_WRITE) != 0) {
    if ((flags & MAP_ANONYMOUS) != 0) return place(0, size);
    if (offset != 0 || open_file(descriptor).key == 0) refuse("this way of mapping a file");
    address = place(open_file(descriptor).key, size);
    flags |= MAP_FIXED_NOREPLACE;
  }
  return reinterpret_cast<void*>(host(SYS_mmap, address, size, access, flags, descriptor, offset));
}

REPLACES int munmap(void* address, std::size_t size) noexcept {
  complete_step();
  if (is_shared(address) && reinterpret_cast<std::uintptr_t>(address) >= kAnonymousMappings) return 0;
  return static_cast<int>(host(SYS_munmap, address, size));
}

REPLACES int shm_open(const char* name, int flags, mode_t mode) {
  return open(path_of(name).data(), flags, mode);
}
REPLACES int shm_unlink(const char* name) { return unlink(path_of(name).data()); }

// The postmaster makes one tiny System V segment, which only its children use.
REPLACES int shmget(key_t /*key*/, std::size_t size, int /*flags*/) noexcept {
  if (size > kMappedPage) refuse("System V shared memory");
  return 1;
}

REPLACES void* shmat(int /*id*/, const void* /*address*/, int /*flags*/) noexcept {
  return place(0, kMappedPage);
}
REPLACES int shmdt(const void* /*address*/) noexcept { return 0; }
REPLACES int shmctl(int /*id*/, int /*command*/, shmid_ds* /*status*/) noexcept { return 0; }

}  // namespace contend::guest
