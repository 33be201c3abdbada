#include "postgres/inspection/variable.hpp"

#include <algorithm>

namespace contend::postgres {

Variable Variable::global(const Symbols& symbols, const Inspector& process, std::string_view name) {
  const auto found = symbols.globals().find(name);
  if (found == symbols.globals().end()) return {};
  return {symbols, process, symbols.type_of(found->second.entry), found->second.address};
}

int Variable::tag() const {
  std::optional<Dwarf_Die> type = type_;
  return type ? dwarf_tag(&*type) : 0;
}

Variable Variable::operator[](std::string_view member) const {
  if (!type_) return {};
  if (tag() == DW_TAG_pointer_type) return element()[member];
  for (const Dwarf_Die& entry : instrument::children_of(*type_)) {
    if (instrument::name_of(entry) != member) continue;
    return {*symbols_, *process_, symbols_->type_of(entry),
            address_ + instrument::number_in(entry, DW_AT_data_member_location)};
  }
  return {};
}

Variable Variable::element(std::uint64_t index) const {
  const std::uint64_t first = tag() == DW_TAG_pointer_type ? number()
                              : tag() == DW_TAG_array_type ? address_
                                                           : 0;
  if (!type_ || first == 0) return {};
  const std::optional<Dwarf_Die> type = symbols_->type_of(*type_);
  return {*symbols_, *process_, type, first + index * instrument::size_of(type)};
}

Variable Variable::structure_at(std::string_view name, std::uint64_t address) const {
  return type_ ? Variable(*symbols_, *process_, symbols_->type_named(name), address) : Variable();
}

std::uint64_t Variable::number() const {
  std::uint64_t value = 0;
  if (type_) process_->read(address_, &value, std::min(size(), sizeof value));
  return value;
}

std::string Variable::text(std::size_t max_length) const {
  const std::uint64_t start = tag() == DW_TAG_pointer_type ? number() : address();
  if (start == 0) return "";
  std::string bytes(max_length, '\0');
  process_->read(start, bytes.data(), bytes.size());
  return bytes.substr(0, bytes.find('\0'));
}

std::vector<std::uint64_t> Variable::hash_segments() const {
  std::vector<std::uint64_t> segments((*this)["hctl"]["nsegs"].number());
  const std::uint64_t directory = (*this)["dir"].number();
  if (!segments.empty()) process_->read(directory, segments.data(), segments.size() * sizeof directory);
  return segments;
}

// A process may have stopped in the middle of a change, so a chain may have a cycle.
std::vector<std::uint64_t> Variable::hash_elements(bool with_free_ones) const {
  constexpr std::size_t kMaxElements = 1 << 26;
  std::vector<std::uint64_t> elements;
  const auto follow = [&](std::uint64_t link) {
    while ((link = process_->word(link)) != 0 && elements.size() < kMaxElements) elements.push_back(link);
  };
  const Variable stated_size = (*this)["ssize"];
  const std::uint64_t buckets = stated_size ? stated_size.number() : 256;
  for (const std::uint64_t segment : hash_segments()) {
    for (std::uint64_t bucket = 0; bucket < buckets; ++bucket) follow(segment + bucket * sizeof segment);
  }
  const Variable lists = with_free_ones ? (*this)["hctl"]["freeList"] : Variable();
  for (std::uint64_t i = 0; i * lists.element().size() < lists.size(); ++i)
    follow(lists.element(i)["freeList"].address());
  return elements;
}

std::optional<std::uint64_t> offset_of(const Symbols& symbols, const Inspector& process,
                                       std::string_view structure, std::string_view member) {
  const Variable found = Variable(symbols, process, symbols.type_named(structure), guest::kWindow)[member];
  return found ? std::optional(found.address() - guest::kWindow) : std::nullopt;
}

}  // namespace contend::postgres
