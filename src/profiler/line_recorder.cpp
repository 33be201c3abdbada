#include "profiler/line_recorder.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <string>
#include <utility>

namespace contend::profiler {
namespace {

constexpr std::size_t kMaxHotLines = 40;

// A line gets a row of its own if it has this part of its array's stalls.
constexpr double kHotOnItsOwn = 0.1;

bool covers(const Arena::Region& region, std::size_t offset) {
  return offset - region.offset < region.count * region.stride;
}

std::size_t element_at(const Arena::Region& region, std::size_t offset) {
  return (offset - region.offset) / region.stride;
}

// Returns the index of the field at this offset, or the number of fields if no field covers it.
std::size_t field_at(const Arena::Region& region, std::size_t offset) {
  const Arena::Field* field = region.field_at((offset - region.offset) % region.stride);
  return field != nullptr ? field - region.fields.data() : region.fields.size();
}

// The bytes [from, to) of the arena, as far as they lie in that line.
std::uint64_t bytes_in_line(std::size_t line, std::size_t from, std::size_t to) {
  const auto below = [&](std::size_t offset) {
    const std::size_t count = std::clamp(offset, line * kLineSize, (line + 1) * kLineSize) - line * kLineSize;
    return count == kLineSize ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
  };
  return below(to) & ~below(from);
}

// Such as "BufferMapping[4..5]".
std::string name_of_line(const Arena::Region& region, std::size_t line) {
  const std::string name = region.name;
  if (region.count == 1) return name;
  const std::size_t first = element_at(region, std::max(region.offset, line * kLineSize));
  const std::size_t last = std::min(region.count - 1, element_at(region, (line + 1) * kLineSize - 1));
  return name + '[' + std::to_string(first) + (last > first ? ".." + std::to_string(last) : "") + ']';
}

std::vector<std::string> fields_by_stall(const Arena::Region& region, const std::vector<double>& stalls) {
  std::multimap<double, std::string, std::greater<>> ranked;
  for (std::size_t field = 0; field < stalls.size(); ++field) {
    if (stalls[field] > 0) ranked.emplace(stalls[field], region.fields[field].name);
  }
  std::vector<std::string> names;
  for (const auto& [stall, name] : ranked) {
    if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
  }
  return names;
}

// A subject's cache lines are regions of their own, and those of one array or one allocation share a name.
std::vector<HotLine> with_namesakes_merged(const std::vector<HotLine>& rows) {
  constexpr std::size_t kMaxFields = 8;
  std::map<std::string, double> stalled;
  for (const HotLine& row : rows) stalled[row.name] += row.stalled_share;
  std::vector<HotLine> merged;
  std::map<std::string, std::size_t> places;
  for (const HotLine& row : rows) {
    if (row.stalled_share > kHotOnItsOwn * stalled[row.name] ||
        places.try_emplace(row.name, merged.size()).second) {
      merged.push_back(row);
      continue;
    }
    HotLine& sum = merged[places[row.name]];
    std::map<std::string, double> sources;
    for (const HotLine* part : {&std::as_const(sum), &row}) {
      for (const Part& source : part->sources) sources[source.name] += source.part * part->stalled_share;
    }
    sum.sources = largest_parts(sources);
    sum.lines += row.lines;
    sum.transfers += row.transfers;
    sum.across_sockets += row.across_sockets;
    sum.false_transfers += row.false_transfers;
    sum.stalled_share += row.stalled_share;
    for (const std::string& field : row.fields) {
      if (sum.fields.size() < kMaxFields && std::ranges::count(sum.fields, field) == 0)
        sum.fields.push_back(field);
    }
  }
  return merged;
}

}  // namespace

void LineRecorder::Traffic::add(const Traffic& other) {
  transfers += other.transfers;
  across_sockets += other.across_sockets;
  false_transfers += other.false_transfers;
  stalled += other.stalled;
  stalled_by_field.resize(std::max(stalled_by_field.size(), other.stalled_by_field.size()));
  for (std::size_t i = 0; i < other.stalled_by_field.size(); ++i)
    stalled_by_field[i] += other.stalled_by_field[i];
  for (const auto& [source, stall] : other.stalled_by_source) stalled_by_source[source] += stall;
}

void LineRecorder::discard() {
  for (auto& [number, line] : lines_) line.traffic = {};
  std::ranges::fill(suspicions_, Suspicion{});
}

const Arena::Region* LineRecorder::region_of(const void* address) const {
  return names_ != nullptr ? names_->region_of(address) : arena_.region_of(address);
}

void LineRecorder::accessed(const Access& access) {
  const auto offset = static_cast<std::size_t>(static_cast<const std::byte*>(access.address) - arena_.base());
  if (access.task >= std::ssize(last_)) last_.resize(access.task + 1);
  suspicions_.resize(last_.size());
  LastAccess& last = last_[access.task];
  const LastAccess previous = last;
  const double stall = stall_of(access, offset, last);

  auto found = lines_.find(offset / kLineSize);
  if (found == lines_.end()) {
    const Arena::Region* region = access.transferred ? region_of(access.address) : nullptr;
    if (region == nullptr) return;
    found = lines_.emplace(offset / kLineSize, Line{.region = region}).first;
  }
  Line& line = found->second;
  if (!access.bulk && !previous.bulk && previous.offset != offset &&
      previous.offset / kLineSize == found->first)
    join_fields(*line.region, offset, previous.offset);
  const Bytes bytes = access.bulk ? ~Bytes{0} : Bytes{1} << offset % kLineSize;
  if (Suspicion& suspicion = suspicions_[access.task];
      suspicion.line == &line && (access.transferred || (suspicion.used_elsewhere & bytes) != 0)) {
    line.traffic.false_transfers -= access.transferred ? 0 : 1;
    suspicion = {};
  }
  if (access.transferred && window_.is_open()) count_transfer(line, access, offset, stall);
  if (access.transferred && access.writes) line.written = line.touched = 0;
  line.touched |= bytes;
  line.written |= access.writes ? bytes : 0;
}

// A bulk operation pays for its longest miss in full.
double LineRecorder::stall_of(const Access& access, std::size_t offset, LastAccess& last) const {
  const auto alone = static_cast<double>(access.stalled.count());
  const double longest =
      access.bulk && last.bulk && offset == last.offset + kLineSize ? last.longest_stall : 0;
  last = {offset, access.bulk, std::max(longest, alone)};
  return last.longest_stall - longest + overlap_ * std::min(longest, alone);
}

void LineRecorder::count_transfer(Line& line, const Access& access, std::size_t offset, double stall) {
  // Only in memory that was laid out by others can two regions share a line.
  const Arena::Region& region =
      covers(*line.region, offset) || names_ == nullptr ? *line.region : *region_of(access.address);
  Traffic& traffic = line.traffic;
  ++traffic.transfers;
  traffic.across_sockets += access.crossed ? 1 : 0;
  traffic.stalled += stall;
  const Bytes used = access.writes ? line.touched : line.written;
  if (!access.bulk && used != 0 && (used & concern_of(region, offset)) == 0) {
    ++traffic.false_transfers;
    const std::size_t element = region.offset + element_at(region, offset) * region.stride;
    suspicions_[access.task] = {&line,
                                used & ~bytes_in_line(offset / kLineSize, element, element + region.stride)};
  }
  if (const char* source = names_ != nullptr ? names_->source_of(access.task, access.address) : nullptr)
    traffic.stalled_by_source[source] += stall;

  // A bulk operation waits for whichever field was written.
  const bool blames_writer = access.bulk && line.written != 0;
  const std::size_t field = field_at(
      region, blames_writer ? offset / kLineSize * kLineSize + std::countr_zero(line.written) : offset);
  if (&region != line.region || field == region.fields.size()) return;
  traffic.stalled_by_field.resize(std::max(traffic.stalled_by_field.size(), field + 1));
  traffic.stalled_by_field[field] += stall;
}

std::vector<std::size_t>& LineRecorder::groups_of(const Arena::Region& region) {
  std::vector<std::size_t>& groups = groups_[&region];
  while (groups.size() < region.fields.size()) groups.push_back(groups.size());
  return groups;
}

void LineRecorder::join_fields(const Arena::Region& region, std::size_t offset, std::size_t other_offset) {
  if (!covers(region, offset) || element_at(region, offset) != element_at(region, other_offset)) return;
  std::vector<std::size_t>& groups = groups_of(region);
  const std::size_t field = field_at(region, offset);
  const std::size_t other = field_at(region, other_offset);
  if (field == groups.size() || other == groups.size() || groups[field] == groups[other]) return;
  std::replace(groups.begin(), groups.end(), std::size_t{groups[other]}, std::size_t{groups[field]});
}

LineRecorder::Bytes LineRecorder::concern_of(const Arena::Region& region, std::size_t offset) {
  const std::size_t line = offset / kLineSize;
  const std::size_t element = region.offset + element_at(region, offset) * region.stride;
  const std::vector<std::size_t>& groups = groups_of(region);
  const std::size_t own = field_at(region, offset);
  if (own == groups.size()) return bytes_in_line(line, element, element + region.stride);
  Bytes bytes = 0;
  for (std::size_t other = 0; other < groups.size(); ++other) {
    const std::size_t start = element + region.fields[other].offset;
    if (groups[other] == groups[own]) bytes |= bytes_in_line(line, start, start + region.fields[other].size);
  }
  return bytes;
}

std::vector<HotLine> LineRecorder::hottest(double client_time) const {
  // Sums in address order, so that rounding does not depend on the order of the hash table.
  const auto lies_first = [](const Arena::Region* a, const Arena::Region* b) {
    return std::pair(a->offset, std::string_view(a->name)) < std::pair(b->offset, std::string_view(b->name));
  };
  std::map<const Arena::Region*, std::map<std::size_t, const Traffic*>, decltype(lies_first)> regions;
  for (const auto& [number, line] : lines_) {
    if (line.traffic.transfers > 0) regions[line.region][number] = &line.traffic;
  }
  std::vector<HotLine> rows;
  for (const auto& [region, lines] : regions) {
    const auto add_row = [&, &of = *region](std::string name, const Traffic& traffic, std::uint64_t count) {
      rows.push_back({std::move(name), fields_by_stall(of, traffic.stalled_by_field), count,
                      traffic.transfers, traffic.across_sockets, traffic.false_transfers,
                      traffic.stalled / client_time,
                      largest_parts({traffic.stalled_by_source.begin(), traffic.stalled_by_source.end()})});
    };
    double stalled = 0;
    for (const auto& [number, traffic] : lines) stalled += traffic->stalled;
    Traffic rest;
    std::uint64_t others = 0;
    for (const auto& [number, traffic] : lines) {
      if (traffic->stalled > kHotOnItsOwn * stalled) {
        add_row(name_of_line(*region, number), *traffic, 1);
      } else {
        rest.add(*traffic);
        ++others;
      }
    }
    if (others > 0) add_row(std::string(region->name) + (region->count > 1 ? "[*]" : ""), rest, others);
  }
  rows = with_namesakes_merged(rows);
  std::stable_sort(rows.begin(), rows.end(),
                   [](const HotLine& a, const HotLine& b) { return a.stalled_share > b.stalled_share; });
  rows.resize(std::min(rows.size(), kMaxHotLines));
  return rows;
}

}  // namespace contend::profiler
