#include <link.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "postgres/guest/stacks.hpp"
#include "postgres/guest/turn.hpp"

namespace contend::guest {
namespace {

// The kernel copies it, so that a stale pointer is no crash.
void copy_memory(Inquiry& inquiry) {
  const iovec to{inquiry.answer.data(), inquiry.size};
  const iovec from{reinterpret_cast<void*>(inquiry.argument), inquiry.size};
  inquiry.size = std::max(0L, host(SYS_process_vm_readv, host(SYS_getpid), &to, 1, &from, 1, 0));
}

int list_module(dl_phdr_info* module, std::size_t /*size*/, void* /*context*/) {
  Inquiry& inquiry = board().inquiry;
  std::uint64_t end = module->dlpi_addr;
  for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum))
    end = std::max(end, module->dlpi_addr + segment.p_vaddr + segment.p_memsz);
  if (const auto own = reinterpret_cast<std::uint64_t>(&process); own >= module->dlpi_addr && own < end)
    return 0;
  std::array<char, 4096> program{};
  host(SYS_readlink, "/proc/self/exe", program.data(), program.size() - 1);
  const std::size_t room = inquiry.answer.size() - inquiry.size;
  const std::size_t length =
      std::snprintf(&inquiry.answer[inquiry.size], room, "%lu %lu %s\n", module->dlpi_addr, end,
                    inquiry.size == 0 ? program.data() : module->dlpi_name);
  if (length < room) inquiry.size += length;
  return 0;
}

}  // namespace

bool answer_inquiry() {
  Inquiry& inquiry = board().inquiry;
  switch (inquiry.kind) {
    case Inquiry::Kind::none:
      return false;
    case Inquiry::Kind::memory:
      copy_memory(inquiry);
      break;
    case Inquiry::Kind::stack:
      inquiry.size = 8 * capture_stack({reinterpret_cast<std::uint64_t*>(inquiry.answer.data()),
                                        inquiry.answer.size() / 8});
      break;
    case Inquiry::Kind::modules:
      dl_iterate_phdr(list_module, nullptr);
      break;
    case Inquiry::Kind::wait_event:
      name_wait_event(inquiry.argument, inquiry.answer);
      inquiry.size = std::strlen(inquiry.answer.data());
  }
  return true;
}

}  // namespace contend::guest
