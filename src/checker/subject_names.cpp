#include "checker/subject_names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace contend::checking {
namespace {

std::uintptr_t offset_in(const void* start, const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start);
}

bool names_block(const std::string& text, const std::string& name) {
  for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    if (std::isdigit(static_cast<unsigned char>(text[at + name.size()])) == 0) return true;
  }
  return false;
}

}  // namespace

std::optional<std::string> SubjectNames::known_place(const void* address) {
  const SubjectMachine& machine = executor_.machine();
  if (const std::optional<TaskId> task = machine.stack_owner(address)) {
    const std::span<const std::byte> stack = machine.stack_of(*task);
    return fmt::format("{}'s stack-{}", task_name(*task), stack.size() - offset_in(stack.data(), address));
  }
  const auto& [image, definition, object, is_built] = machine.subject;
  if (offset_in(object, address) < definition->size ||
      offset_in(image->globals().data(), address) < image->globals().size())
    return executor_.debug_info().place_of(address, *definition, object).name();
  const instrument::Heap::Block* block = image->heap().block_at(address);
  if (block == nullptr) return std::nullopt;
  if (std::ranges::count(blocks_, block) == 0) blocks_.push_back(block);
  const std::string name = fmt::format("block{}", std::ranges::find(blocks_, block) - blocks_.begin() + 1);
  return address == block->address ? name : fmt::format("{}+{}", name, offset_in(block->address, address));
}

// Lock-free structures keep a tag in the 16 bits that an address leaves unused.
std::optional<std::string> SubjectNames::pointer(std::uint64_t value) {
  constexpr int kAddressBits = 48;
  const std::uint64_t tag = value >> kAddressBits;
  const std::optional<std::string> target =
      known_place(reinterpret_cast<const void*>(value - (tag << kAddressBits)));
  if (!target) return std::nullopt;
  return tag == 0 ? '&' + *target : fmt::format("&{} tagged {}", *target, tag);
}

void SubjectNames::describe(TaskId task, CheckFinding::TaskSummary& summary) {
  const auto clients = std::ssize(executor_.plot().operations);
  summary.role = task < clients ? fmt::format("client {}", task) : task == clients ? "main thread" : "thread";
  for (const Event& event : trace_.events) {
    if (event.text == "starts " + task_name(task) && event.caller != nullptr)
      summary.role = "thread from " + line_of(event.caller);
  }
}

std::string SubjectNames::legend(const std::string& text) {
  std::map<std::string, std::vector<std::string>> origins;
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    const std::string name = fmt::format("block{}", i + 1);
    instrument::CodeAddress code = blocks_[i]->allocated_at;
    for (const Event& event : trace_.events) {
      if (event.kind == Event::Kind::allocate && event.access.address == blocks_[i]->address)
        code = event.caller;
    }
    if (names_block(text, name))
      origins[code != nullptr ? "allocated at " + line_of(code) : "a task's thread_local variables"]
          .push_back(name);
  }
  std::string legend;
  for (const auto& [origin, names] : origins)
    legend += fmt::format("\n  {}: {}", fmt::join(names, ", "), origin);
  return legend.empty() ? "" : "Heap blocks" + legend;
}

}  // namespace contend::checking
