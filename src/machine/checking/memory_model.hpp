// The C++ memory model, by vector clocks: which accesses are ordered, and which older values a load may see.
//
// A task has two clocks. `ordered` is happens-before, and decides races. `visible` also grows at full fences,
// which all lie in one order, and decides which stores a load can no longer miss. With a single clock any two
// read-modify-writes would order their tasks, even on different words, and most races would be hidden.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "machine/access.hpp"
#include "machine/checking/schedule.hpp"

namespace contend::checking {

// A vector clock: for each task, the number of release operations that it has made.
using Epochs [[gnu::vector_size(16)]] = std::int16_t;

struct VectorClocks {
  Epochs ordered{};
  Epochs visible{};

  void join(const VectorClocks& other) {
    ordered = ordered > other.ordered ? ordered : other.ordered;
    visible = visible > other.visible ? visible : other.visible;
  }
};

// Words and plain data are named by their offset in the arena.
class MemoryModel {
 public:
  static constexpr TaskId kNoRival = -1;

  explicit MemoryModel(std::size_t arena_bytes);

  // Whatever the arena holds now happened before everything that follows.
  void reset();

  // The ages of the older stores that the task may still read, and whose value differs from the newest. The
  // newest store has age 0.
  Bits stale_ages(TaskId task, std::size_t word, std::uint64_t newest);

  std::uint64_t load(TaskId task, std::size_t word, std::uint64_t newest, Order order, int age);
  void store(TaskId task, std::size_t word, std::uint64_t before, std::uint64_t after, Order order);
  void swap(TaskId task, std::size_t word, std::uint64_t before, std::uint64_t after);
  void fence(TaskId task, Order order);

  // These model posting a semaphore and waiting on it.
  void release(TaskId task, VectorClocks& channel);
  void acquire(TaskId task, const VectorClocks& channel) { tasks_[task].now.join(channel); }

  // After `see_all`, the task's loads see every store made so far. After `see_fenced`, they see every store
  // that a full fence has followed. Neither orders plain data.
  void see_all(TaskId task);
  void see_fenced(TaskId task);

  // These return the task whose earlier access races with this one.
  TaskId touch(TaskId task, std::size_t offset, Touch touch);
  TaskId touch_range(TaskId task, std::size_t offset, std::size_t size, Touch touch);

 private:
  static constexpr int kKeptStores = 4;

  struct Clocks {
    VectorClocks now;
    VectorClocks at_release_fence;  // what a relaxed store publishes
    VectorClocks unacquired;        // what relaxed loads have read, for the next acquire fence
  };

  struct Store {
    VectorClocks published;
    Epochs first_seen;  // when each task wrote or read it: whoever knows of that cannot read an older store
    std::uint64_t value;
  };

  struct History {
    std::array<Store, kKeptStores> stores;
    int count;

    Store& aged(int age) { return stores[static_cast<unsigned>(count - 1 - age) % kKeptStores]; }
  };

  struct Accesses {
    Epochs written{};  // only the last write is kept
    Epochs read{};
  };

  struct Range {
    std::size_t begin;
    std::size_t end;
    TaskId task;
    std::int16_t epoch;
    Touch touch;
  };

  template <class Shadow>
  struct Shadows {
    Mapping places;  // for each byte of the arena: where in `items` its shadow is, plus 1
    std::vector<Shadow> items{};
    std::vector<std::size_t> offsets{};

    Shadow& at(std::size_t offset);
    void clear();
  };

  History& history(std::size_t word, std::uint64_t newest);
  void append(TaskId task, History& history, std::uint64_t value, const VectorClocks& published);
  void meet_full_fences(TaskId task);
  void begin_epoch(TaskId task);

  std::array<Clocks, 8> tasks_;
  Epochs fenced_{};
  Shadows<History> words_;
  Shadows<Accesses> plain_;
  std::vector<Range> ranges_;
};

}  // namespace contend::checking
