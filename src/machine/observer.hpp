// The events that one task reports to a profiler. The task makes each call itself, at the time of the event.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace contend {

// One lock: the name of its kind, and the address that tells it from the others of that kind.
struct LockRef {
  const char* name = nullptr;
  const void* address = nullptr;

  bool operator==(const LockRef& other) const { return address == other.address; }
};

enum class Wait : std::uint8_t {
  spinning,    // on a spinlock or a lock bit
  asleep,      // on a lock's queue, or backing off inside a spin
  io,          // for a device, or for another task's I/O
  for_client,  // between round trips
};

class Observer {
 public:
  virtual ~Observer() = default;

  // On the native machine, a virtual call for every scope would cost too much. So the open scopes are kept
  // here, and an observer that samples can skip the next few scope events.
  [[gnu::always_inline]] void enter_scope(const char* name) {
    skipped_ > 0 ? void(--skipped_) : scope_entered(name);
    scopes_[depth_++ % kMaxScopes] = name;
  }

  [[gnu::always_inline]] void leave_scope() {
    skipped_ > 0 ? void(--skipped_) : scope_left();
    --depth_;
  }

  // These are called before open_scopes changes.
  virtual void scope_entered(const char* name) = 0;
  virtual void scope_left() = 0;

  virtual void lock_acquired(LockRef lock) = 0;
  virtual void lock_released(LockRef lock) = 0;

  // Waits nest: a spin contains its back-off sleeps.
  virtual void wait_began(Wait wait, LockRef lock) = 0;
  virtual void wait_ended() = 0;

 protected:
  static constexpr std::uint32_t kMaxScopes = 16;

  // The outermost first.
  std::span<const char* const> open_scopes() const { return {scopes_.data(), std::min(depth_, kMaxScopes)}; }
  void skip_scope_events(std::uint32_t count) { skipped_ = count; }

 private:
  std::uint32_t skipped_ = 0;
  std::uint32_t depth_ = 0;
  std::array<const char*, kMaxScopes> scopes_{};
};

}  // namespace contend
