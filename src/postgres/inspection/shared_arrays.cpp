#include "postgres/inspection/shared_arrays.hpp"

#include <algorithm>
#include <set>

#include "postgres/page_size.hpp"

namespace contend::postgres {
namespace {

using instrument::name_of;
using instrument::size_of;

constexpr std::uint64_t kAllocationAlignment = 128;
constexpr int kMaxPointersFollowed = 3;

class ArrayFinder {
 public:
  ArrayFinder(const Symbols& symbols, const Inspector& postmaster)
      : symbols_(symbols), process_(postmaster) {}

  std::map<std::uint64_t, SharedArray> find() {
    const Variable segment = Variable::global(symbols_, process_, "ShmemSegHdr");
    first_ = segment.number();
    last_ = first_ + segment["totalsize"].number();
    if (const Variable used = segment["freeoffset"]) bounds_.insert(first_ + used.number());
    bounds_.insert(last_);
    for (const auto& [name, global] : symbols_.globals()) {
      if (const auto type = symbols_.type_of(global.entry))
        look_into(std::string(name), *type, global.address, 0, global.entry);
    }
    const Variable index = Variable::global(symbols_, process_, "ShmemIndex");
    for (const std::uint64_t element : index.hash_elements()) {
      const Variable entry = index.structure_at("ShmemIndexEnt", element + kHashElementHeader);
      const std::uint64_t start = entry["location"].number();
      bounds_.insert({start, start + entry["size"].number()});
      targets_.push_back({{.name = entry["key"].text(), .start = start}, kMaxPointersFollowed + 1});
    }
    place_targets();
    split_main_locks();
    return std::move(arrays_);
  }

 private:
  struct Target {
    SharedArray array;
    int depth;
  };

  // `origin` is the global variable that led here.
  void look_into(const std::string& name, Dwarf_Die type, std::uint64_t address, int depth,
                 Dwarf_Die origin) {
    for (const Member& member : members_of(symbols_, type))
      look_into(name + member.path, member.type, address + member.offset, depth, origin);
    if (dwarf_tag(&type) != DW_TAG_pointer_type || depth == kMaxPointersFollowed) return;
    const Variable target = Variable(symbols_, process_, type, address).element();
    const std::optional<Dwarf_Die> target_type = target.type();
    if (!target_type || target.size() == 0) return;
    if (name_of(*target_type) == "HTAB") return add_hash_table(name, target, origin);
    if (target.address() < first_ || target.address() >= last_) return;
    targets_.push_back({{.name = name, .start = target.address(), .type = target_type}, depth});
    const bool is_pointer = members_of(symbols_, *target_type).empty();
    look_into(is_pointer ? name + "[]" : name, *target_type, target.address(), depth + 1, origin);
  }

  void add_hash_table(const std::string& name, const Variable& table, Dwarf_Die origin) {
    const Variable header = table["hctl"].element();
    if (header.address() < first_ || header.address() >= last_) return;
    targets_.push_back({{.name = name, .start = header.address(), .type = header.type()}, 0});
    targets_.push_back(
        {{.name = name + ".dir", .start = table["dir"].number(), .type = table["dir"].type()}, 0});
    add_runs({.name = name + ".buckets", .stride = sizeof(void*)}, table.hash_segments(),
             table["ssize"].number() * sizeof(void*));
    const std::uint64_t entry_size = header["entrysize"].number();
    const std::uint64_t stride = kHashElementHeader + (entry_size + 7) / 8 * 8;
    add_runs({.name = name + ".entries",
              .stride = stride,
              .type = type_of_entries(origin, entry_size, header["keysize"].number()),
              .header = kHashElementHeader},
             table.hash_elements(true), stride);
  }

  // A hash table has no type for its entries, but usually only one structure of its source file fits.
  std::optional<Dwarf_Die> type_of_entries(Dwarf_Die table, std::uint64_t size,
                                           std::uint64_t key_size) const {
    Dwarf_Die unit;
    std::vector<Dwarf_Die> fitting;
    for (Dwarf_Die type : instrument::children_of(*dwarf_diecu(&table, &unit, nullptr, nullptr))) {
      if (dwarf_tag(&type) != DW_TAG_structure_type || size_of(type) != size) continue;
      const std::vector<Member> members = members_of(symbols_, type);
      if (!members.empty() && size_of(members.front().type) == key_size) fitting.push_back(type);
    }
    return fitting.size() == 1 ? std::optional(fitting.front()) : std::nullopt;
  }

  // An entry that is on its way from one list to another leaves a gap.
  void add_runs(const SharedArray& kind, std::vector<std::uint64_t> pieces, std::uint64_t size) {
    std::ranges::sort(pieces);
    SharedArray* run = nullptr;
    for (const std::uint64_t piece : size > 0 ? pieces : std::vector<std::uint64_t>()) {
      if (run == nullptr || (piece != run->end && piece != run->end + size)) {
        run = &(arrays_[piece] = kind);
        bounds_.insert(run->start = piece);
      }
      run->end = piece + size;
    }
  }

  // Whether a value of that type lies at this offset of another.
  bool holds_at(Dwarf_Die outer, std::uint64_t offset, Dwarf_Die type) const {
    if (offset == 0 && size_of(outer) == size_of(type) && name_of(outer) == name_of(type)) return true;
    if (const auto element = is_array(outer) ? symbols_.type_of(outer) : std::nullopt;
        element && size_of(element) > 0)
      return holds_at(*element, offset % size_of(element), type);
    return std::ranges::any_of(members_of(symbols_, outer), [&](const Member& member) {
      return offset - member.offset < size_of(member.type) &&
             holds_at(member.type, offset - member.offset, type);
    });
  }

  // Many pointers lead into something that has been found already, as those of a list do.
  bool lies_inside(const SharedArray& target, const SharedArray& before) const {
    if (target.start >= before.end) return false;
    const std::uint64_t offset = target.start - before.start;
    if (before.stride != 0 || offset == 0 || offset < size_of(before.type)) return true;
    return before.type && target.type && !members_of(symbols_, *target.type).empty() &&
           holds_at(*before.type, offset % size_of(before.type), *target.type);
  }

  void place_targets() {
    std::ranges::stable_sort(targets_, {}, [](const Target& target) {
      return std::tuple(target.array.start, -static_cast<std::int64_t>(size_of(target.array.type)),
                        target.depth);
    });
    for (auto& [array, depth] : targets_) {
      const auto after = arrays_.upper_bound(array.start);
      SharedArray* const before = after != arrays_.begin() ? &std::prev(after)->second : nullptr;
      if (array.start >= last_ || (before != nullptr && lies_inside(array, *before))) continue;
      if (before != nullptr) before->end = std::min(before->end, array.start);
      array.end = *bounds_.upper_bound(array.start);
      arrays_[array.start] = array;
    }
    for (auto& [start, array] : arrays_) {
      if (array.stride == 0) array.stride = stride_of(array);
    }
  }

  std::uint64_t stride_of(const SharedArray& array) const {
    const std::uint64_t length = array.end - array.start;
    if (!array.type) return length;
    const std::uint64_t size = size_of(array.type);
    if (name_of(*array.type) == "char") return std::min(length, kPageBytes);
    const std::vector<Member> members = members_of(symbols_, *array.type);
    const bool is_flexible = !members.empty() && size_of(members.back().type) == 0;
    return is_flexible || length < 2 * size || (length <= kAllocationAlignment && !members.empty()) ? length
                                                                                                    : size;
  }

  // The locks of one tranche lie together there.
  void split_main_locks() {
    const Variable locks = Variable::global(symbols_, process_, "MainLWLockArray");
    const auto node = arrays_.extract(locks.number());
    if (!node) return;
    const SharedArray& all = node.mapped();
    const auto tranche_at = [&](std::uint64_t address) {
      return locks.structure_at("LWLock", address)["tranche"].number();
    };
    SharedArray* run = nullptr;
    for (std::uint64_t at = all.start; at + all.stride <= all.end; at += all.stride) {
      if (run == nullptr || tranche_at(at) != tranche_at(run->start))
        run = &(arrays_[at] = {process_.tranche_name(tranche_at(at)), at, at, all.stride, all.type});
      run->end = at + all.stride;
    }
  }

  const Symbols& symbols_;
  const Inspector& process_;
  std::uint64_t first_ = 0;
  std::uint64_t last_ = 0;
  std::set<std::uint64_t> bounds_;  // that no array crosses
  std::vector<Target> targets_;
  std::map<std::uint64_t, SharedArray> arrays_;
};

}  // namespace

std::vector<Member> members_of(const Symbols& symbols, Dwarf_Die type) {
  const int tag = dwarf_tag(&type);
  if (tag != DW_TAG_structure_type && tag != DW_TAG_union_type) return {};
  std::vector<Member> members;
  for (Dwarf_Die entry : instrument::children_of(type)) {
    const std::optional<Dwarf_Die> member_type = symbols.type_of(entry);
    if (dwarf_tag(&entry) != DW_TAG_member || !member_type) continue;
    const std::string name = name_of(entry);
    members.push_back({name.empty() ? "" : '.' + name,
                       instrument::number_in(entry, DW_AT_data_member_location) +
                           instrument::number_in(entry, DW_AT_data_bit_offset) / 8,
                       *member_type});
    if (tag == DW_TAG_union_type) break;
  }
  if (members.size() == 1 && !is_array(members.front().type)) members.front().path.clear();
  return members;
}

std::map<std::uint64_t, SharedArray> find_shared_arrays(const Symbols& symbols, const Inspector& postmaster) {
  return ArrayFinder(symbols, postmaster).find();
}

}  // namespace contend::postgres
