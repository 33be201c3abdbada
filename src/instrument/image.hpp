// A private copy of a compiled subject file, with its own globals, heap and thread_local variables.
#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "contend/subject.hpp"
#include "instrument/compiler.hpp"
#include "instrument/heap.hpp"

namespace contend::instrument {

class Image {
 public:
  // The image that this thread has loaded last, or null. Its hooks allocate from that one's heap.
  static Image* current();

  // Runs the file's static constructors. Throws InputError if it cannot be loaded, or defines no subject.
  explicit Image(const CompiledFile& file, int cpu_count = 4);
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image();

  // A file with a main function and no subject is a program. Its one definition is named "main", and has
  // nothing to construct or audit. Its `run` is the whole program, and ends in Runtime::finish or fail.
  bool is_program() const { return main_ != nullptr; }

  // In the order of the file.
  std::span<const abi::Definition* const> definitions() const { return definitions_; }
  std::vector<std::string> names() const;
  // Throws InputError for an unknown name, and for a subject whose audit cannot be called.
  const abi::Definition& definition(const std::string& name) const;

  // Returns cache lines of its own for the subject.
  void* place(const abi::Definition& definition);
  // Builds it there, outside any task. Throws a Finding if that fails. Returns false, in mid-construction, if
  // the constructor starts a thread. The image must then be restored, and a task must call the definition's
  // `construct`, and at the end its `audit` and `destroy`.
  bool construct(const abi::Definition& definition, void* object);

  // The threads that the constructors of global variables have started wait for a task to call this.
  bool has_postponed_threads() const { return !process.postponed.empty(); }
  void start_postponed_threads();

  // Runs its audit, outside any task. Throws a Finding.
  static void audit(const abi::Definition& definition, void* object);

  void destroy(const abi::Definition& definition, void* object);

  // For an instrumented image that is run many times: `restore` puts the globals and the heap back as they
  // were at `save`, and makes every thread_local variable new.
  void save();
  void restore();

  // Runs the destructors of the task's thread_local variables, and makes them new. A task calls it as it
  // ends.
  void end_task(int task);

  const std::byte* base() const { return base_; }  // what the addresses of the debug information count from
  std::span<std::byte> globals() const { return globals_; }
  Heap& heap() { return heap_; }

  // The file's code adds the instructions that it runs to this, if it was rewritten to count them.
  std::uint64_t& instructions() { return *instructions_; }
  // Adds an estimate for a function of the C library to that count, if there is one.
  void add_instructions(int count) { *instructions_ += instructions_ != &uncounted_ ? count : 0; }

  // ---- For the hooks. Outside a task, `task` is -1.
  struct Call {
    void (*run)(void*);
    void* argument;
  };
  struct TaskState {
    std::byte* variables = nullptr;       // its thread_local ones, on the heap
    void* thread = nullptr;               // its pthread_t, if the subject has started it
    int id = 0;                           // what gettid returns
    int error = 0;                        // its errno
    std::array<const void*, 4> locked{};  // the words of its last locked instructions in assembly
    std::vector<Call> destructors{};
    std::vector<void*> specific{};  // by key of pthread_key_create
  };
  // What the C library would keep for the whole process.
  struct ProcessState {
    std::vector<void (*)(void*)> key_destructors;
    std::vector<Call> exit_handlers;
    std::vector<Call> postponed;  // the bodies of threads
    int threads_started = 0;
    int threads_running = 0;
    std::uint64_t random = 1;    // for rand
    void* wait_slots = nullptr;  // see wait_hooks.cpp
  };

  void define(const abi::Definition* definition) { definitions_.push_back(definition); }
  TaskState& state_of(int task);
  // Null if the module is another library's.
  void* thread_local_address(int task, std::size_t module, std::size_t offset);
  void start_outside_tasks(Call body);
  // Runs the destructors of a program, and ends the run.
  [[noreturn]] void exit(int status, CodeAddress code);

  ProcessState process;
  const int cpus;  // what std::thread::hardware_concurrency returns

 private:
  void find_segments();
  void find_main();

  Heap heap_;
  int file_ = -1;
  void* handle_ = nullptr;
  bool instrumented_;
  bool starts_threads_;
  std::shared_ptr<Coverage> coverage_;
  const std::uint8_t* marks_ = nullptr;
  std::uint64_t uncounted_ = 0;
  std::uint64_t* instructions_ = &uncounted_;
  bool is_in_order_ = true;          // unless a subject has been built and not destroyed
  bool has_started_thread_ = false;  // outside any task
  std::vector<const abi::Definition*> definitions_;
  int (*main_)(int, char**, char**) = nullptr;
  const std::byte* base_ = nullptr;
  std::span<std::byte> globals_;
  std::optional<Snapshot> saved_globals_;
  ProcessState saved_process_;
  std::size_t module_ = 0;
  std::span<const std::byte> initial_variables_;
  std::size_t variables_size_ = 0;
  std::size_t variables_alignment_ = 0;
  std::deque<TaskState> tasks_;
};

}  // namespace contend::instrument
