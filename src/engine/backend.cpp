#include "engine/backend.hpp"

#include <map>
#include <set>

#include "engine/audit.hpp"
#include "engine/lwlock/lwlock.hpp"

namespace contend::ON_MACHINE {
namespace {

std::string backend_name(const EngineConfig& config, ProcNo number) {
  if (number == config.wal_writer()) return "WAL writer";
  return number == config.checkpointer() ? "checkpointer" : fmt::format("client {}", number);
}

std::string abridged(const std::vector<std::string>& names) {
  constexpr std::size_t kShown = 4;
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), kShown); ++i) text += (i > 0 ? ", " : "") + names[i];
  return names.size() > kShown ? fmt::format("{} and {} more", text, names.size() - kShown) : text;
}

// A lock in an arena region of its own is described by its position there. Two named locks that share a cache
// line have a region "A+B", and their names say enough.
std::string place_of(const Core& core, LockRef lock) {
  const std::string place = core.arena.describe(lock.address);
  if (place.find('+') != std::string::npos) return lock.name;
  return place.starts_with(lock.name) ? place.substr(0, place.find('.'))
                                      : fmt::format("{} at {}", lock.name, place);
}

std::string_view bytes_in(const Plugin& variant) {
  return {static_cast<const char*>(dynamic_cast<const void*>(&variant)), variant.object_size};
}

}  // namespace

Backend::Backend(Core& engine_core, ProcNo procno)
    : Waiter{procno},
      core(engine_core),
      lwlocks(core.lwlocks()),
      lwlock_calls(lwlocks.calls()),
      costs(core.config.costs),

      proc(core.proc(procno)) {
  backoffs = &counts[Count::spin_delays];
}

Core::Core(Machine& running_machine, EngineConfig configuration)
    : machine(running_machine),
      arena(machine.arena()),
      config(std::move(configuration)),
      procs_(arena.array<Proc>("PGPROC", config.procs())),
      lwlocks_(make_variant<LWLockVariant>(*this)),
      backends_(reinterpret_cast<Backend*>(arena.allocate_private(config.backends() * sizeof(Backend)))) {
  for (ProcNo number = 0; number < config.backends(); ++number)
    new (&backends_[number]) Backend(*this, number);
}

Core::~Core() = default;

std::uint64_t Core::total(Count count) const {
  std::uint64_t sum = 0;
  for (ProcNo number = 0; number < config.backends(); ++number) sum += backend(number).counts[count];
  return sum;
}

void Core::watch(std::string_view axis, const Plugin& variant) {
  watched_.push_back({axis, &variant, std::string(bytes_in(variant))});
}

void Core::audit_variants() const {
  for (const Watched& watched : watched_) {
    audit_that(
        bytes_in(*watched.variant) == watched.bytes,
        "the variant {}={} changed its own members during the run; keep shared state in the arena, and "
        "private state in a PerBackend",
        watched.axis, chosen_variant(config, watched.axis).name);
  }
}

void audit_backends(const Core& core) {
  core.audit_variants();
  for (ProcNo number = 0; number < core.config.backends(); ++number) {
    const Backend& backend = core.backend(number);
    audit_that(backend.locks.empty() && backend.unlisted_locks == 0, "backend {} is left holding an LWLock",
               number);
    audit_that(backend.pins.empty(), "backend {} is left holding a pin", number);
    audit_that(backend.proc.queue_state.load(Order::relaxed) == QueueState::idle &&
                   !backend.proc.asleep.load(Order::relaxed),
               "backend {} is left in a queue", number);
  }
}

// Many locks of one name are reported on one line. Locks without waiters block nobody, so they come last.
std::string describe_waits(const Core& core) {
  constexpr std::size_t kMaxListedSingly = 4;
  struct Parties {
    std::vector<std::string> holders;
    std::vector<std::string> waiters;
    std::size_t backing_off = 0;
  };
  std::map<std::string, std::set<const void*>> locks;
  const auto for_each_party = [&](auto visit) {
    for (ProcNo number = 0; number < core.config.backends(); ++number) {
      const Backend& backend = core.backend(number);
      for (const Backend::HeldLock& held : backend.locks) visit(backend, held.lock, name_of_mode(held.mode));
      if (backend.awaited.address != nullptr) visit(backend, backend.awaited, nullptr);
    }
  };
  for_each_party([&](const Backend&, LockRef lock, const char*) { locks[lock.name].insert(lock.address); });

  std::map<std::string, Parties> groups;
  for_each_party([&](const Backend& backend, LockRef lock, const char* held_mode) {
    const std::size_t count = locks[lock.name].size();
    Parties& parties = groups[count > kMaxListedSingly ? fmt::format("{} ({} of them)", lock.name, count)
                                                       : place_of(core, lock)];
    const std::string name = backend_name(core.config, backend.number);
    held_mode != nullptr ? parties.holders.push_back(fmt::format("{} ({})", name, held_mode))
                         : parties.waiters.push_back(name);
    parties.backing_off += held_mode == nullptr && backend.is_backing_off ? 1 : 0;
  });

  std::string awaited;
  std::string only_held;
  std::string cause;
  for (const auto& [place, lock] : groups) {
    std::string& text = lock.waiters.empty() ? only_held : awaited;
    text += fmt::format("  {}:", place);
    if (!lock.holders.empty())
      text += " held by " + abridged(lock.holders) + (lock.waiters.empty() ? "" : ";");
    if (!lock.waiters.empty()) text += " awaited by " + abridged(lock.waiters);
    text += '\n';
    if (lock.backing_off * 2 <= lock.waiters.size()) continue;
    cause += fmt::format(
        "  The waiters for {} are only backing off: {} of {} sleep for up to a second between attempts, and "
        "nobody wakes them. A lock that is handed to one particular waiter must not back off.\n",
        place, lock.backing_off, lock.waiters.size());
  }
  return groups.empty() ? "  no backend holds or awaits a lock\n" : awaited + only_held + cause;
}

}  // namespace contend::ON_MACHINE
