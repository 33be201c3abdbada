// Passes accesses to shared memory to the memory model and the trace. Outside a task they are only counted.
#include <algorithm>
#include <bit>
#include <string_view>

#include "machine/checking/checking_machine.hpp"

namespace contend::checking {

void CheckingMachine::record(Event event) {
  if (trace_ == nullptr || running_ == nullptr) return;
  const std::vector<const char*>& scopes = trace_->tasks[running_->id].scopes;
  event.task = running_->id;
  event.scope = scopes.empty() ? nullptr : scopes.back();
  trace_->events.push_back(std::move(event));
}

// This comes before the access itself, so a wild pointer is a finding and not a crash.
std::size_t CheckingMachine::offset_of(const void* address, Site site) {
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(arena_.base());
  if (offset >= arena_.used()) [[unlikely]]
    fail("shared data was accessed outside the arena: an index is wild, or the data is not from Arena::make",
         site);
  return offset;
}

Order CheckingMachine::in_effect(Order order, Site site) {
  if (order == Order::relaxed) return order;
  const auto is_here = [&](const Site& other) {
    return other.line() == site.line() && other.file_name() == site.file_name();
  };
  if (fences_ != nullptr && std::none_of(fences_->begin(), fences_->end(), is_here)) fences_->push_back(site);
  const bool weakened = site.line() == faults_->weakened_line &&
                        std::string_view(site.file_name()).ends_with(faults_->weakened_file);
  return weakened ? Order::relaxed : order;
}

bool CheckingMachine::is_planted(const char* bug) {
  if (faults_->bug.empty() || faults_->bug != bug) return false;
  met_bug_ = true;
  return true;
}

void CheckingMachine::approach(const void* word, Site site) {
  if (running_ == nullptr) return count_plain_access(site);
  offset_of(word, site);
  step(site);
  running_->last_word = word;
}

std::uint64_t CheckingMachine::load(const void* word, std::uint64_t newest, Order order, Site site) {
  if (running_ == nullptr) return newest;
  const std::size_t offset = offset_of(word, site);
  const Order actual = in_effect(order, site);
  if (actual == Order::full) memory_.see_fenced(running_->id);
  const Bits stale = memory_.stale_ages(running_->id, offset, newest);
  const int age = stale == 0 ? 0 : ask(Choice::Kind::how_old, {0, stale | only(0), only(0)});
  if (age > 0) running_->read_stale = true;
  const std::uint64_t value = memory_.load(running_->id, offset, newest, actual, age);
  if (trace_ != nullptr) record({Event::Kind::load, site, word, 1, newest, value, actual, actual != order});
  return value;
}

void CheckingMachine::store(const void* word, std::uint64_t before, std::uint64_t after, Order order,
                            Site site) {
  if (running_ == nullptr) return;
  const Order actual = in_effect(order, site);
  memory_.store(running_->id, offset_of(word, site), before, after, actual);
  if (after != before) changed(word);
  if (trace_ != nullptr) record({Event::Kind::store, site, word, 1, before, after, actual, actual != order});
}

void CheckingMachine::swap(const void* word, std::uint64_t before, std::uint64_t after, Site site) {
  if (running_ == nullptr) return;
  memory_.swap(running_->id, offset_of(word, site), before, after);
  if (after != before) changed(word);
  if (trace_ != nullptr) record({Event::Kind::swap, site, word, 1, before, after});
}

void CheckingMachine::changed(const void* word) {
  last_change_ = steps_;
  for (Bits left = spinning_; left != 0; left &= left - 1) {
    const TaskId spinner = std::countr_zero(left);
    if (tasks_[spinner].last_word != word) continue;
    spinning_ &= ~only(spinner);
    ready_ |= only(spinner);
  }
}

void CheckingMachine::fence(Order order, Site site) {
  if (running_ == nullptr) return;
  count_step(site);
  const Order actual = in_effect(order, site);
  memory_.fence(running_->id, actual);
  if (trace_ != nullptr)
    record({.kind = Event::Kind::fence, .site = site, .order = actual, .weakened = actual != order});
}

void CheckingMachine::touch(const void* address, Touch touch, Site site) {
  count_plain_access(site);
  if (running_ == nullptr) return;
  running_->site = site;
  if (trace_ != nullptr)
    record({touch == Touch::read ? Event::Kind::read : Event::Kind::write, site, address});
  check_race(memory_.touch(running_->id, offset_of(address, site), touch));
}

void CheckingMachine::touch_range(const void* address, std::size_t size, Touch touch, Site site) {
  count_plain_access(site);
  if (running_ == nullptr || size == 0) return;
  running_->site = site;
  if (trace_ != nullptr)
    record({touch == Touch::read ? Event::Kind::read : Event::Kind::write, site, address, size});
  offset_of(static_cast<const std::byte*>(address) + size - 1, site);
  check_race(memory_.touch_range(running_->id, offset_of(address, site), size, touch));
}

void CheckingMachine::check_race(TaskId rival) {
  if (rival != MemoryModel::kNoRival) [[unlikely]]
    end_run({Verdict::race, "nothing orders two accesses to plain data", rival});
}

}  // namespace contend::checking
