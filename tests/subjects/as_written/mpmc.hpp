#pragma once
#include <atomic>
#include <cstddef>
#include <cstdint>
// Vyukov's bounded MPMC queue
template <class T, size_t N, size_t Pad = 64, bool Bug = false>
class Mpmc {
  struct Cell {
    std::atomic<size_t> seq;
    T data;
  };
  alignas(Pad) Cell cells_[N];
  alignas(Pad) std::atomic<size_t> tail_{0};
  alignas(Pad) std::atomic<size_t> head_{0};

 public:
  Mpmc() {
    for (size_t i = 0; i < N; i++) cells_[i].seq.store(i, std::memory_order_relaxed);
  }
  bool try_push(const T& v) {
    size_t pos = tail_.load(std::memory_order_relaxed);
    for (;;) {
      Cell& c = cells_[pos % N];
      intptr_t d = (intptr_t)c.seq.load(std::memory_order_acquire) - (intptr_t)pos;
      if (d == 0) {
        if (tail_.compare_exchange_weak(pos, pos + 1, std::memory_order_relaxed)) {
          c.data = v;
          c.seq.store(pos + 1, std::memory_order_release);
          return true;
        }
      } else if (d < 0)
        return false;
      else
        pos = tail_.load(std::memory_order_relaxed);
    }
  }
  bool try_pop(T& v) {
    size_t pos = head_.load(std::memory_order_relaxed);
    for (;;) {
      Cell& c = cells_[pos % N];
      intptr_t d = (intptr_t)c.seq.load(std::memory_order_acquire) - (intptr_t)(pos + 1);
      if (d == 0) {
        if (head_.compare_exchange_weak(pos, pos + 1, std::memory_order_relaxed)) {
          v = c.data;
          c.seq.store(pos + N, Bug ? std::memory_order_relaxed : std::memory_order_release);
          return true;
        }
      } else if (d < 0)
        return false;
      else
        pos = head_.load(std::memory_order_relaxed);
    }
  }
};
