#include "instrument/image.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <functional>
#include <utility>

#include "instrument/coverage.hpp"
#include "instrument/debug_info.hpp"
#include "instrument/guard.hpp"
#include "instrument/hooks.hpp"
#include "machine/crashes.hpp"
#include "support/descriptor.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"

// Runs the destructors of a shared object's global variables. <cxxabi.h> would clash with contend::abi.
extern "C" void __cxa_finalize(void* module);

namespace contend::instrument {
namespace {

constinit thread_local Image* current_image = nullptr;

// A call may add to the list.
void run_in_reverse(std::vector<Image::Call>& calls) {
  while (!calls.empty()) {
    const Image::Call last = calls.back();
    calls.pop_back();
    last.run(last.argument);
  }
}

std::string path_of(int file) { return fmt::format("/proc/self/fd/{}", file); }

}  // namespace

Image* Image::current() { return current_image; }

// The dynamic linker loads a file only once, so each image is loaded from a copy.
Image::Image(const CompiledFile& file, int cpu_count)
    : cpus(cpu_count),
      instrumented_(file.instrumented),
      starts_threads_(file.starts_threads),
      coverage_(file.coverage) {
  current_image = this;
  const Descriptor original(open(file.shared_object.c_str(), O_RDONLY | O_CLOEXEC));
  file_ = memfd_create("subject", MFD_CLOEXEC);
  while (sendfile(file_, original.number(), nullptr, 1 << 30) > 0) {
  }
  run_guarded("while the file's global variables were built",
              [&] { handle_ = dlopen(path_of(file_).c_str(), RTLD_NOW); });
  if (handle_ == nullptr) {
    const std::string_view why = dlerror();
    throw InputError(
        fmt::format("cannot load {}{}; name the library that defines it in --cxxflags, as -lNAME",
                    file.source, why.substr(why.find(':'))));
  }
  find_segments();
  if (void* counter = dlsym(handle_, kCounterSymbol)) instructions_ = *static_cast<std::uint64_t**>(counter);
  if (void* marks = dlsym(handle_, kMarksSymbol)) {
    marks_ = *static_cast<std::uint8_t**>(marks);
    if (const auto* end = reinterpret_cast<const std::byte*>(marks_); end > globals_.data())
      globals_ = globals_.first(std::min<std::size_t>(globals_.size(), end - globals_.data()));
  }
  if (definitions_.empty()) find_main();
  if (definitions_.empty())
    throw InputError(
        fmt::format("{} defines no subject; end it with CONTEND_SUBJECT(Type, \"name\"), or give a variant "
                    "or a workload to --load. Only `contend check` takes a program with a main function",
                    file.source));
  const std::vector<std::string> all = names();
  for (const std::string& name : all) {
    if (name.empty() || name == "clients" || name.find(',') != std::string::npos ||
        std::ranges::count(all, name) > 1)
      throw InputError(
          fmt::format("{}: '{}' cannot name a column; give each subject a name of its own, without a comma",
                      file.source, name));
  }
}

// After a failed run a native image stays loaded, because its destructors might crash or hang. One with
// threads is destroyed, but its code stays for those that still run. The file descriptor then stays open too,
// so that a later image does not get the same path.
Image::~Image() {
  current_image = this;
  saved_globals_.reset();
  if (marks_ != nullptr) coverage_->add_run({marks_, coverage_->marks()});
  if (instrumented_ || (is_in_order_ && !starts_threads_)) {
    dlclose(handle_);
  } else if (is_in_order_) {
    __cxa_finalize(definitions_.front()->module);
  }
  if (dlopen(path_of(file_).c_str(), RTLD_NOW | RTLD_NOLOAD) == nullptr) close(file_);
  current_image = nullptr;
}

void Image::find_segments() {
  if (module_ != 0) return;
  const auto visit = [](dl_phdr_info* object, std::size_t /*size*/, void* untyped) {
    auto& self = *static_cast<Image*>(untyped);
    if (object->dlpi_name != path_of(self.file_)) return 0;
    auto* base = reinterpret_cast<std::byte*>(object->dlpi_addr);
    self.base_ = base;
    self.module_ = object->dlpi_tls_modid;
    std::byte* read_only_end = nullptr;
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      std::byte* start = base + segment.p_vaddr;
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0)
        self.globals_ = {start, segment.p_memsz};
      if (segment.p_type == PT_GNU_RELRO) read_only_end = start + segment.p_memsz;
      if (segment.p_type != PT_TLS) continue;
      self.initial_variables_ = {start, segment.p_filesz};
      self.variables_size_ = segment.p_memsz;
      self.variables_alignment_ = segment.p_align;
    }
    if (read_only_end > self.globals_.data())
      self.globals_ = self.globals_.subspan(read_only_end - self.globals_.data());
    return 1;
  };
  dl_iterate_phdr(visit, this);
}

void Image::find_main() {
  static constexpr abi::Definition kProgram{
      .name = "main",
      .size = 1,
      .alignment = 1,
      .construct = [](void* /*memory*/) {},
      .run =
          [](void* /*object*/, Client& /*me*/, std::uint64_t /*operations*/) {
            std::array<char, 5> name{"main"};
            std::array<char*, 2> arguments{name.data(), nullptr};
            current()->exit(current()->main_(1, arguments.data(), &arguments[1]), nullptr);
          },
      .audit = [](void* /*object*/) {},
      .destroy = [](void* /*object*/) {},
      .module = nullptr};
  const void* pointer = dlsym(handle_, kMainSymbol);
  if (pointer == nullptr) return;
  main_ = *static_cast<const decltype(main_)*>(pointer);
  define(&kProgram);
}

void Image::exit(int status, CodeAddress code) {
  if (!is_program()) runtime().fail("the subject called exit", code);
  if (status != 0)
    runtime().fail(lasting_text(fmt::format("the program ended with status {}", status)), code);
  run_in_reverse(state_of(runtime().task()).destructors);
  run_in_reverse(process.exit_handlers);
  runtime().finish(code);
  __builtin_unreachable();
}

std::vector<std::string> Image::names() const {
  std::vector<std::string> names;
  for (const abi::Definition* definition : definitions_) names.emplace_back(definition->name);
  return names;
}

const abi::Definition& Image::definition(const std::string& name) const {
  const abi::Definition& found = *definitions_[choose_name("subject", name, names())];
  if (found.audit == nullptr)
    throw InputError(
        fmt::format("contend cannot call the audit of {}; make it public, let it take nothing or a "
                    "contend::Client&, and let "
                    "it return void or bool",
                    found.name));
  return found;
}

void* Image::place(const abi::Definition& definition) {
  void* object = heap_.allocate(-1, round_up(definition.size, 2 * kLineSize),
                                std::max(definition.alignment, 2 * kLineSize), nullptr);
  if (object == nullptr)
    throw InputError(
        fmt::format("the subject {} is larger than {}", definition.name, Heap::describe_limit()));
  return object;
}

bool Image::construct(const abi::Definition& definition, void* object) {
  current_image = this;
  is_in_order_ = has_started_thread_ = false;
  try {
    run_guarded("while the subject was built", [&] { definition.construct(object); });
  } catch (const Finding&) {
    if (!has_started_thread_) throw;
  }
  return !has_started_thread_;
}

void Image::start_outside_tasks(Call body) {
  if (handle_ == nullptr) return process.postponed.push_back(body);
  has_started_thread_ = true;
  report_crash("the audit or the destructor starts a thread; do that in the constructor or in an operation");
}

void Image::start_postponed_threads() {
  for (const Call& body : std::exchange(process.postponed, {}))
    runtime().start_task(body.run, body.argument, nullptr);
}

void Image::audit(const abi::Definition& definition, void* object) {
  run_guarded("at rest", [&] { definition.audit(object); });
}

void Image::destroy(const abi::Definition& definition, void* object) {
  run_guarded("while the subject was destroyed", [&] { definition.destroy(object); });
  is_in_order_ = true;
}

void Image::save() {
  heap_.save();
  saved_globals_.emplace(globals_);
  saved_process_ = process;
}

void Image::restore() {
  current_image = this;
  heap_.restore();
  saved_globals_->restore();
  process = saved_process_;
  if (!tasks_.empty()) tasks_.clear();
}

Image::TaskState& Image::state_of(int task) {
  while (task + 1 >= std::ssize(tasks_)) tasks_.push_back({.id = static_cast<int>(tasks_.size()) + 1});
  return tasks_[task + 1];
}

void* Image::thread_local_address(int task, std::size_t module, std::size_t offset) {
  find_segments();  // A static constructor may get here first.
  if (module != module_) return nullptr;
  std::byte*& variables = state_of(task).variables;
  if (variables == nullptr) {
    const std::size_t size = round_up(variables_size_, 2 * kLineSize);
    variables = static_cast<std::byte*>(
        heap_.allocate(task, size, std::max(variables_alignment_, 2 * kLineSize), nullptr));
    std::memset(variables, 0, size);
    std::ranges::copy(initial_variables_, variables);
    if (Runtime::current != nullptr) Runtime::current->allocated({variables, size, nullptr});
  }
  return variables + offset;
}

// A client's variables stay readable, since the audit may reach them. A destructor of a key may set it again.
void Image::end_task(int task) {
  if (task + 1 >= std::ssize(tasks_)) return;
  TaskState& state = state_of(task);
  run_in_reverse(state.destructors);
  for (int round = 0; round < PTHREAD_DESTRUCTOR_ITERATIONS; ++round) {
    for (std::size_t key = 0; key < state.specific.size(); ++key) {
      if (void* value = std::exchange(state.specific[key], nullptr);
          value != nullptr && process.key_destructors[key] != nullptr)
        process.key_destructors[key](value);
    }
  }
  if (state.thread != nullptr && state.variables != nullptr) release(state.variables, nullptr);
  state = {.id = task + 2};
}

}  // namespace contend::instrument
