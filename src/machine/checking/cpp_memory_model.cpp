#include "machine/checking/cpp_memory_model.hpp"

#include <algorithm>
#include <limits>

namespace contend::checking {
namespace {

using Clock = CppMemoryModel::Clock;

constexpr std::size_t kKeptStores = 8;
constexpr int kSeqCst = kMaxClients;  // its place in a Clock
constexpr std::int32_t kNever = std::numeric_limits<std::int32_t>::max();

void raise_to(Clock& clock, const Clock& other) {
  for (std::size_t i = 0; i < clock.size(); ++i) clock[i] = std::max(clock[i], other[i]);
}

bool is_seen(const CppMemoryModel::Store& store, const Clock& visible) {
  bool seen = false;
  for (std::size_t i = 0; i < visible.size(); ++i) seen |= store.first_seen[i] <= visible[i];
  return seen;
}

// Compilers treat consume as acquire.
bool acquires(std::memory_order order) {
  return order != std::memory_order_relaxed && order != std::memory_order_release;
}

bool releases(std::memory_order order) {
  return order == std::memory_order_release || order == std::memory_order_acq_rel ||
         order == std::memory_order_seq_cst;
}

}  // namespace

void CppMemoryModel::Clocks::join(const Clocks& other) {
  raise_to(ordered, other.ordered);
  raise_to(visible, other.visible);
}

void CppMemoryModel::reset() {
  tasks_ = {};
  for (TaskId task = 0; task < kMaxClients; ++task) advance(task);
  fenced_ = {};
  seq_cst_count_ = 0;
  objects_.clear();
}

void CppMemoryModel::advance(TaskId task) {
  Clocks& now = tasks_[task].now;
  now.visible[task] = ++now.ordered[task];
}

// The first object that ends after the address.
CppMemoryModel::Objects::iterator CppMemoryModel::first_overlapping(std::uintptr_t address) {
  const auto after = objects_.upper_bound(address);
  if (after == objects_.begin()) return after;
  const auto before = std::prev(after);
  return before->first + before->second.size > address ? before : after;
}

CppMemoryModel::Object& CppMemoryModel::object_at(const void* address, std::size_t size, Value newest) {
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  const auto found = first_overlapping(begin);
  if (found == objects_.end() || found->first >= begin + size) {
    Object& added = objects_.emplace_hint(found, begin, Object{size})->second;
    added.stores.reserve(kKeptStores + 1);
    added.stores.push_back({newest});
    return added;
  }
  Object& object = found->second;
  const bool is_inside = found->first <= begin && begin + size <= found->first + object.size;
  if (!is_inside || (!object.is_mixed && object.size != size)) return merge(found, begin, begin + size);
  // The values differ if code that is not instrumented has written here.
  if (object.aged(0).value != newest && !object.is_mixed) object.stores.assign(1, {newest});
  object.aged(0).value = newest;
  return object;
}

// C++ gives no meaning to atomic accesses that overlap in part, but ticket locks and tagged pointers make
// them. They are treated as accesses to one object, so that an acquire through one part synchronizes with
// a release through another.
CppMemoryModel::Object& CppMemoryModel::merge(Objects::iterator first, std::uintptr_t begin,
                                              std::uintptr_t end) {
  Store newest;
  for (; first != objects_.end() && first->first < end; first = objects_.erase(first)) {
    begin = std::min(begin, first->first);
    end = std::max(end, first->first + first->second.size);
    newest.published.join(first->second.aged(0).published);
  }
  return objects_[begin] = {end - begin, true, {newest}};
}

void CppMemoryModel::forget(const void* address, std::size_t size) {
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  for (auto found = first_overlapping(begin); found != objects_.end() && found->first < begin + size;)
    found = objects_.erase(found);
}

bool CppMemoryModel::has_seen_newest(TaskId task, std::uintptr_t address) const {
  const auto after = objects_.upper_bound(address);
  if (after == objects_.begin()) return false;
  const auto& [begin, object] = *std::prev(after);
  return address < begin + object.size && is_seen(object.stores.back(), tasks_[task].now.visible);
}

// A seq_cst operation also sees what any earlier seq_cst operation has seen, and whatever happened before
// an earlier seq_cst fence.
Bits CppMemoryModel::readable_ages(TaskId task, Object& object, std::memory_order order) const {
  Clock visible = tasks_[task].now.visible;
  if (order == std::memory_order_seq_cst) {
    raise_to(visible, fenced_);
    visible[kSeqCst] = seq_cst_count_;
  }
  int oldest = 0;
  while (oldest + 1 < std::ssize(object.stores) && !is_seen(object.aged(oldest), visible)) ++oldest;
  return only(oldest + 1) - 1;
}

Bits CppMemoryModel::writable_ages(TaskId task, Object& object, std::memory_order order) const {
  Bits ages = readable_ages(task, object, order);
  for (int age = 1; only(age) <= ages; ++age) {
    if (object.aged(age - 1).is_read_modify_write) ages &= ~only(age);
  }
  return ages;
}

void CppMemoryModel::mark_seen(TaskId task, Store& store, std::memory_order order) {
  store.first_seen[task] = std::min(store.first_seen[task], tasks_[task].now.ordered[task]);
  if (order == std::memory_order_seq_cst)
    store.first_seen[kSeqCst] = std::min(store.first_seen[kSeqCst], ++seq_cst_count_);
}

void CppMemoryModel::load(TaskId task, Object& object, std::memory_order order, int age) {
  Store& read = object.aged(age);
  mark_seen(task, read, order);
  (acquires(order) ? tasks_[task].now : tasks_[task].unacquired).join(read.published);
}

void CppMemoryModel::insert(TaskId task, Object& object, Store store, std::memory_order order, int age) {
  store.published.join(releases(order) ? tasks_[task].now : tasks_[task].at_release_fence);
  store.first_seen.fill(kNever);
  mark_seen(task, store, order);
  object.stores.insert(object.stores.end() - age, store);
  if (object.stores.size() > (object.is_mixed ? 1 : kKeptStores)) object.stores.erase(object.stores.begin());
}

void CppMemoryModel::store(TaskId task, Object& object, Value value, std::memory_order order, int age) {
  insert(task, object, {value, object.is_mixed ? object.aged(0).published : Clocks{}}, order, age);
}

// A read-modify-write continues the release sequence of the store that it read.
void CppMemoryModel::modify(TaskId task, Object& object, Value value, std::memory_order order) {
  load(task, object, order, 0);
  insert(task, object, {.value = value, .published = object.aged(0).published, .is_read_modify_write = true},
         order, 0);
}

void CppMemoryModel::fence(TaskId task, std::memory_order order) {
  TaskClocks& clocks = tasks_[task];
  if (acquires(order)) clocks.now.join(clocks.unacquired);
  if (order == std::memory_order_seq_cst) kernel_barrier(task);
  if (releases(order)) clocks.at_release_fence = clocks.now;
}

void CppMemoryModel::kernel_barrier(TaskId task) {
  Clocks& now = tasks_[task].now;
  raise_to(fenced_, now.visible);
  raise_to(now.visible, fenced_);
  now.visible[kSeqCst] = seq_cst_count_;
}

void CppMemoryModel::show(TaskId waker, TaskId woken) {
  raise_to(tasks_[woken].now.visible, tasks_[waker].now.visible);
}

}  // namespace contend::checking
