// Moves the program's code to huge pages, before the postmaster forks.
//
// A backend's turn begins with an empty TLB, and a statement runs through hundreds of small pages of code.
#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <cstring>
#include <span>

#include "postgres/guest/turn.hpp"

namespace contend::guest {
namespace {

constexpr std::uintptr_t kHugePage = 2 << 20;

// The dynamic linker lists the program first.
int move_code(dl_phdr_info* program, std::size_t /*size*/, void* /*context*/) {
  for (const ElfW(Phdr) & segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
    const std::uintptr_t start = program->dlpi_addr + segment.p_vaddr;
    const std::uintptr_t first = (start + kHugePage - 1) & -kHugePage;
    const std::uintptr_t end = (start + segment.p_memsz) & -kHugePage;
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0 || end <= first) continue;
    const std::size_t size = end - first;
    const long room =
        host(SYS_mmap, 0, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == -1) continue;
    void* copy = reinterpret_cast<void*>((room + kHugePage - 1) & -kHugePage);
    madvise(copy, size, MADV_HUGEPAGE);
    std::memcpy(copy, reinterpret_cast<const void*>(first), size);
    if (mprotect(copy, size, PROT_READ | PROT_EXEC) == 0)
      host(SYS_mremap, copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, first);
  }
  return 1;
}

[[gnu::constructor]] void use_huge_pages_for_code() { dl_iterate_phdr(move_code, nullptr); }

}  // namespace
}  // namespace contend::guest
