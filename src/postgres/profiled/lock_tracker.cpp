#include "postgres/profiled/lock_tracker.hpp"

#include <algorithm>

#include "instrument/debug_info.hpp"

namespace contend::postgres {
namespace {

using instrument::lasting_text;
using Kind = guest::Event::Kind;

constexpr std::uint64_t kSpinlockMark = std::uint64_t{1} << 62;

const void* as_pointer(std::uint64_t address) { return reinterpret_cast<const void*>(address); }

Wait kind_of_wait(std::string_view event) {
  if (event.starts_with("Client:")) return Wait::for_client;
  const auto is_of_type = [&](std::string_view type) { return event.starts_with(type); };
  return std::ranges::any_of(std::array{"LWLock:", "Lock:", "Buffer", "IPC:", "Extension:"}, is_of_type)
             ? Wait::asleep
             : Wait::io;
}

bool is_store(Kind kind) { return kind == Kind::store || kind == Kind::write; }

bool may_block(Kind kind) { return kind == Kind::sleep || kind == Kind::poll || kind == Kind::sync_file; }

}  // namespace

LockNames::LockNames(const Symbols& symbols, SharedNames& places, const guest::Board& board,
                     const Inspector& postmaster)
    : places_(places),
      board_(board),
      state_offset_(offset_of(symbols, postmaster, "LWLock", "state").value_or(0)) {}

LockRef LockNames::lwlock(std::uint64_t address, std::uint16_t tranche, const Inspector& process) {
  const char*& name = tranches_[tranche];
  if (name == nullptr) name = lasting_text(process.tranche_name(tranche));
  const std::uint64_t word = word_of_lwlock(address);
  if (std::exchange(lwlocks_[word], name) != name) spinlocks_.erase(word);
  return {name, as_pointer(word)};
}

LockRef LockNames::spinlock(std::uint64_t word) {
  const char*& name = spinlocks_[word];
  if (name == nullptr) {
    const auto lwlock = lwlocks_.find(word);
    name = lasting_text(lwlock != lwlocks_.end() ? lwlock->second + std::string(" wait list")
                                                 : places_.name_of(word, false));
  }
  return {name, as_pointer(word | kSpinlockMark)};
}

const char* LockNames::wait_event(std::uint32_t number) {
  const char*& name = wait_events_[number];
  if (name == nullptr)
    name = lasting_text(number == 0 ? "a wait without a name" : board_.wait_event_names[number].data());
  return name;
}

void LockTracker::report_to(Observer* observer) {
  end_wait();
  for (const Hold& hold : holds) {
    if (observer_ != nullptr) observer_->lock_released(hold.lock);
  }
  observer_ = observer;
}

// A back-off is a call of the kernel and a sleep, which from release 16 lie between two stores of its wait
// event. Any other wait may be several calls with one wait event.
bool LockTracker::continues_wait(const guest::Event& event) const {
  if (wait->kind != Wait::spinning)
    return event.kind >= Kind::system_call && event.detail != 0 && event.detail == last_.detail;
  if (event.kind == Kind::pause || event.kind == Kind::failed_cas) return true;
  if (event.kind == Kind::load || event.kind == Kind::modify)
    return event.address == last_word_ && !(may_have_acquired_ && event.kind == Kind::modify);
  return has_just_paused_ && (is_store(event.kind) || event.kind == Kind::yield ||
                              event.kind == Kind::system_call || event.kind == Kind::sleep);
}

void LockTracker::before_instructions(const guest::Event& event) {
  if (wait && !continues_wait(event)) end_wait();
  if (wait && event.kind < Kind::system_call) end_back_off();
  if (last_.kind == Kind::modify && event.kind == Kind::pause) names_.acquiring_code.insert(last_.detail);
  const bool tries_again = event.kind == Kind::pause || event.kind == Kind::failed_cas ||
                           (event.kind == Kind::load && event.address == last_.address);
  if (std::exchange(may_have_acquired_, false) && !tries_again)
    acquire(names_.spinlock(last_.address), false);
}

void LockTracker::note_lock(const guest::Note& note, const Inspector& process) {
  if (note.kind == guest::Note::Kind::acquired)
    return acquire(names_.lwlock(note.address, note.number, process), note.flag);
  for (Hold& hold : holds)
    hold.is_ending |= hold.lock.address == as_pointer(names_.word_of_lwlock(note.address));
}

bool LockTracker::begins_wait(const guest::Event& event, Stack* stack) {
  if (wait) {
    if (wait->kind != Wait::spinning || event.kind != Kind::sleep || std::exchange(wait->backs_off, true))
      return false;
    if (observer_ != nullptr) observer_->wait_began(Wait::asleep, wait->lock);
    return false;
  }
  if (event.kind == Kind::pause && last_word_ != 0) {
    begin({Wait::spinning, names_.spinlock(last_word_), stack});
  } else if (event.kind >= Kind::system_call && (event.detail != 0 || may_block(event.kind))) {
    const std::string_view name = names_.wait_event(event.detail);
    // The process has just looked at the lock once more, after joining its queue.
    begin({kind_of_wait(name),
           {name.data(), as_pointer(name.starts_with("LWLock:") ? modified_[0].word : 0)},
           stack});
  }
  return wait.has_value();
}

void LockTracker::after_event(const guest::Event& event, const Stack* stack) {
  last_ = event;
  last_stack_ = stack;
  has_just_paused_ = event.kind == Kind::pause ||
                     (has_just_paused_ && wait && (event.kind > Kind::pause || is_store(event.kind)));
  if (event.kind == Kind::load || event.kind == Kind::modify) last_word_ = event.address;
  if (event.kind == Kind::store || event.kind == Kind::modify) {
    bool releases = false;
    for (Hold& hold : holds) {
      if (hold.lock.address == as_pointer(event.address | kSpinlockMark)) releases = hold.is_ending = true;
    }
    const auto earlier = std::ranges::find(modified_, event.address, &AtomicWrite::word);
    if (event.kind == Kind::modify) {
      may_have_acquired_ = !releases && names_.acquiring_code.contains(event.detail);
      std::shift_right(modified_.begin(), earlier == modified_.end() ? earlier : earlier + 1, 1);
      modified_[0] = {event.address, event.detail};
    } else if (earlier != modified_.end()) {
      names_.acquiring_code.insert(std::exchange(*earlier, {}).code);
    }
  }
  // No spinlock is held while a backend waits for its client, so such a hold was inferred wrongly.
  if (wait && wait->kind == Wait::for_client) {
    for (Hold& hold : holds)
      hold.is_ending |= (reinterpret_cast<std::uint64_t>(hold.lock.address) & kSpinlockMark) != 0;
  }
  if (event.kind != Kind::yield) end_holds();
}

void LockTracker::begin(OpenWait next) {
  wait = next;
  if (observer_ != nullptr) observer_->wait_began(next.kind, next.lock);
}

void LockTracker::end_back_off() {
  if (std::exchange(wait->backs_off, false) && observer_ != nullptr) observer_->wait_ended();
}

void LockTracker::end_wait() {
  if (!wait) return;
  end_back_off();
  wait.reset();
  if (observer_ != nullptr) observer_->wait_ended();
}

void LockTracker::acquire(LockRef lock, bool is_shared) {
  holds.push_back({lock, is_shared, last_stack_});
  if (observer_ != nullptr) observer_->lock_acquired(lock);
}

void LockTracker::end_holds() {
  for (const Hold& hold : holds) {
    if (hold.is_ending && observer_ != nullptr) observer_->lock_released(hold.lock);
  }
  std::erase_if(holds, [](const Hold& hold) { return hold.is_ending; });
}

}  // namespace contend::postgres
