#include "engine/backend.hpp"

#include "engine/locks/lwlock.hpp"

namespace contend::ON_MACHINE {

Backend::Backend(Core& engine_core, ProcNo procno)
    : core(engine_core),
      lwlocks(core.lwlocks()),
      lwlock_calls(lwlocks.calls()),
      costs(core.config.costs),
      number(procno),
      proc(core.proc(procno)) {}

Core::Core(Machine& running_machine, EngineConfig configuration)
    : machine(running_machine),
      arena(machine.arena()),
      config(std::move(configuration)),
      procs_(arena.array<Proc>("PGPROC", config.procs())),
      lwlocks_(Registry<LWLockVariant>::make(config.variant(Axis::lwlock), *this)),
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

}  // namespace contend::ON_MACHINE
