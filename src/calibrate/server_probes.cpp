// Measures what a real server's code and its calls of the kernel cost, without PostgreSQL.
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "calibrate/probes.hpp"
#include "calibrate/sampling.hpp"
#include "machine/mapping.hpp"
#include "support/descriptor.hpp"

namespace contend::calibrate {
namespace {

constexpr std::size_t kFileBlockBytes = 8192;

template <class Call>
double time_of_call(int calls, Call call) {
  return median(sample(150ms, [&] { return time_each(calls, call); }));
}

#ifdef __x86_64__
// This stands for a loop of a server's executor. It calls small functions in a scattered order, and each
// follows a pointer, tests a field and stores a result.
constexpr int kSprawlFunctions = 256;
constexpr int kSprawlInstructions = 14;  // for each function, with its call

extern "C" void contend_sprawling_code(void* nodes);
asm(R"(
  .pushsection .text
  .p2align 6
contend_sprawling_code:
  .set .Lnumber, 0
  .rept 256
  call .Lfunctions + (.Lnumber * 1237 & 255) * 128
  .set .Lnumber, .Lnumber + 1
  .endr
  ret
  .p2align 7
.Lfunctions:
  .rept 256
  pushq %rbx
  movq (%rdi), %rbx
  movl 8(%rbx), %eax
  testl %eax, %eax
  js 1f
  addl 12(%rdi), %eax
  cmpq $0, 16(%rbx)
  je 1f
  .skip 32, 0xcc
1:
  movl %eax, 24(%rbx)
  movq %rbx, %rdi
  xorl %eax, %eax
  popq %rbx
  ret
  .p2align 7
  .endr
  .popsection
)");

std::optional<double> server_instruction_ns() {
  struct alignas(kLineSize) Node {
    Node* next;
    std::array<char, 24> fields;
  };
  std::vector<Node> nodes(kSprawlFunctions / 2);
  for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i].next = &nodes[(i * 5 + 1) % nodes.size()];
  return time_of_call(4, [&] { contend_sprawling_code(nodes.data()); }) /
         (kSprawlFunctions * kSprawlInstructions);
}

// The instructions of a hash function, most of which wait for the one before.
std::optional<double> instruction_ns() {
  constexpr int kRounds = 1000;
  constexpr int kInstructionsOfRound = 6;
  const auto hash = [] {
    std::uint64_t value = 1;
    std::uint64_t shifted = 0;
    int left = kRounds;
    asm volatile("1: movq %0, %1; shrq $29, %1; xorq %1, %0; imulq $1234567, %0, %0; decl %2; jnz 1b"
                 : "+r"(value), "+r"(shifted), "+r"(left)
                 :
                 : "cc");
  };
  return time_of_call(4, hash) / (kRounds * kInstructionsOfRound);
}
#else
std::optional<double> server_instruction_ns() { return std::nullopt; }
std::optional<double> instruction_ns() { return std::nullopt; }
#endif

void probe_sockets(Draft& draft) {
  std::array<int, 2> ends{-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) != 0) return;
  const Descriptor sender(ends[0]);
  const Descriptor receiver(ends[1]);
  const Descriptor set(epoll_create1(0));
  epoll_event event{EPOLLIN, {}};
  epoll_ctl(set.number(), EPOLL_CTL_ADD, receiver.number(), &event);
  std::array<char, 64> message{};
  const auto receive = [&] { recv(receiver.number(), message.data(), message.size(), 0); };
  const double call = time_of_call(16, receive);
  draft.measure("system_call_ns", call, "receiving from an empty socket");
  const double whole = time_of_call(16, [&] {
    send(sender.number(), message.data(), message.size(), 0);
    epoll_wait(set.number(), &event, 1, 0);
    receive();
  });
  draft.measure("message_ns", (whole - 3 * call) / 2, "half of a send, a poll and a receive, less the calls");
}

// The file is small enough for the processor's caches, because the simulator charges for the misses itself.
void probe_files(Draft& draft) {
  constexpr off_t kBlocks = 32;
  std::error_code no_folder;
  const Descriptor file(
      open(std::filesystem::temp_directory_path(no_folder).c_str(), O_TMPFILE | O_RDWR, 0600));
  alignas(kLineSize) std::array<char, kFileBlockBytes> block{};
  bool has_failed = false;
  off_t next = 0;
  const auto time_of = [&](auto transfer) -> std::optional<double> {
    const double whole = time_of_call(kBlocks, [&] {
      has_failed |=
          transfer(file.number(), block.data(), block.size(), ++next % kBlocks * kFileBlockBytes) < 0;
    });
    const MachineParameters& parameters = draft.profile.parameters;
    const double copying = parameters.copy_line_ns * kFileBlockBytes / kLineSize;
    return has_failed ? std::nullopt
                      : std::optional(std::max(1.0, whole - parameters.system_call_ns - copying));
  };
  draft.measure("file_write_ns", time_of(pwrite),
                "writing a cached block of a temporary file, less call and copy");
  draft.measure("file_read_ns", time_of(pread), "reading it, less the same");
}

// A new backend has a page fault for each page that it reads or writes first.
std::optional<double> process_us() {
  constexpr std::size_t kTouchedBytes = 2 << 20;
  const Mapping memory(kTouchedBytes, Mapping::Pages::small);
  std::memset(memory.data(), 1, kTouchedBytes);
  return median_if_any(sample(200ms, [&]() -> std::optional<double> {
    const double start = now_ns();
    const pid_t child = fork();
    for (std::size_t at = 0; child == 0 && at < kTouchedBytes; at += 4096)
      *static_cast<volatile std::byte*>(&memory.data()[at]) = {};
    if (child == 0) _exit(0);
    if (child < 0 || waitpid(child, nullptr, 0) < 0) return std::nullopt;
    return (now_ns() - start) / 1000;
  }));
}

}  // namespace

void probe_server(const HostCpus& cpus, Draft& draft) {
  run_on_cpu(cpus.front().number, [&] {
    draft.measure("instruction_ns", instruction_ns(), "a loop that shifts, mixes and multiplies");
    draft.measure("server_instruction_ns", server_instruction_ns(),
                  "calls of 256 small functions that follow pointers");
    probe_sockets(draft);
    probe_files(draft);
    draft.measure("process_us", process_us(), "a child process that writes to 512 pages and exits");
  });
}

}  // namespace contend::calibrate
