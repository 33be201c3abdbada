// A test-and-set spinlock whose back-off sleeps, as PostgreSQL's does.
//
// Nobody is woken and nothing is fair, so a waiter that has gone to sleep loses a millisecond or more even if
// the lock frees at once. That, and holders losing their CPU, is what collapses throughput when clients
// outnumber cores. A holder must not block.
#pragma once

#include <algorithm>

#include "machine/waiting/waiter.hpp"

namespace contend::ON_MACHINE {

// One wait for a spinlock or a lock bit. When it ends, it adjusts how long the task spins before it sleeps,
// as PostgreSQL adjusts spins_per_delay.
class SpinDelay {
 public:
  SpinDelay(Waiter& me, LockRef lock) : me_(me), lock_(lock), awaiting_(me, Wait::spinning, lock) {}
  SpinDelay(const SpinDelay&) = delete;
  SpinDelay& operator=(const SpinDelay&) = delete;
  ~SpinDelay();

  // Call this after each failed attempt to take the lock.
  void wait(Site site = Site::current());

 private:
  Waiter& me_;
  LockRef lock_;
  Awaiting awaiting_;
  int spins_ = 0;
  int sleeps_ = 0;
  Duration delay_{};
};

// A string as a template argument: it gives a lock its name without making it larger.
template <std::size_t size>
struct LockName {
  constexpr LockName(const char (&name)[size]) { std::copy_n(name, size, text); }
  char text[size]{};
};

void spin_until_acquired(Waiter& me, Atomic<bool>& held, const char* name, Site site);

template <LockName name>
class SpinLock {
 public:
  void lock(Waiter& me, Site site = Site::current()) {
    if (test_and_set(site)) [[unlikely]]
      spin_until_acquired(me, held_, name.text, site);
    machine::note_acquired({name.text, &held_});
  }

  void unlock(Site site = Site::current()) {
    held_.store(false, Order::release, site);
    machine::note_released({name.text, &held_});
  }

  bool is_held() const { return held_.load(Order::relaxed); }

 private:
  bool test_and_set(Site site) {
    if (!fault("SPIN-1")) return held_.exchange(true, site);
    return held_.load(Order::acquire, site) || (held_.store(true, Order::relaxed, site), false);
  }

  Atomic<bool> held_{name.text};
};

template <class Lock>
class SpinGuard {
 public:
  SpinGuard(Waiter& me, Lock& lock, Site site = Site::current()) : lock_(lock), site_(site) {
    lock.lock(me, site);
  }
  SpinGuard(const SpinGuard&) = delete;
  SpinGuard& operator=(const SpinGuard&) = delete;
  ~SpinGuard() { lock_.unlock(site_); }

 private:
  Lock& lock_;
  Site site_;
};

// A spinlock that is one bit of a word. These return the word as it was, without the bit.
std::uint32_t wait_for_clear_bit(Waiter& me, const Atomic<std::uint32_t>& word, std::uint32_t bit,
                                 const char* name, Site site = Site::current());

inline std::uint32_t lock_bit(Waiter& me, Atomic<std::uint32_t>& word, std::uint32_t bit, const char* name,
                              Site site = Site::current()) {
  std::uint32_t old = 0;
  while (((old = word.fetch_or(bit, site)) & bit) != 0) wait_for_clear_bit(me, word, bit, name, site);
  machine::note_acquired({name, &word});
  return old;
}

}  // namespace contend::ON_MACHINE
