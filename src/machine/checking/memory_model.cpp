#include "machine/checking/memory_model.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace contend::checking {
namespace {

using Place = std::uint32_t;

constexpr Epochs kNeverSeen = Epochs{} + std::numeric_limits<std::int16_t>::max();

bool any_lane(Epochs comparison) { return std::bit_cast<__uint128_t>(comparison) != 0; }
Epochs later_of(Epochs a, Epochs b) { return a > b ? a : b; }
bool acquires(Order order) { return order == Order::acquire || order == Order::full; }
bool releases(Order order) { return order == Order::release || order == Order::full; }

}  // namespace

template <class Shadow>
Shadow& MemoryModel::Shadows<Shadow>::at(std::size_t offset) {
  Place& place = reinterpret_cast<Place*>(places.data())[offset];
  if (place == 0) {
    items.emplace_back();
    offsets.push_back(offset);
    place = static_cast<Place>(items.size());
  }
  return items[place - 1];
}

template <class Shadow>
void MemoryModel::Shadows<Shadow>::clear() {
  for (const std::size_t offset : offsets) reinterpret_cast<Place*>(places.data())[offset] = 0;
  offsets.clear();
  items.clear();
}

MemoryModel::MemoryModel(std::size_t arena_bytes)
    : words_{Mapping(arena_bytes * sizeof(Place), Mapping::Pages::small)},
      plain_{Mapping(arena_bytes * sizeof(Place), Mapping::Pages::small)} {}

void MemoryModel::reset() {
  tasks_ = {};
  for (TaskId task = 0; task < 8; ++task) begin_epoch(task);
  fenced_ = Epochs{};
  words_.clear();
  plain_.clear();
  ranges_.clear();
}

void MemoryModel::begin_epoch(TaskId task) {
  VectorClocks& now = tasks_[task].now;
  const Epochs one = (Epochs{0, 1, 2, 3, 4, 5, 6, 7} == static_cast<std::int16_t>(task)) & 1;
  now.ordered += one;
  now.visible += one;
}

MemoryModel::History& MemoryModel::history(std::size_t word, std::uint64_t newest) {
  History& found = words_.at(word);
  if (found.count == 0) found.stores[found.count++].value = newest;  // which everybody saw at epoch 0
  return found;
}

void MemoryModel::append(TaskId task, History& history, std::uint64_t value, const VectorClocks& published) {
  ++history.count;
  Store& added = history.aged(0);
  added = {published, kNeverSeen, value};
  added.first_seen[task] = tasks_[task].now.ordered[task];
}

Bits MemoryModel::stale_ages(TaskId task, std::size_t word, std::uint64_t newest) {
  History& past = history(word, newest);
  const Epochs visible = tasks_[task].now.visible;
  Bits ages = 0;
  for (int age = 1; age < std::min(past.count, kKeptStores); ++age) {
    if (any_lane(past.aged(age - 1).first_seen <= visible)) break;
    if (past.aged(age).value != newest) ages |= only(age);
  }
  return ages;
}

std::uint64_t MemoryModel::load(TaskId task, std::size_t word, std::uint64_t newest, Order order, int age) {
  Clocks& clocks = tasks_[task];
  Store& read = history(word, newest).aged(age);
  read.first_seen[task] = std::min<std::int16_t>(read.first_seen[task], clocks.now.ordered[task]);
  (acquires(order) ? clocks.now : clocks.unacquired).join(read.published);
  return age == 0 ? newest : read.value;
}

void MemoryModel::store(TaskId task, std::size_t word, std::uint64_t before, std::uint64_t after,
                        Order order) {
  Clocks& clocks = tasks_[task];
  append(task, history(word, before), after, releases(order) ? clocks.now : clocks.at_release_fence);
  if (order == Order::full) meet_full_fences(task);
  if (releases(order)) begin_epoch(task);
}

// A read-modify-write continues the release sequence of the store that it read.
void MemoryModel::swap(TaskId task, std::size_t word, std::uint64_t before, std::uint64_t after) {
  Clocks& clocks = tasks_[task];
  History& past = history(word, before);
  clocks.now.join(clocks.unacquired);
  clocks.now.join(past.aged(0).published);
  meet_full_fences(task);
  append(task, past, after, clocks.now);
  clocks.at_release_fence = clocks.now;
  begin_epoch(task);
}

void MemoryModel::fence(TaskId task, Order order) {
  Clocks& clocks = tasks_[task];
  if (acquires(order)) clocks.now.join(clocks.unacquired);
  if (order == Order::full) meet_full_fences(task);
  if (!releases(order)) return;
  clocks.at_release_fence = clocks.now;
  begin_epoch(task);
}

void MemoryModel::meet_full_fences(TaskId task) {
  see_fenced(task);
  fenced_ = tasks_[task].now.visible;
}

void MemoryModel::release(TaskId task, VectorClocks& channel) {
  channel.join(tasks_[task].now);
  begin_epoch(task);
}

void MemoryModel::see_fenced(TaskId task) {
  tasks_[task].now.visible = later_of(tasks_[task].now.visible, fenced_);
}

void MemoryModel::see_all(TaskId task) {
  for (TaskId other = 0; other < 8; ++other) {
    if (other == task) continue;
    tasks_[task].now.visible[other] = tasks_[other].now.visible[other];
    begin_epoch(other);
  }
}

TaskId MemoryModel::touch(TaskId task, std::size_t offset, Touch touch) {
  Accesses& past = plain_.at(offset);
  const Epochs ordered = tasks_[task].now.ordered;
  const Epochs unordered =
      (touch == Touch::write ? later_of(past.written, past.read) : past.written) > ordered;
  if (any_lane(unordered)) {
    TaskId rival = 0;
    while (unordered[rival] == 0) ++rival;
    return rival;
  }
  if (touch == Touch::write) past = {};
  (touch == Touch::write ? past.written : past.read)[task] = ordered[task];
  return kNoRival;
}

TaskId MemoryModel::touch_range(TaskId task, std::size_t offset, std::size_t size, Touch touch) {
  const Epochs ordered = tasks_[task].now.ordered;
  const Range range{offset, offset + size, task, ordered[task], touch};
  for (const Range& past : ranges_) {
    const bool overlaps = std::max(past.begin, range.begin) < std::min(past.end, range.end);
    const bool conflicts = overlaps && (touch == Touch::write || past.touch == Touch::write);
    if (conflicts && past.epoch > ordered[past.task]) return past.task;
  }
  // Whatever would race with an access that this write covers races with this write too.
  if (touch == Touch::write)
    std::erase_if(ranges_,
                  [&](const Range& past) { return range.begin <= past.begin && past.end <= range.end; });
  ranges_.push_back(range);
  return kNoRival;
}

}  // namespace contend::checking
