#include "postgres/inspection/shared_names.hpp"

#include <fmt/format.h>

#include "machine/mapping.hpp"

namespace contend::postgres {
namespace {

std::string index_text(std::uint64_t index, bool is_wanted) {
  return is_wanted ? fmt::format("[{}]", index) : "[*]";
}

}  // namespace

SharedNames::SharedNames(const Symbols& symbols, const Inspector& postmaster)
    : symbols_(symbols), arrays_(find_shared_arrays(symbols, postmaster)) {}

// An array of no stated length is the last member, and reaches to the end of the allocation.
std::optional<Member> SharedNames::member_at(Dwarf_Die type, std::uint64_t offset) const {
  for (const Member& member : members_of(symbols_, type)) {
    const std::uint64_t size = instrument::size_of(member.type);
    if (offset >= member.offset && (size == 0 || offset < member.offset + size)) return member;
  }
  return std::nullopt;
}

const SharedArray& SharedNames::array_at(std::uint64_t address) {
  const auto after = arrays_.upper_bound(address);
  if (after == arrays_.begin() || address >= std::prev(after)->second.end) {
    constexpr std::uint64_t kPage = guest::kMappedPage;
    const std::uint64_t page = address / kPage * kPage;
    const std::uint64_t start =
        after == arrays_.begin() ? page : std::max(page, std::prev(after)->second.end);
    const std::uint64_t end = after == arrays_.end() ? page + kPage : std::min(page + kPage, after->first);
    return arrays_[start] = {
               address < guest::kAnonymousMappings ? "dynamic shared memory" : "other shared memory", start,
               end, end - start};
  }
  const SharedArray& outer = std::prev(after)->second;
  if (outer.count() > 1 || outer.header > 0) return outer;
  for (SharedArray inner = outer; inner.type;) {
    const std::optional<Member> member = member_at(*inner.type, address - inner.start);
    if (!member) break;
    inner = {inner.name + member->path, inner.start + member->offset, outer.end, 0, member->type};
    if (!is_array(member->type)) continue;
    if (const std::uint64_t size = instrument::size_of(member->type); size > 0)
      inner.end = inner.start + size;
    inner.type = symbols_.type_of(member->type);
    inner.stride = instrument::size_of(inner.type);
    if (inner.end - inner.start <= kLineSize || inner.stride == 0) break;
    return inner_arrays_.try_emplace(inner.start, inner).first->second;
  }
  return outer;
}

std::string SharedNames::path_to(Dwarf_Die type, std::uint64_t offset, bool indexes) const {
  if (const auto element = is_array(type) ? symbols_.type_of(type) : std::nullopt) {
    const std::uint64_t size = std::max<std::uint64_t>(1, instrument::size_of(element));
    return index_text(offset / size, indexes) + path_to(*element, offset % size, indexes);
  }
  const std::optional<Member> member = member_at(type, offset);
  return member ? member->path + path_to(member->type, offset - member->offset, indexes) : "";
}

std::string SharedNames::name_of(std::uint64_t address, bool indexes) {
  const SharedArray& array = array_at(address);
  const std::uint64_t inside = (address - array.start) % array.stride;
  return array.name + (array.count() > 1 ? index_text((address - array.start) / array.stride, indexes) : "") +
         (array.type && inside >= array.header ? path_to(*array.type, inside - array.header, indexes) : "");
}

std::string SharedNames::name_of_lwlock(std::uint64_t address, const Inspector& process) {
  const std::string tranche = process.tranche_name(
      Variable(symbols_, process, symbols_.type_named("LWLock"), address)["tranche"].number());
  std::string place = name_of(address);
  if (place.ends_with(".tranche")) place.erase(place.rfind('.'));
  return place.starts_with(tranche) ? place : tranche + " at " + place;
}

void SharedNames::add_fields(const Member& outer, std::vector<Member>& fields) const {
  const std::vector<Member> members = members_of(symbols_, outer.type);
  if (members.empty() && !outer.path.empty()) fields.push_back(outer);
  for (const Member& member : members)
    add_fields({outer.path + member.path, outer.offset + member.offset, member.type}, fields);
}

std::vector<Member> SharedNames::fields_of(const SharedArray& array) const {
  std::vector<Member> fields;
  const std::optional<Dwarf_Die> header =
      array.header > 0 ? symbols_.type_named("HASHELEMENT") : std::nullopt;
  if (header && array.type) add_fields({"", 0, *header}, fields);
  if (array.type) add_fields({"", array.header, *array.type}, fields);
  return fields;
}

}  // namespace contend::postgres
