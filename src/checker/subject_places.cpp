#include "checker/subject_places.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "checker/abridgment.hpp"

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

std::optional<std::string> SubjectPlaces::known_place(const void* address) {
  for (TaskId client = 0; client < kMaxClients; ++client) {
    const std::span<const std::byte> stack = executor_.machine().stack_of(client);
    if (const std::uintptr_t offset = offset_in(stack.data(), address); offset < stack.size())
      return fmt::format("{}'s stack-{}", task_name(client), stack.size() - offset);
  }
  const std::span<const std::byte> globals = executor_.image().globals();
  if (offset_in(executor_.object(), address) < executor_.definition().size ||
      offset_in(globals.data(), address) < globals.size())
    return debug_info_.place_of(address, executor_.definition(), executor_.object()).name();
  const instrument::Heap::Block* block = executor_.image().heap().block_at(address);
  if (block == nullptr) return std::nullopt;
  if (std::ranges::count(blocks_, block) == 0) blocks_.push_back(block);
  const std::string name = fmt::format("block{}", std::ranges::find(blocks_, block) - blocks_.begin() + 1);
  return address == block->address ? name : fmt::format("{}+{}", name, offset_in(block->address, address));
}

std::string SubjectPlaces::place(const void* address) {
  return known_place(address).value_or("memory outside the subject");
}

std::string SubjectPlaces::value(instrument::Word word, std::size_t size) {
  const auto low = static_cast<std::uint64_t>(word);
  if (size == 16) return fmt::format("{{{}, {}}}", value(low, 8), value(word >> 64, 8));
  if (size == 4)
    return value_text(static_cast<std::int32_t>(low) > -0x10000 ? static_cast<std::int32_t>(low) : low);
  // Lock-free structures keep a tag in the 16 bits that an address leaves unused.
  constexpr int kAddressBits = 48;
  const std::optional<std::string> target =
      known_place(reinterpret_cast<const void*>(low % (std::uint64_t{1} << kAddressBits)));
  if (!target) return value_text(low);
  return low >> kAddressBits == 0 ? '&' + *target
                                  : fmt::format("&{} tagged {}", *target, low >> kAddressBits);
}

std::string SubjectPlaces::legend(const std::string& text) {
  std::map<std::string, std::vector<std::string>> origins;
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    const std::string name = fmt::format("block{}", i + 1);
    const instrument::CodeAddress code = blocks_[i]->allocated_at;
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
