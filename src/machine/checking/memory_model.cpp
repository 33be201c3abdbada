#include "machine/checking/memory_model.hpp"

#include <limits>

namespace contend::checking {
namespace {

constexpr auto kSeqCst = std::memory_order_seq_cst;

constexpr std::uint32_t kNowhere = std::numeric_limits<std::uint32_t>::max();

// Compilers treat consume as acquire.
bool acquires(std::memory_order order) {
  return order != std::memory_order_relaxed && order != std::memory_order_release;
}
bool releases(std::memory_order order) { return order >= std::memory_order_release; }

}  // namespace

void MemoryModel::reset() {
  objects_.clear();
  stores_.clear();
  seq_cst_.reset();
  fenced_[0].assign(kStartOfRun, groups_);
  started_ = object_count_ = barriers_ = 0;
  reaches_back_ = kNowhere;
  has_seq_cst_ = has_seq_cst_fence_ = has_weak_read_ = false;
}

void MemoryModel::start(TaskId task) {
  groups_ = std::max(groups_, task / 4 + 1);
  Task& me = tasks_[task];
  if ((std::exchange(started_, started_ | only(task)) & only(task)) == 0) me.now.assign(kStartOfRun, groups_);
  me.now.tick(task);
  me.at_release_fence.assign(kStartOfRun, groups_);
  me.unacquired.assign(kStartOfRun, groups_);
  me.sees_below = me.last_object = 0;
}

AtomicObject& MemoryModel::object_at(AtomicObject*& list, const MemoryAccess& access, Word in_memory) {
  for (AtomicObject* object = list; object != nullptr; object = object->next) {
    const MemoryAccess& bytes = object->bytes;
    // The values differ if code that is not instrumented has written here.
    if (object->is_mixed ? bytes.begin() <= access.begin() && access.end() <= bytes.end()
                         : bytes.address == access.address && bytes.size == access.size &&
                               object->stores[0].value == in_memory)
      return *object;
  }
  return new_object(list, access, in_memory);
}

// C++ gives no meaning to atomic accesses that overlap in part, but ticket locks and tagged pointers make
// them. They are treated as accesses to one object, so that an acquire through one part synchronizes with a
// release through another.
[[gnu::noinline]] AtomicObject& MemoryModel::new_object(AtomicObject*& list, const MemoryAccess& access,
                                                        Word in_memory) {
  Store& initial = stores_.take();
  initial.value = in_memory;
  initial.serial = initial.seen_by = 0;
  initial.is_seq_cst = false;
  initial.published.assign(kStartOfRun, groups_);
  MemoryAccess bytes = access;
  bool is_mixed = false;
  for (const AtomicObject* other = list; other != nullptr; other = other->next) {
    if (!other->bytes.overlaps(access)) continue;
    initial.published.join(other->stores[0].published, groups_);
    is_mixed |= other->bytes.size != access.size || other->bytes.address != access.address;
    const std::uintptr_t end = std::max(bytes.end(), other->bytes.end());
    bytes.address = std::min(bytes.address, other->bytes.address);
    bytes.size = end - bytes.begin();
  }
  forget(list, access);
  AtomicObject& object = objects_.take();
  object = {bytes, ++object_count_, is_mixed, list, ModificationOrder(initial)};
  list = &object;
  return object;
}

void MemoryModel::forget(AtomicObject*& list, const MemoryAccess& access) {
  for (AtomicObject** link = &list; *link != nullptr;) {
    AtomicObject& object = **link;
    if (!object.bytes.overlaps(access)) {
      link = &object.next;
      continue;
    }
    for (int age = 0; age < object.stores.size(); ++age) stores_.give_back(object.stores[age]);
    object.bytes = {};
    *link = object.next;
    objects_.give_back(object);
  }
}

MemoryModel::View MemoryModel::coherent_view(TaskId task, const AtomicObject& object) const {
  const Task& me = tasks_[task];
  const VectorClock& fenced =
      fenced_[std::max(me.now.barrier, barriers_ - kKeptBarriers + 1) % kKeptBarriers];
  const auto is_seen = [&](const Store& store) {
    if (store.serial < me.sees_below || (store.seen_by & only(task)) != 0) return true;
    for (Bits left = store.seen_by; left != 0; left &= left - 1) {
      const TaskId other = std::countr_zero(left);
      if (store.first_seen[other] <= std::max(me.now[other], fenced[other])) return true;
    }
    return false;
  };
  const ModificationOrder& stores = object.stores;
  View view{0, stores.all()};
  for (Bits left = view.readable; left != 0; left &= left - 1) {
    const int age = std::countr_zero(left);
    if (age + 1 < stores.size() && !is_seen(stores[age])) continue;
    view.seen |= only(age);
    view.readable &= ~stores.before(age);
    left &= view.readable;
  }
  return view;
}

// While tasks have communicated only by seq_cst operations, any other order of those operations is also the
// order in which they run in some other schedule. It would be a waste to look for it here.
[[gnu::flatten]] MemoryModel::View MemoryModel::view(TaskId task, const AtomicObject& object,
                                                     std::memory_order order, Bits wanted) const {
  const Store& newest = object.stores[0];
  if (object.is_mixed || (order == kSeqCst && !has_weak_read_ && newest.is_seq_cst)) wanted = 1;
  if (wanted == 1 && object.stores.is_decided()) return {};
  const View view = coherent_view(task, object);
  return {view.seen, view.readable & wanted};
}

MemoryModel::View MemoryModel::final_view(const AtomicObject& object) {
  const Bits all = object.stores.all();
  return object.stores.is_decided() ? View{} : View{all, all & ~object.stores.before_any(all)};
}

void MemoryModel::rank_stores(const AtomicObject& object) {
  for (int age = 0; age < object.stores.size(); ++age) seq_cst_.set_age(object.stores[age].serial, age);
}

[[gnu::noinline]] std::optional<int> MemoryModel::admit(TaskId task, AtomicObject& object, View view, int age,
                                                        std::memory_order order, bool writes) {
  ModificationOrder& stores = object.stores;
  const ModificationOrder old = stores;
  const int new_age = stores.constrain(age, view.seen);
  for (int other = 0; other < stores.size(); ++other) {
    if (other < new_age || &stores[other] != &old[other])
      reaches_back_ = std::min(reaches_back_, stores[other].serial);
  }
  const bool reorders = new_age != age;
  if (reorders) rank_stores(object);
  if (order != kSeqCst && !has_seq_cst_fence_ && !(has_seq_cst_ && (reorders || writes))) return new_age;
  SeqCstOrder::Operation& pending =
      describe(task, object.id, stores[new_age].serial, writes, order == kSeqCst);
  if (acquires(order)) pending.clock.join(stores[new_age].published, groups_);
  if (seq_cst_.allows_pending()) return new_age;
  stores = old;
  reaches_back_ = kNowhere;
  if (reorders) rank_stores(object);
  return std::nullopt;
}

SeqCstOrder::Operation& MemoryModel::describe(TaskId task, std::uint32_t object, std::uint32_t source,
                                              bool writes, bool is_seq_cst) {
  SeqCstOrder::Operation& operation = seq_cst_.pending();
  operation.object = object;
  operation.source = source;
  operation.reaches_back = reaches_back_;
  operation.task = static_cast<std::uint8_t>(task);
  operation.writes = writes;
  operation.is_seq_cst = is_seq_cst;
  operation.follows_other_object = object == 0 || object != tasks_[task].last_object;
  operation.clock.assign(tasks_[task].now, groups_);
  return operation;
}

void MemoryModel::commit(TaskId task, std::uint32_t object, std::uint32_t source, bool writes,
                         bool is_seq_cst) {
  if (uses_seq_cst_) {
    describe(task, object, source, writes, is_seq_cst);
    reaches_back_ = kNowhere;
    has_seq_cst_ |= is_seq_cst;
    has_seq_cst_fence_ |= is_seq_cst && object == 0;
    tasks_[task].last_object = object;
  }
  seq_cst_.commit();
  tasks_[task].now.tick(task);
}

void MemoryModel::read(TaskId task, Store& store, std::memory_order order) {
  Task& me = tasks_[task];
  if ((store.seen_by & only(task)) == 0) {
    store.seen_by |= only(task);
    store.first_seen[task] = me.now[task];
    has_weak_read_ |= store.serial != 0 && !(store.is_seq_cst && order == kSeqCst);
  }
  (acquires(order) ? me.now : me.unacquired).join(store.published, groups_);
}

Store& MemoryModel::new_store(TaskId task, Word value, std::memory_order order) {
  const Task& me = tasks_[task];
  Store& store = stores_.take();
  store.value = value;
  store.serial = seq_cst_.next();
  store.is_seq_cst = order == kSeqCst;
  store.seen_by = only(task);
  store.first_seen[task] = me.now[task];
  store.published.assign(releases(order) ? me.now : me.at_release_fence, groups_);
  seq_cst_.set_age(store.serial, 0);
  return store;
}

[[gnu::flatten]] void MemoryModel::load(TaskId task, AtomicObject& object, int age, std::memory_order order) {
  read(task, object.stores[age], order);
  commit(task, object.id, object.stores[age].serial, false, order == kSeqCst);
}

// A read-modify-write continues the release sequence of the store that it read.
[[gnu::flatten]] void MemoryModel::modify(TaskId task, AtomicObject& object, int age, Word value,
                                          std::memory_order order) {
  read(task, object.stores[age], order);
  Store& store = new_store(task, value, order);
  store.published.join(object.stores[age].published, groups_);
  if (Store* dropped = object.stores.chain(store, age)) stores_.give_back(*dropped);
  if (age > 0) rank_stores(object);
  commit(task, object.id, store.serial, true, order == kSeqCst);
}

[[gnu::flatten]] void MemoryModel::store(TaskId task, AtomicObject& object, Word value,
                                         std::memory_order order, bool comes_last) {
  const Store& newest = object.stores[0];
  Store& store = new_store(task, value, order);
  if (object.is_mixed) store.published.join(newest.published, groups_);
  const Bits earlier = comes_last || object.is_mixed ? object.stores.all() : coherent_view(task, object).seen;
  if (Store* dropped = object.stores.append(store, earlier)) stores_.give_back(*dropped);
  commit(task, object.id, store.serial, true, order == kSeqCst);
}

void MemoryModel::fence(TaskId task, std::memory_order order) {
  Task& me = tasks_[task];
  if (acquires(order)) me.now.join(me.unacquired, groups_);
  if (releases(order)) me.at_release_fence.assign(me.now, groups_);
  commit(task, 0, 0, false, order == kSeqCst);
}

void MemoryModel::release(TaskId task, VectorClock& channel) {
  channel.join(tasks_[task].now, groups_);
  commit(task, 0, 0, false, false);
}

void MemoryModel::acquire(TaskId task, const VectorClock& channel) {
  tasks_[task].now.join(channel, groups_);
  commit(task, 0, 0, false, false);
}

void MemoryModel::barrier(TaskId task, bool is_in_kernel) {
  const VectorClock& last = fenced_[barriers_ % kKeptBarriers];
  VectorClock& next = fenced_[++barriers_ % kKeptBarriers];
  next.assign(last, groups_);
  next.join(tasks_[task].now, groups_);
  see_fenced(task);
  commit(task, 0, 0, false, is_in_kernel);
}

}  // namespace contend::checking
