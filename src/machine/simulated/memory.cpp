#include "machine/simulated/memory.hpp"

namespace contend::simulated {
namespace {

// Line::touched counts in units of 256 ns, and wraps after 18 minutes.
constexpr int kCoarseBits = 12;

// These two trade exactness for speed. A line is contested if one task uses it this soon after another. An
// access may follow the one before it without waiting for its turn if it is no further ahead than this.
constexpr Ticks kContestedWithin = ticks_of(200us);
constexpr Ticks kFollowsWithin = ticks_of(250ns);

constexpr bool is_write(Access kind) { return kind >= Access::plain_write; }
constexpr bool is_plain(Access kind) { return kind == Access::plain_read || kind == Access::plain_write; }
constexpr bool drains_stores(Access kind) { return kind >= Access::store; }
constexpr bool crosses(Distance distance) { return distance == remote || distance == from_remote_memory; }

void set_backlog(Line& line, Ticks reads_until) {
  line.read_backlog =
      static_cast<std::uint16_t>(std::clamp<Ticks>((reads_until - line.busy_until) / kTicksPerNs, 0, 0xFFFF));
}

}  // namespace

[[gnu::always_inline]] inline void Memory::visit(Line& line) {
  const auto now = static_cast<std::uint32_t>(scheduler_.now() >> kCoarseBits);
  // Negative if the last user is a little ahead of us in time.
  constexpr std::uint32_t kMaxAhead = 1 << 16;
  const Ticks age = (Ticks{now - line.touched + kMaxAhead} - kMaxAhead) * (1 << kCoarseBits);
  const auto task = static_cast<std::uint16_t>(scheduler_.task().id);
  if (line.last_task != task) {
    line.last_task = task;
    line.contested = age < kContestedWithin;
  }
  line.touched = now;
  if (age > timing_.cache_lifetime && line.pending == 0) lines_.evict(line);
}

// True if this access may skip time ordering: it directly follows the task's last access to an uncontended
// cache line.
inline bool Memory::follows_on(const Line& line, Access kind) const {
  const Task& task = scheduler_.task();
  return task.seen_line == &line && task.seen_by != kind && line.pending == 0 &&
         scheduler_.now() - scheduler_.settled() < kFollowsWithin;
}

inline bool Memory::needs_broadcast(const Line& line, unsigned core, Distance distance) const {
  return distance == remote && line.sharers - static_cast<int>(line.is_at(core)) >= 2 &&
         timing_.broadcast > 0;
}

[[gnu::always_inline]] inline Ticks Memory::fetch(Distance distance) {
  scheduler_.counts.local_transfers += distance <= far ? 1 : 0;
  if (!crosses(distance)) return timing_.latency[distance];
  scheduler_.counts.remote_transfers += distance == remote ? 1 : 0;
  interconnect_.carry(1, scheduler_.settled());
  return interconnect_.stretch(timing_.latency[distance]);
}

inline void Memory::note_write(Line& line) {
  line.change();
  if (line.watched) [[unlikely]]
    release_spinners(line);
}

// Some processors expect whoever reads a line that was just written to write it next, and hand it over whole.
inline bool Memory::migrates(const Line& line, unsigned core) {
  return !timing_.migration.is_zero() && line.dirty && !line.is_at(core) &&
         timing_.migration.covers(random_.next());
}

[[gnu::always_inline]] inline void Memory::take(Line& line, bool writes) {
  const unsigned core = scheduler_.cpu().core;
  if (writes) {
    lines_.own(line, core);
    note_write(line);
  } else if (migrates(line, core)) {
    lines_.own(line, core);
  } else {
    Lines::share(line, core);
  }
}

// Copies of a line that nobody has changed come from the shared caches, and hold up no writer. Were they to,
// all who spin on a lock would see it free before any could take it, and each release would start a stampede.
inline Ticks Memory::serve_clean_read(Line& line, Ticks time) {
  const Ticks served =
      std::max(line.busy_until + line.read_backlog * kTicksPerNs, time) + timing_.read_occupancy;
  line.busy_until = std::max(line.busy_until, time);
  set_backlog(line, served);
  return served;
}

inline Ticks Memory::serve_transfer(Line& line, Ticks time, Distance distance) {
  const Ticks reads_until = line.busy_until + line.read_backlog * kTicksPerNs;
  const Ticks occupancy = timing_.occupancy[distance];
  line.busy_until =
      std::max(line.busy_until, time) + (crosses(distance) ? interconnect_.stretch(occupancy) : occupancy);
  set_backlog(line, reads_until);
  return line.busy_until;
}

Ticks Memory::request(Line& line, unsigned core, bool writes, Ticks time) {
  const bool queued = line.pending > 0;
  // If the owner always kept the line between two accesses, a contended increment would cost as little as a
  // private one.
  if (writes ? line.is_owned_by(core) && !(queued && timing_.steal.covers(random_.next())) : line.is_at(core))
    return time;

  // Behind a writer, the line will by our turn be with that one alone.
  const bool behind_writer = queued && line.last_request_writes;
  const Distance distance = behind_writer ? lines_.between(core, line.last_requester)
                            : writes      ? lines_.to_write(line, core)
                                          : lines_.to_read(line, core);
  const Ticks sent = writes && !behind_writer && needs_broadcast(line, core, distance)
                         ? interconnect_.broadcast(time)
                         : time;
  const Ticks earliest = sent + fetch(distance);
  if (!writes && !behind_writer && (queued || line.owner == 0))
    return std::max(earliest, serve_clean_read(line, time));
  line.last_requester = core;
  line.last_request_writes = writes;
  return std::max(earliest, serve_transfer(line, time, distance));
}

template <Access kind>
inline void Memory::complete(Line& line) {
  if (!is_plain(kind)) {
    scheduler_.task().seen_line = &line;
    scheduler_.task().seen_by = kind;
    scheduler_.task().seen_version = line.version;
  }
  scheduler_.spend(kind == Access::modify ? timing_.atomic : timing_.access);
}

// Everything but a hit that needs no ordering. After a switch of fibers the host mispredicts every return, so
// this is one flat function that its callers jump to.
template <Access kind>
[[gnu::noinline]] void Memory::miss(Line& line) {
  constexpr bool kWrites = is_write(kind);
  const unsigned core = scheduler_.cpu().core;
  const bool has_it = kWrites ? line.is_owned_by(core) : line.is_at(core);
  bool in_order = is_plain(kind) ? !has_it && line.pending > 0 : line.contested;
  if (!in_order && !has_it) {
    const Distance distance = kWrites ? lines_.to_write(line, core) : lines_.to_read(line, core);
    in_order = kWrites && needs_broadcast(line, core, distance);
    if (!in_order && kind == Access::plain_write) {
      scheduler_.buffer_store(fetch(distance));
    } else if (!in_order) {
      scheduler_.spend(fetch(distance));
    }
  }
  if (in_order && follows_on(line, kind)) {
    scheduler_.spend(request(line, core, kWrites, scheduler_.now()) - scheduler_.now());
  } else if (in_order) {
    scheduler_.await_line(line, kWrites);
  }
  take(line, kWrites);
  complete<kind>(line);
}

template <Access kind>
[[gnu::always_inline]] inline void Memory::perform(Line& line) {
  ++scheduler_.counts.accesses;
  if (drains_stores(kind)) scheduler_.drain_stores();
  visit(line);
  const unsigned core = scheduler_.cpu().core;
  const bool has_it = is_write(kind) ? line.is_owned_by(core) : line.is_at(core);
  // A plain access follows the atomic one that took its lock too closely for the line to be taken in between.
  const bool needs_order = !is_plain(kind) && line.contested && (is_write(kind) || line.pending > 0);
  if (!has_it || needs_order || (is_write(kind) && line.watched)) return miss<kind>(line);
  if (is_write(kind)) line.change();
  complete<kind>(line);
}

template <Access kind>
[[gnu::noinline]] void Memory::access_with_care(const void* address) {
  scheduler_.check_horizon();
  Line& line = lines_.of(address);
  if (observer_ == nullptr) return perform<kind>(line);

  if (drains_stores(kind)) drain_stores();
  visit(line);
  const unsigned core = scheduler_.cpu().core;
  const Distance distance = is_write(kind) ? lines_.to_write(line, core) : lines_.to_read(line, core);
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
    return access_with_care<kind>(address);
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
  visit(line);
  const unsigned core = scheduler_.cpu().core;
  const bool had = writes ? line.is_owned_by(core) : line.is_at(core);
  Distance distance = near;
  Ticks stall = 0;
  if (!had) {
    distance = writes ? lines_.to_write(line, core) : lines_.to_read(line, core);
    stall = fetch(distance);
  }
  if (!had || writes) take(line, writes);
  if (observer_ != nullptr) [[unlikely]]
    report(address, writes, had, stall, distance, true);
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
  interconnect_.carry(crossing, scheduler_.settled());
  const Ticks further =
      interconnect_.stretch(timing_.latency[from_remote_memory]) - timing_.latency[from_memory];
  const Ticks stalls = lines / 2 * timing_.latency[from_memory] + crossing / 2 * further;
  scheduler_.spend(take_at_once(stand_in, lines_.of(stand_in), touch == Touch::write) +
                   timing_.overlap * stalls);
  scheduler_.compute(timing_.copy_bytes * static_cast<Ticks>(size));
}

// Reading a line again that has not changed tells nothing new, so the spinner is parked until it does.
int Memory::pause(const void* word, int max) {
  scheduler_.synchronize();
  Line& line = lines_.of(word);
  const Task& task = scheduler_.task();
  if (max <= 1 || task.seen_line != &line || task.seen_version != line.version) {
    scheduler_.spend(timing_.pause);
    return 1;
  }
  const Cpu* cpu = &scheduler_.cpu();
  const Ticks since = scheduler_.now();
  line.watched = true;
  spinners_.push_back({&line, cpu, since});
  scheduler_.spin(max * timing_.pause);
  const auto pauses = static_cast<int>((scheduler_.now() - since) / timing_.pause);
  if (pauses == max) std::erase_if(spinners_, [&](const Spinner& spinner) { return spinner.cpu == cpu; });
  return pauses;
}

// Each notices at the end of the pause that it is in.
[[gnu::noinline]] void Memory::release_spinners(Line& line) {
  line.watched = false;
  std::erase_if(spinners_, [&](const Spinner& spinner) {
    if (spinner.line != &line) return false;
    const Ticks pauses = (scheduler_.now() - spinner.since) / timing_.pause + 1;
    scheduler_.cut_short(*spinner.cpu, spinner.since + pauses * timing_.pause);
    return true;
  });
}

}  // namespace contend::simulated
