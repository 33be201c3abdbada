#include "machine/waiting/spinlock.hpp"

namespace contend::ON_MACHINE {
namespace {

constexpr int kMinSpins = 10;
constexpr int kMaxSleeps = 1000;
constexpr Duration kShortestDelay = 1ms;
constexpr Duration kLongestDelay = 1s;

}  // namespace

// Winning by spinning suggests that the holder runs on another CPU, so spin longer, and quickly. Having had
// to sleep suggests the opposite, but may be chance, so back down slowly.
SpinDelay::~SpinDelay() {
  int& limit = me_.spins_per_delay;
  limit = sleeps_ == 0 ? std::min(limit + 100, kMaxSpins) : std::max(limit - 1, kMinSpins);
}

void SpinDelay::wait(Site site) {
  spins_ += machine::pause(lock_.address, me_.spins_per_delay - spins_, site);
  if (spins_ < me_.spins_per_delay) return;

  expect(++sleeps_ <= kMaxSleeps, "stuck spinlock", site);
  if (me_.backoffs != nullptr) ++*me_.backoffs;
  if (delay_ == 0ns) delay_ = kShortestDelay;
  {
    const Waiting asleep(Wait::asleep, lock_);
    me_.is_backing_off = true;
    machine::sleep_for(delay_);
    me_.is_backing_off = false;
  }
  delay_ += Duration(machine::random().below(delay_.count()));
  if (delay_ > kLongestDelay) delay_ = kShortestDelay;
  spins_ = 0;
}

void spin_until_acquired(Waiter& me, Atomic<bool>& held, const char* name, Site site) {
  SpinDelay delay(me, {name, &held});
  // Reading first lets the waiters share the line, where an exchange would pull it from the holder each time.
  while (held.load(Order::relaxed, site) || held.exchange(true, site)) delay.wait(site);
}

std::uint32_t wait_for_clear_bit(Waiter& me, const Atomic<std::uint32_t>& word, std::uint32_t bit,
                                 const char* name, Site site) {
  SpinDelay delay(me, {name, &word});
  std::uint32_t seen = 0;
  while (((seen = word.load(Order::relaxed, site)) & bit) != 0) delay.wait(site);
  return seen;
}

}  // namespace contend::ON_MACHINE
