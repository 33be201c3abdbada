// Models C++20 atomics for subjects. MemoryModel is its counterpart for the engine, whose
// atomics follow PostgreSQL's rules.
//
// Each atomic object keeps its last few stores in modification order. A load may read any of them that is not
// older than one that its task must have seen, and a store may take its place anywhere after that one. The
// single order of the seq_cst operations is the order in which they run.
//
// A task has two clocks. `ordered` is happens-before, and decides races. `visible` says what a load can no
// longer miss. It is `ordered` together with what seq_cst fences pass on, which orders no plain data.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <vector>

#include "machine/checking/schedule.hpp"

namespace contend::checking {

inline constexpr int kMaxClients = 4;

class CppMemoryModel {
 public:
  using Value = __uint128_t;

  // For each task, a count of its atomic operations. The last element counts seq_cst operations.
  using Clock = std::array<std::int32_t, kMaxClients + 1>;

  struct Clocks {
    Clock ordered{};
    Clock visible{};

    void join(const Clocks& other);
  };

  struct Store {
    Value value = 0;
    Clocks published{};
    Clock first_seen{};  // when each task wrote or read it: whoever knows of that cannot read an older store
    bool is_read_modify_write = false;  // so nothing can come between it and the store before it
  };

  // The age of a store is the number of stores after it.
  struct Object {
    std::size_t size = 0;
    bool is_mixed = false;  // it is accessed with several sizes, and keeps only its newest store
    std::vector<Store> stores{};

    Store& aged(int age) { return stores[stores.size() - 1 - age]; }
  };

  // Whatever memory holds now happened before everything that follows.
  void reset();

  // `newest` is what memory holds. The reference lasts until the next call, or until `forget`.
  Object& object_at(const void* address, std::size_t size, Value newest);

  // These bytes were overwritten as plain data, so they begin a new object.
  void forget(const void* address, std::size_t size);

  Bits readable_ages(TaskId task, Object& object, std::memory_order order) const;
  Bits writable_ages(TaskId task, Object& object, std::memory_order order) const;

  // Each atomic operation is one of these, followed by `advance`.
  void load(TaskId task, Object& object, std::memory_order order, int age);
  void store(TaskId task, Object& object, Value value, std::memory_order order, int age);
  void modify(TaskId task, Object& object, Value value, std::memory_order order);
  void fence(TaskId task, std::memory_order order);
  void advance(TaskId task);

  // `kernel_barrier` is the barrier inside a futex call. `show` makes what the waker has seen visible to the
  // woken task. Neither orders plain data.
  void kernel_barrier(TaskId task);
  void show(TaskId waker, TaskId woken);

  const Clock& ordered(TaskId task) const { return tasks_[task].now.ordered; }
  bool has_seen_newest(TaskId task, std::uintptr_t address) const;

 private:
  struct TaskClocks {
    Clocks now;
    Clocks at_release_fence;  // what a relaxed store publishes
    Clocks unacquired;        // what relaxed loads have read, for the next acquire fence
  };

  using Objects = std::map<std::uintptr_t, Object>;

  Objects::iterator first_overlapping(std::uintptr_t address);
  Object& merge(Objects::iterator first, std::uintptr_t begin, std::uintptr_t end);
  void mark_seen(TaskId task, Store& store, std::memory_order order);
  void insert(TaskId task, Object& object, Store store, std::memory_order order, int age);

  std::array<TaskClocks, kMaxClients> tasks_;
  Clock fenced_{};  // what happened before some seq_cst fence
  std::int32_t seq_cst_count_ = 0;
  Objects objects_;
};

}  // namespace contend::checking
