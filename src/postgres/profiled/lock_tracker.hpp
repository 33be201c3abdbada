// Infers from one process's events what it holds and what it waits for.
//
//  - The process itself says which LWLocks it holds, and each of its calls has its wait event.
//  - A pause begins a spin on the word that was used last. The spin ends when the process turns elsewhere.
//  - An atomic write takes a spinlock if, at the same place in the code, one was ever followed by a pause or
//    undone by a plain store. The next write to that word releases it. That covers slock_t, the headers of
//    buffers and the wait lists of LWLocks, and needs to know none of them.
#pragma once

#include <unordered_set>

#include "machine/observer.hpp"
#include "postgres/inspection/shared_names.hpp"

namespace contend::postgres {

// What the trackers of one server share. Each name is a lasting_text.
class LockNames {
 public:
  LockNames(const Symbols& symbols, SharedNames& places, const guest::Board& board,
            const Inspector& postmaster);

  // A lock's address is that of the word which is changed atomically. An LWLock and its wait list share that
  // word, so a spinlock's has a mark.
  LockRef lwlock(std::uint64_t address, std::uint16_t tranche, const Inspector& process);
  std::uint64_t word_of_lwlock(std::uint64_t address) const { return address + state_offset_; }
  LockRef spinlock(std::uint64_t word);

  const char* wait_event(std::uint32_t number);

  std::unordered_set<std::uint32_t> acquiring_code;

 private:
  SharedNames& places_;
  const guest::Board& board_;
  std::uint64_t state_offset_;
  std::unordered_map<std::uint16_t, const char*> tranches_;
  std::unordered_map<std::uint64_t, const char*> lwlocks_;    // by word
  std::unordered_map<std::uint64_t, const char*> spinlocks_;  // the same
  std::array<const char*, guest::Board::kMaxWaitEvents> wait_events_{};
};

struct Stack;

class LockTracker {
 public:
  struct Hold {
    LockRef lock;
    bool is_shared;
    const Stack* taken_in;
    bool is_ending = false;
    std::optional<std::size_t> logged{};  // for the HoldLog
  };

  struct OpenWait {
    Wait kind;
    LockRef lock;  // It has an address only if it is a spinlock or an LWLock.
    Stack* stack;
    bool backs_off = false;
  };

  explicit LockTracker(LockNames& names) : names_(names) {}

  // The last observer hears that everything has ended. Either may be null.
  void report_to(Observer* observer);

  // In this order for each event. `stack` is that of the event.
  void before_instructions(const guest::Event& event);
  void note_lock(const guest::Note& note, const Inspector& process);
  bool begins_wait(const guest::Event& event, Stack* stack);
  void after_event(const guest::Event& event, const Stack* stack);

  std::vector<Hold> holds;
  std::optional<OpenWait> wait;

 private:
  struct AtomicWrite {
    std::uint64_t word = 0;
    std::uint32_t code = 0;
  };

  bool continues_wait(const guest::Event& event) const;
  void begin(OpenWait next);
  void end_back_off();
  void end_wait();
  void acquire(LockRef lock, bool is_shared);
  void end_holds();

  LockNames& names_;
  Observer* observer_ = nullptr;
  guest::Event last_{.kind = guest::Event::Kind::yield};
  const Stack* last_stack_ = nullptr;
  bool has_just_paused_ = false;
  bool may_have_acquired_ = false;         // a spinlock, by the last event
  std::uint64_t last_word_ = 0;            // of any atomic access
  std::array<AtomicWrite, 8> modified_{};  // the latest first
};

}  // namespace contend::postgres
