// A scenario: a few tasks on a tiny part of the engine, beside a reference model.
//
// It is built anew for each schedule, and takes its variants from the configuration, so it knows none by
// name. Its model is ordinary memory: all tasks share one thread, and nobody else runs between two accesses
// to the arena. A task's stack is abandoned at a finding, so it must own nothing on the heap.
#pragma once

#include <fmt/format.h>

#include <initializer_list>
#include <memory>

#include "engine/backend.hpp"
#include "machine/checking/checking_machine.hpp"

namespace contend::checking {

// A scenario's random inputs, which do not depend on the schedule: its sizes, and what each task does.
class Inputs {
 public:
  Inputs(std::uint32_t number, std::uint64_t stream) : random_(number, stream) {}

  std::uint32_t below(std::uint32_t bound) { return static_cast<std::uint32_t>(random_.below(bound)); }
  int between(int min, int max) { return min + static_cast<int>(below(max - min + 1)); }
  bool one_in(std::uint32_t cases) { return below(cases) == 0; }

  template <class T>
  T one_of(std::initializer_list<T> options) {
    return options.begin()[random_.below(options.size())];
  }

 private:
  Random random_;
};

// What a scenario is built from: the machine, a tiny configuration and the inputs.
class Harness {
 public:
  Harness(CheckingMachine& checking_machine, EngineConfig variants, std::uint32_t input_seed)
      : machine(checking_machine),
        config(std::move(variants)),
        inputs(input_seed, CheckingMachine::kMaxEngineTasks),
        input_seed_(input_seed) {}

  // `config` with this many clients, each of which must then be spawned.
  EngineConfig& config_for(int clients) {
    config.clients = clients;
    return config;
  }

  // The next client runs body(backend, inputs), with inputs of its own.
  template <class Body>
  void spawn(const Core& core, const char* role, Body body) {
    const ProcNo number = task_count++;
    Backend& me = core.backend(number);
    roles[number] = {role, &me};
    machine.spawn([&me, body, own = Inputs(input_seed_, number)]() mutable { body(me, own); }, number,
                  nullptr);
  }

  // Posts another task's semaphore, as the waker of a wait that is already over may. Every sleep must
  // tolerate that.
  void post_spuriously(const Backend& me, Inputs& own) {
    ++stray_posts;
    machine::semaphore_post((me.number + own.between(1, task_count - 1)) % task_count);
  }

  struct TaskRole {
    const char* role;
    const Backend* backend;
  };

  CheckingMachine& machine;
  EngineConfig config;
  Inputs inputs;
  std::array<TaskRole, CheckingMachine::kMaxEngineTasks> roles{};
  int task_count = 0;
  int stray_posts = 0;  // that the scenario has made, and that nobody may consume

 private:
  std::uint32_t input_seed_;
};

class Scenario {
 public:
  Scenario() = default;
  Scenario(const Scenario&) = delete;
  Scenario& operator=(const Scenario&) = delete;
  virtual ~Scenario() = default;

  // After every task has finished. Throws a Finding.
  virtual void audit() = 0;
};

inline constexpr std::initializer_list<const char*> kEveryAxis{};

struct ScenarioInfo {
  std::string name;
  std::string summary;
  std::vector<const char*> axes;     // whose variants are checked in it, or kEveryAxis
  std::vector<const char*> touches;  // the other axes that it runs through
  int share;                         // of a variant's work, against its other scenarios
  std::unique_ptr<Scenario> (*make)(Harness&) = nullptr;

  bool is_for(std::string_view axis) const;
};

// The narrowest first, since their findings are the easiest to read.
std::vector<ScenarioInfo>& scenarios();
void add_scenario(ScenarioInfo info);

template <class Type, auto... arguments>
struct RegisterScenario {
  explicit RegisterScenario(ScenarioInfo info) {
    info.make = [](Harness& harness) -> std::unique_ptr<Scenario> {
      return std::make_unique<Type>(harness, arguments...);
    };
    add_scenario(std::move(info));
  }
};

// Says in the trace what the task is doing.
template <class... Arguments>
void trace_note(fmt::format_string<const Arguments&...> text, const Arguments&... arguments) {
  CheckingMachine& machine = CheckingMachine::current();
  if (machine.keeps_trace())
    machine.record(Event::Kind::note, {}, fmt::vformat(text, fmt::make_format_args(arguments...)));
}

// Marks a place where a real task would compute for a while, so that others are likely to run.
inline void take_long_step(Site site = Site::current()) {
  CheckingMachine::current().long_step(code_of(site));
}

}  // namespace contend::checking
