// Finds the cache lines that move between cores on a simulated machine, and detects false sharing.
//
// A transfer is false sharing if the other cores used none of the data that the access concerns: for a read,
// the line's last owner wrote none of it; for a write, none of it was touched since that owner took the line.
// An access concerns only its own array element, and within that, its field and the fields that tasks use
// together with it, such as a lock and the data that it protects. A task that goes on to another element
// which the others did use, as a scan does, has needed the transfer after all.
#pragma once

#include <unordered_map>
#include <vector>

#include "machine/simulated/line_observer.hpp"
#include "profiler/profile.hpp"
#include "profiler/recorder.hpp"

namespace contend::profiler {

class LineRecorder final : public simulated::LineObserver {
 public:
  // `overlap` is the part of its later misses that a bulk operation pays for.
  LineRecorder(const Arena& arena, const Window& window, double overlap,
               simulated::LineNames* names = nullptr)
      : arena_(arena), window_(window), overlap_(overlap), names_(names) {}

  void accessed(const Access& access) override;

  // Forgets the transfers so far, but not which fields belong together.
  void discard();

  // Call this while the arena exists. `client_time` is the denominator of the shares, in nanoseconds.
  std::vector<HotLine> hottest(double client_time) const;

 private:
  using Bytes = std::uint64_t;  // a bit for each byte of a line

  struct Traffic {
    std::uint64_t transfers = 0;
    std::uint64_t across_sockets = 0;
    std::uint64_t false_transfers = 0;
    double stalled = 0;
    std::vector<double> stalled_by_field;
    std::unordered_map<const char*, double> stalled_by_source;

    void add(const Traffic& other);
  };

  struct Line {
    const Arena::Region* region = nullptr;
    Bytes written = 0;
    Bytes touched = 0;
    Traffic traffic;
  };

  struct LastAccess {
    std::size_t offset = ~std::size_t{0};
    bool bulk = false;
    double longest_stall = 0;  // of a bulk operation so far
  };

  // A task's last transfer that was counted as false sharing.
  struct Suspicion {
    Line* line = nullptr;
    Bytes used_elsewhere = 0;  // by the others, outside the element that the task has accessed
  };

  const Arena::Region* region_of(const void* address) const;
  double stall_of(const Access& access, std::size_t offset, LastAccess& last) const;
  void count_transfer(Line& line, const Access& access, std::size_t offset, double stall);
  void join_fields(const Arena::Region& region, std::size_t offset, std::size_t other_offset);
  std::vector<std::size_t>& groups_of(const Arena::Region& region);
  Bytes concern_of(const Arena::Region& region, std::size_t offset);

  const Arena& arena_;
  const Window& window_;
  double overlap_;
  simulated::LineNames* names_;
  std::unordered_map<std::size_t, Line> lines_;  // by number; only those that have moved
  std::unordered_map<const Arena::Region*, std::vector<std::size_t>> groups_;  // of each field
  std::vector<LastAccess> last_;                                               // by task
  std::vector<Suspicion> suspicions_;                                          // the same
};

}  // namespace contend::profiler
