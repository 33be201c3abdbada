#include <cstring>

#include "calibrate/probes.hpp"
#include "calibrate/sampling.hpp"
#include "engine/storage/page.hpp"
#include "machine/crc32c.hpp"
#include "machine/native/work.hpp"

namespace contend::calibrate {
namespace {

template <class Step>
double usual_time(int steps, Step step) {
  return lower_quartile(sample(150ms, [&] { return time_each(steps, step); }));
}

// Both pages are aligned, as buffers are. Some processors copy ten times slower between unaligned addresses.
double copy_line_ns() {
  const Mapping pages(2 * kPageSize, Mapping::Pages::small);
  std::memset(pages.data(), 1, pages.size());
  const std::span to(pages.data() + kPageSize, kPageSize);
  Crc32c crc;
  const auto copy_and_check = [&] {
    std::memcpy(to.data(), pages.data(), to.size());
    crc.add(to);
  };
  return usual_time(16, copy_and_check) * kLineSize / (2 * kPageSize);
}

// Returns how many times longer local work takes while the CPUs in `others` are busy. Idle and busy
// measurements alternate, so that drift in the clock rate cancels out.
double slowdown_beside(const std::vector<int>& others) {
  constexpr int kTurns = 9;
  const auto work = [] { native::compute_for(20us); };
  const auto work_time = [&] { return median(sample(40ms, [&] { return time_each(1, work); })); };
  Samples ratios;
  for (int turn = 0; turn < kTurns; ++turn) {
    const double alone = work_time();
    const Companions busy(others, work);
    ratios.push_back(work_time() / alone);
  }
  return median(ratios);
}

}  // namespace

void probe_core(const HostCpus& cpus, Draft& draft) {
  run_on_cpu(cpus.front().number, [&] {
    std::atomic<std::uint64_t> word;
    draft.measure("atomic_ns", usual_time(1000, [&] { word.fetch_add(1); }), "a loop of increments");
    draft.measure("pause_ns", usual_time(1000, native::pause_once), "a loop of pauses");
    draft.measure("copy_line_ns", copy_line_ns(), "the mean of copying and of checksumming a cached page");
  });
}

double streamed_line_ns() {
  const std::size_t size = 256 << 20;
  const Mapping memory(size, Mapping::Pages::huge);
  std::memset(memory.data(), 1, size);
  const volatile std::byte* bytes = memory.data();
  std::size_t at = 0;
  return usual_time(8192, [&] {
    [[maybe_unused]] const std::byte read = bytes[at];
    at = at + 2 * kLineSize > size ? 0 : at + kLineSize;
  });
}

void probe_slowdowns(const HostCpus& cpus, Draft& draft) {
  native::calibrate_work();
  draft.measure("speed", 1, "native work is calibrated to the host's clock");
  const HostCpu& first = cpus.front();
  std::vector<int> siblings;
  std::vector<int> other_cores;
  for (std::size_t at = 1; at < cpus.size() && cpus[at].socket == first.socket; ++at) {
    if (cpus[at].core == first.core) siblings.push_back(cpus[at].number);
    if (cpus[at].core != cpus[at - 1].core) other_cores.push_back(cpus[at].number);
  }
  run_on_cpu(first.number, [&] {
    if (!siblings.empty())
      draft.measure("sibling_slowdown", slowdown_beside(siblings),
                    "native work, while the core's other threads work");
    if (!other_cores.empty()) {
      draft.measure("full_socket_slowdown", slowdown_beside(other_cores),
                    "native work, while the socket's other cores work; it includes siblings that a guest is "
                    "not told of");
    }
  });
}

}  // namespace contend::calibrate
