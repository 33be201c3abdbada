// What a profile of real PostgreSQL has beyond the engine's: real stacks, the holders of locks, the
// statements that wait, and names for the server's cache lines.
#pragma once

#include "measure/probe.hpp"
#include "postgres/profiled/hold_log.hpp"
#include "postgres/profiled/shared_regions.hpp"
#include "postgres/profiled/stack_tree.hpp"
#include "postgres/profiled/wait_subjects.hpp"
#include "profiler/recorder.hpp"

namespace contend::postgres {

// One process's part of a recording.
struct ProcessRecording {
  bool is_client = false;
  profiler::Instant since{};
  std::vector<Stack*> frames;  // by depth; the last is the current stack

  // Time that has been spent in instructions, and that the next sample gets.
  profiler::Shares unsampled{};
  struct Sample {
    double part;  // of the instructions before the current event
    Stack* stack;
  };
  std::vector<Sample> samples;

  double* statement_time = nullptr;  // of the current wait

  std::uint64_t accessed = 0;  // by the current event

  // A store is reported once it has left the store buffer, which is some events later.
  std::array<std::pair<std::uint64_t, const Stack*>, 16> recent_writes{};
  std::size_t write_count = 0;
};

class ServerRecording final : public simulated::LineNames {
 public:
  ServerRecording(Symbols& symbols, SharedNames& places, const Inspector& postmaster, const std::byte* arena)
      : symbols_(symbols),

        arena_(arena),
        relations_(symbols),
        subjects_(symbols, relations_),
        regions_(places, relations_, postmaster) {}

  void open_window(Duration now);
  void close_window(Duration now) { window_.close(now); }

  void add_process(ProcessRecording& process, TaskId task, const Inspector& inspector);
  void retire(ProcessRecording& process);

  // The note is a frame or a sample.
  void take_note(ProcessRecording& process, const guest::Note& note, const guest::Event& next,
                 const Inspector& inspector);
  void begin_wait(ProcessRecording& process, const LockTracker::OpenWait& wait, const guest::Event& event,
                  const Inspector& inspector);

  // Accounts for the time since the last call. `event` is null if it was spent on instructions.
  void charge(ProcessRecording& process, LockTracker& locks, const guest::Event* event,
              profiler::Instant now);

  void add_to(profiler::Profile& profile, std::span<const Inspector> backends);

  const Arena::Region* region_of(const void* address) override;
  const char* source_of(TaskId task, const void* address) override;

 private:
  void charge_instructions(ProcessRecording& process, const profiler::Shares& time);
  std::uint64_t in_window(const void* stand_in) const {
    return guest::kWindow + (static_cast<const std::byte*>(stand_in) - arena_);
  }

  struct Waited {
    std::uint64_t waits = 0;
    double time = 0;
  };

  Symbols& symbols_;
  const std::byte* arena_;
  RelationNames relations_;
  WaitSubjects subjects_;
  SharedRegions regions_;
  profiler::Window window_;
  StackTree stacks_;
  HoldLog holds_;
  std::vector<ProcessRecording*> processes_;  // by task
  std::map<std::tuple<std::string, std::string, std::string>, Waited>
      by_statement_;  // event, object, statement
};

}  // namespace contend::postgres
