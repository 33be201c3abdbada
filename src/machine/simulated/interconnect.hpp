// What the sockets share: one link for all cache lines that cross, and one queue for wide invalidations.
#pragma once

#include "machine/simulated/timing.hpp"

namespace contend::simulated {

class Interconnect {
 public:
  explicit Interconnect(const Timing& timing) : timing_(timing) {}

  // Everything that crosses takes 1 / (1 - utilization) times as long, by the recent past.
  Ticks stretch(Ticks ticks) const { return stretch_ * ticks; }

  void carry(std::int64_t lines, Ticks time) {
    lines_ += lines;
    if (time - window_start_ >= kWindow) [[unlikely]]
      close_window(time);
  }

  // Returns when it is the invalidation's turn. The queue limits their rate, and does not delay a lone one.
  Ticks broadcast(Ticks time) {
    const Ticks turn = std::max(broadcasts_until_, time);
    broadcasts_until_ = turn + timing_.broadcast;
    return turn;
  }

 private:
  // The utilization is a moving average. Its window and weight smooth it, and do not move its mean.
  static constexpr Ticks kWindow = ticks_of(20us);

  void close_window(Ticks time) {
    constexpr double kWeight = 0.1;
    const double latest =
        static_cast<double>(timing_.interconnect_lines * lines_) / static_cast<double>(time - window_start_);
    utilization_ += kWeight * (latest - utilization_);
    stretch_ = Factor(1 / std::max(1 - utilization_, 1 / timing_.parameters.interconnect_slowdown));
    lines_ = 0;
    window_start_ = time;
  }

  const Timing& timing_;
  Factor stretch_;
  std::int64_t lines_ = 0;
  Ticks window_start_ = 0;
  double utilization_ = 0;
  Ticks broadcasts_until_ = 0;
};

}  // namespace contend::simulated
