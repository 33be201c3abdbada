// A scenario: a few tasks on a tiny part of the engine, beside a reference model.
//
// It is built anew for each schedule, and takes its variants from the configuration, so it knows none by
// name. Its model is ordinary memory: all tasks share one thread, and nobody else runs between two accesses
// to the arena. A task's stack is abandoned at a finding, so it must own nothing on the heap.
#pragma once

#include <fmt/core.h>

#include <initializer_list>
#include <memory>

#include "engine/backend.hpp"
#include "machine/checking/checking_machine.hpp"

namespace contend::checking {

// The choices of a scenario that do not depend on the schedule: sizes, and who does what.
class Plot {
 public:
  Plot(std::uint32_t number, std::uint64_t stream) : random_(number, stream) {}

  std::uint32_t below(std::uint32_t bound) { return static_cast<std::uint32_t>(random_.below(bound)); }
  int between(int least, int most) { return least + static_cast<int>(below(most - least + 1)); }
  bool one_in(std::uint32_t cases) { return below(cases) == 0; }

  template <class T>
  T one_of(std::initializer_list<T> options) {
    return options.begin()[random_.below(options.size())];
  }

 private:
  Random random_;
};

class Stage {
 public:
  Stage(CheckingMachine& checking_machine, EngineConfig variants, std::uint32_t plot_number)
      : machine(checking_machine),
        config(std::move(variants)),
        plot(plot_number, kMostTasks),
        plot_number_(plot_number) {}

  // `config` with this many clients, each of which must then be cast.
  EngineConfig& config_for(int clients) {
    config.clients = clients;
    return config;
  }

  // The next client runs body(backend, plot), with a plot of its own.
  template <class Body>
  void cast(const Core& core, const char* role, Body body) {
    const ProcNo number = cast_size++;
    Backend& me = core.backend(number);
    actors[number] = {role, &me};
    machine.spawn([&me, body, own = Plot(plot_number_, number)]() mutable { body(me, own); }, number,
                  nullptr);
  }

  // What a backend gets from a wait that it has already left. Every sleep must put up with it.
  void post_astray(const Backend& me, Plot& own) {
    ++stray_posts;
    machine::semaphore_post((me.number + own.between(1, cast_size - 1)) % cast_size);
  }

  struct Actor {
    const char* role;
    const Backend* backend;
  };

  CheckingMachine& machine;
  EngineConfig config;
  Plot plot;
  std::array<Actor, kMostTasks> actors{};
  int cast_size = 0;
  int stray_posts = 0;  // that the scenario has made, and that nobody may consume

 private:
  std::uint32_t plot_number_;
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

struct ScenarioInfo {
  std::string name;
  std::string summary;
  std::vector<Axis> axes;     // whose variants get it
  std::vector<Axis> touches;  // the other axes that it runs through
  int share;                  // of a variant's work, against its other scenarios
  std::unique_ptr<Scenario> (*make)(Stage&) = nullptr;
};

// The narrowest first, since their findings are the easiest to read.
std::vector<ScenarioInfo>& scenarios();
void add_scenario(ScenarioInfo info);

template <class Type, auto... arguments>
struct RegisterScenario {
  explicit RegisterScenario(ScenarioInfo info) {
    info.make = [](Stage& stage) -> std::unique_ptr<Scenario> {
      return std::make_unique<Type>(stage, arguments...);
    };
    add_scenario(std::move(info));
  }
};

// Says in the trace what the task is doing.
template <class... Arguments>
void narrate(fmt::format_string<const Arguments&...> text, const Arguments&... arguments) {
  CheckingMachine& machine = CheckingMachine::current();
  if (machine.keeps_trace()) machine.note(fmt::vformat(text, fmt::make_format_args(arguments...)));
}

// Where a task would compute for a while, with whatever it holds.
inline void linger(Site site = Site::current()) { CheckingMachine::current().linger(site); }

}  // namespace contend::checking
