// The C++20 memory model: which accesses are ordered, and which stores an access may read.
//
// Happens-before is kept in vector clocks. A task has seen a store if a write or a read of it happened before
// the task's present step. Whatever it reads or writes comes after those stores in the modification order,
// and nothing else constrains that order. An access that reads an older store is then tested against the
// order of the seq_cst operations, and may be refused.
//
// Beside C++'s fences there are hardware barriers: the engine's full fences, and those inside a system call.
// They take effect in the order in which they run, and make a task see all that any task had seen at an
// earlier one. They order no plain data, or any two read-modify-writes would hide the races of their tasks.
#pragma once

#include <atomic>
#include <cstring>
#include <optional>

#include "machine/checking/modification_order.hpp"
#include "machine/checking/run_storage.hpp"
#include "machine/checking/seq_cst_order.hpp"

namespace contend::checking {

struct MemoryAccess {
  void* address = nullptr;
  std::size_t size = 0;
  const void* code = nullptr;  // the source line, in a form that the kind of code under test can name

  std::uintptr_t begin() const { return reinterpret_cast<std::uintptr_t>(address); }
  std::uintptr_t end() const { return begin() + size; }
  bool overlaps(const MemoryAccess& other) const { return begin() < other.end() && other.begin() < end(); }

  // Memory always holds the value of an atomic object's newest store.
  Word read() const {
    if (size == 8) return *static_cast<std::uint64_t*>(address);
    if (size == 4) return *static_cast<std::uint32_t*>(address);
    if (size == 1) return *static_cast<std::uint8_t*>(address);
    Word value = 0;
    std::memcpy(&value, address, size);
    return value;
  }

  void write(Word value) const {
    size == 8   ? void(*static_cast<std::uint64_t*>(address) = static_cast<std::uint64_t>(value))
    : size == 4 ? void(*static_cast<std::uint32_t*>(address) = static_cast<std::uint32_t>(value))
    : size == 1 ? void(*static_cast<std::uint8_t*>(address) = static_cast<std::uint8_t>(value))
                : void(std::memcpy(address, &value, size));
  }
};

struct AtomicObject {
  MemoryAccess bytes{};  // empty once the object is gone
  std::uint32_t id = 0;
  bool is_mixed = false;  // it is accessed with several sizes, so only its newest store can be read
  AtomicObject* next = nullptr;
  ModificationOrder stores{};
};

class MemoryModel {
 public:
  // The stores of an object that a task has seen, and those that it may read. It may always read the newest.
  struct View {
    Bits seen = 1;
    Bits readable = 1;
  };

  explicit MemoryModel(bool uses_seq_cst) : uses_seq_cst_(uses_seq_cst) {}

  // Whatever memory holds now happened before everything that follows.
  void reset();

  // If the number was another task's before, that one's end must happen before this task's first step.
  void start(TaskId task);

  // Both take the list of the objects that begin near the access. The second is for a plain write.
  AtomicObject& object_at(AtomicObject*& list, const MemoryAccess& access, Word in_memory);
  void forget(AtomicObject*& list, const MemoryAccess& access);
  std::span<const std::unique_ptr<AtomicObject>> objects() const { return objects_.ever_taken(); }

  View view(TaskId task, const AtomicObject& object, std::memory_order order, Bits wanted = ~Bits{0}) const;

  bool has_seen_last(TaskId task, const AtomicObject& object) const {
    return coherent_view(task, object).readable == 1;
  }

  // The view of a task that has waited until it has seen every store.
  static View final_view(const AtomicObject& object);

  // Before an access reads a store other than the newest, this orders that store after those that the task
  // has seen, and returns its new age. It refuses if the seq_cst operations would have no order.
  std::optional<int> admit(TaskId task, AtomicObject& object, View view, int age, std::memory_order order,
                           bool writes);

  // The atomic operations. `modify` is a read-modify-write. The caller writes to memory.
  void load(TaskId task, AtomicObject& object, int age, std::memory_order order);
  void modify(TaskId task, AtomicObject& object, int age, Word value, std::memory_order order);
  void store(TaskId task, AtomicObject& object, Word value, std::memory_order order, bool comes_last);
  void fence(TaskId task, std::memory_order order);
  void note_plain_access(TaskId task) { tasks_[task].last_object = 0; }

  // A read in a race that is ignored counts as a relaxed load, so fences order it as they do in a seqlock.
  void read_in_race(TaskId task, TaskId writer) {
    tasks_[task].unacquired.join(tasks_[writer].at_release_fence, groups_);
  }

  // Ends an `admit` that no operation follows.
  void note_reordering(TaskId task) { commit(task, 0, 0, false, false); }

  // Synchronization that needs no object, such as a semaphore or the start of a thread.
  void release(TaskId task, VectorClock& channel);
  void acquire(TaskId task, const VectorClock& channel);

  // A barrier in the kernel is also ordered with the seq_cst operations.
  void barrier(TaskId task, bool is_in_kernel);

  // The task sees every store that a barrier has followed, or every store so far.
  void see_fenced(TaskId task) { tasks_[task].now.barrier = barriers_; }
  void see_all(TaskId task) { tasks_[task].sees_below = seq_cst_.next(); }

  void clear(VectorClock& channel) const { channel.assign(kStartOfRun, groups_); }
  const VectorClock& clock(TaskId task) const { return tasks_[task].now; }

 private:
  static constexpr int kKeptBarriers = 256;

  struct Task {
    VectorClock now;
    VectorClock at_release_fence;  // what a relaxed store publishes
    VectorClock unacquired;        // what relaxed loads have read, for the next acquire fence
    std::uint32_t sees_below = 0;
    std::uint32_t last_object = 0;
  };

  AtomicObject& new_object(AtomicObject*& list, const MemoryAccess& access, Word in_memory);
  View coherent_view(TaskId task, const AtomicObject& object) const;
  void read(TaskId task, Store& store, std::memory_order order);
  Store& new_store(TaskId task, Word value, std::memory_order order);
  void rank_stores(const AtomicObject& object);
  SeqCstOrder::Operation& describe(TaskId task, std::uint32_t object, std::uint32_t source, bool writes,
                                   bool is_seq_cst);
  void commit(TaskId task, std::uint32_t object, std::uint32_t source, bool writes, bool is_seq_cst);

  int groups_ = 1;  // of a VectorClock that any run has used
  Bits started_ = 0;
  std::array<Task, kMaxTasks> tasks_;
  Pool<AtomicObject> objects_;
  Pool<Store> stores_;
  std::uint32_t object_count_ = 0;

  std::int32_t barriers_ = 0;
  std::vector<VectorClock> fenced_ = std::vector<VectorClock>(kKeptBarriers);  // what each made visible

  const bool uses_seq_cst_;
  SeqCstOrder seq_cst_;
  std::uint32_t reaches_back_ = 0;  // of the pending operation
  bool has_seq_cst_ = false;
  bool has_seq_cst_fence_ = false;
  bool has_weak_read_ = false;  // a task has read another's store, and one of the two was not seq_cst
};

}  // namespace contend::checking
