#include "machine/simulated/memory.hpp"

namespace contend::simulated {
namespace {

constexpr bool is_plain(Access kind) { return kind == Access::plain_read || kind == Access::plain_write; }
constexpr bool drains_stores(Access kind) { return kind >= Access::store; }

}  // namespace

[[gnu::always_inline]] inline void Memory::visit(Line& line, bool atomic) {
  const Ticks age = touch(line, scheduler_.now());
  if (atomic) note_user(line, scheduler_.task().id, age);
  if (age > timing_.cache_lifetime && line.receiver == 0) lines_.evict(line);
}

inline void Memory::note_write(Line& line) {
  line.change(scheduler_.task().id);
  if (line.watched) [[unlikely]]
    coherence_.spinners.release(line, scheduler_.now());
}

// A loop that only loads and stores one word runs on in the store buffer until that is full.
template <Access kind>
[[gnu::always_inline]] inline bool Memory::stays_in_store_buffer(const Line& line) const {
  const Task& task = scheduler_.task();
  if (is_plain(kind) || kind == Access::modify || task.merged_stores <= 0 || task.seen_line != &line)
    return false;
  return task.merged_stores <= timing_.store_buffer &&
         (kind == Access::store || task.seen_by == Access::store);
}

template <Access kind>
[[gnu::always_inline]] inline void Memory::complete(Line& line) {
  if (is_write(kind)) note_write(line);
  if (!is_plain(kind)) {
    Task& task = scheduler_.task();
    if (kind == Access::modify || task.seen_line != &line) task.merged_stores = -1;
    if (kind == Access::store) ++task.merged_stores;
    task.seen_line = &line;
    task.seen_by = kind;
    task.seen_version = line.version;
    if (is_write(kind)) task.haste = task.haste_after_write;
  }
  scheduler_.spend(kind == Access::modify ? timing_.atomic : timing_.access);
}

// Everything but a hit that needs no ordering. After a switch of fibers the host mispredicts every return, so
// this is one flat function that its callers jump to.
template <Access kind>
[[gnu::noinline]] void Memory::miss(Line& line) {
  constexpr bool kWrites = is_write(kind);
  if (stays_in_store_buffer<kind>(line)) return complete<kind>(line);
  if (kind == Access::store) scheduler_.task().merged_stores = std::min(scheduler_.task().merged_stores, 0);
  const unsigned core = scheduler_.cpu().core;
  if (ordering_.orders_miss(line, !is_plain(kind)) ||
      coherence_.needs_broadcast(line, scheduler_.cpu(), kind)) {
    scheduler_.await_line(line, kind);
  } else if (const Ticks latency = coherence_.take_at_once(line, core, kWrites);
             kind == Access::plain_write) {
    scheduler_.buffer_store(latency);
  } else {
    scheduler_.spend(latency);
  }
  complete<kind>(line);
}

template <Access kind>
[[gnu::always_inline]] inline void Memory::perform(Line& line) {
  ++scheduler_.counts.accesses;
  if (drains_stores(kind)) scheduler_.drain_stores();
  visit(line, !is_plain(kind));
  // This is how the holder of a spinlock loses the cache line before it can release the lock.
  if (kind == Access::store && line.receiver != 0 && scheduler_.task().merged_stores < 0)
    scheduler_.spend(timing_.store_commit);
  if (!line.allows(scheduler_.cpu().core, is_write(kind)) ||
      ordering_.orders_hit(line, !is_plain(kind), is_write(kind)))
    return miss<kind>(line);
  complete<kind>(line);
}

void Memory::fail_cas() {
  ++scheduler_.counts.failed_cas;
  note_contention();
  scheduler_.spend(timing_.retry);
}

void Memory::note_contention() const {
  if (Line* line = scheduler_.task().seen_line) make_hot(*line);
}

template <Access kind>
[[gnu::noinline]] void Memory::access_slowly(const void* address) {
  scheduler_.check_horizon();
  Line& line = lines_.of(address);
  if (observer_ == nullptr) return perform<kind>(line);

  if (drains_stores(kind)) drain_stores();
  visit(line, !is_plain(kind));
  const unsigned core = scheduler_.cpu().core;
  const Distance distance = lines_.to_reach(line, core, is_write(kind));
  const Task& task = scheduler_.task();
  const Ticks stores_done = task.stores_done;
  const bool owned = line.is_owned_by(core);
  const auto running = [&] { return scheduler_.now() - task.waited_for_cpu; };
  const Ticks before = running() + (kind == Access::modify ? timing_.atomic : timing_.access);
  perform<kind>(line);
  if (task.stores_done != stores_done) return report_slowest_store(0, {address, distance});
  const Ticks stalled = running() - before;
  report(address, is_write(kind), kind == Access::plain_write ? owned : stalled == 0, stalled, distance,
         false);
}

// The buffered store that will finish last is reported only once it is known what it has cost.
void Memory::report_slowest_store(Ticks stalled, BufferedStore next) {
  const auto task = static_cast<std::size_t>(scheduler_.task().id);
  slowest_stores_.resize(std::max(slowest_stores_.size(), task + 1));
  const BufferedStore store = std::exchange(slowest_stores_[task], next);
  if (store.address != nullptr) report(store.address, true, false, stalled, store.distance, false);
}

void Memory::drain_stores() {
  const Ticks before = scheduler_.now();
  scheduler_.drain_stores();
  if (observer_ != nullptr) report_slowest_store(scheduler_.now() - before, {});
}

template <Access kind>
void Memory::access(const void* address) {
  if (observer_ != nullptr || scheduler_.is_at_horizon()) [[unlikely]]
    return access_slowly<kind>(address);
  perform<kind>(lines_.of(address));
}

template void Memory::access<Access::plain_read>(const void*);
template void Memory::access<Access::load>(const void*);
template void Memory::access<Access::plain_write>(const void*);
template void Memory::access<Access::store>(const void*);
template void Memory::access<Access::modify>(const void*);

void Memory::report(const void* address, bool writes, bool had, Ticks stalled, Distance distance,
                    bool bulk) const {
  const bool transferred = !had && distance <= remote;
  observer_->accessed({address, scheduler_.task().id, writes, transferred, transferred && distance == remote,
                       duration_of(stalled), bulk});
}

[[gnu::always_inline]] inline Ticks Memory::take_at_once(const void* address, Line& line, bool writes) {
  visit(line, false);
  const unsigned core = scheduler_.cpu().core;
  const Distance distance = observer_ != nullptr ? lines_.to_reach(line, core, writes) : near;
  const Ticks stall = line.allows(core, writes) ? 0 : coherence_.take_at_once(line, core, writes);
  if (writes) note_write(line);
  if (observer_ != nullptr) [[unlikely]]
    report(address, writes, stall == 0, stall, distance, true);
  return stall;
}

// The longest miss is paid in full, and the others overlap.
void Memory::bulk(Bulk kind, const void* address, std::size_t size, std::size_t entries) {
  const auto bytes = static_cast<Ticks>(size);
  if (kind == Bulk::scan) {
    scheduler_.synchronize();
  } else {
    scheduler_.check_horizon();
  }
  if (kind != Bulk::checksum && size > 0) {
    const std::size_t count = lines_.spanned(address, size);
    scheduler_.counts.accesses += count / 4 + 1;
    Ticks longest = 0;
    Ticks total = 0;
    Line* line = &lines_.of(address);
    for (std::size_t i = 0; i < count; ++i, line = &lines_.after(*line)) {
      const Ticks stall =
          take_at_once(static_cast<const std::byte*>(address) + i * kLineSize, *line, kind == Bulk::write);
      longest = std::max(longest, stall);
      total += stall;
    }
    scheduler_.spend(longest + timing_.overlap * (total - longest));
  }
  scheduler_.compute(kind == Bulk::scan ? timing_.scan_entries * static_cast<Ticks>(entries)
                                        : timing_.copy_bytes * bytes);
}

void Memory::touch_block(const void* stand_in, int lines, Touch touch) {
  ++scheduler_.counts.accesses;
  scheduler_.spend(lines *
                   (take_at_once(stand_in, lines_.of(stand_in), touch == Touch::write) + timing_.access));
}

// The block and the kernel's copy of it each lie in the memory of any socket.
void Memory::copy_block(const void* stand_in, std::size_t size, Touch touch) {
  const auto lines = static_cast<Ticks>(2 * size / kLineSize);
  const auto sockets = static_cast<Ticks>(timing_.parameters.sockets);
  const Ticks crossing = lines * (sockets - 1) / sockets;
  coherence_.interconnect.carry(crossing, scheduler_.settled());
  const Ticks further =
      coherence_.interconnect.stretch(timing_.latency[from_remote_memory]) - timing_.latency[from_memory];
  const Ticks stalls = lines / 2 * timing_.latency[from_memory] + crossing / 2 * further;
  scheduler_.spend(take_at_once(stand_in, lines_.of(stand_in), touch == Touch::write) +
                   timing_.overlap * stalls);
  scheduler_.compute(timing_.copy_bytes * static_cast<Ticks>(size));
}

void Memory::read_ahead(const void* address) {
  ++scheduler_.counts.accesses;
  scheduler_.spend(timing_.overlap * take_at_once(address, lines_.of(address), false));
}

// copy_block has charged for the traffic of all its cache lines.
void Memory::fill_block(const void* block, std::size_t size) {
  copy_block(block, size, Touch::write);
  Line* line = &lines_.of(block);
  for (std::size_t left = lines_.spanned(block, size); left > 0; --left, line = &lines_.after(*line)) {
    if (line->receiver != 0) continue;
    touch(*line, scheduler_.now());
    lines_.own(*line, scheduler_.cpu().core);
    note_write(*line);
  }
}

int Memory::pause(const void* word, int max) {
  scheduler_.synchronize();
  Line& line = lines_.of(word);
  make_hot(line);
  const Task& task = scheduler_.task();
  if (max <= 1 || task.seen_line != &line || task.seen_version != line.version) {
    scheduler_.spend(timing_.pause);
    return 1;
  }
  return coherence_.spinners.park(line, max);
}

}  // namespace contend::simulated
