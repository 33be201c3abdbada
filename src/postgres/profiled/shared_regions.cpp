#include "postgres/profiled/shared_regions.hpp"

#include <fmt/format.h>

#include "instrument/debug_info.hpp"

namespace contend::postgres {
namespace {

// Until the name is completed, this stands between an array of buffers and the number of a relation's file.
constexpr char kFileMark = '#';

}  // namespace

const Arena::Region* SharedRegions::at(std::uint64_t address) {
  const SharedArray& array = places_.array_at(address);
  const bool is_of_buffers = array.name == "BufferDescriptors" || array.name == "BufferBlocks";
  const std::uint64_t file =
      is_of_buffers ? relations_.file_in_buffer((address - array.start) / array.stride, postmaster_) : 0;
  const auto [entry, is_new] = regions_.try_emplace({&array, file});
  Arena::Region& region = entry->second;
  if (!is_new) return &region;
  region = {
      instrument::lasting_text(file != 0 ? fmt::format("{}{}{}", array.name, kFileMark, file) : array.name),
      array.start - guest::kWindow, array.count(), array.stride};
  for (const Member& field : places_.fields_of(array)) {
    const std::uint64_t size = instrument::size_of(field.type);
    region.fields.push_back({instrument::lasting_text(field.path.substr(1)), field.offset,
                             size > 0 ? size : array.stride - field.offset});
  }
  return &region;
}

void SharedRegions::complete_name(profiler::HotLine& line, std::span<const Inspector> backends) {
  if (const std::size_t mark = line.name.find(kFileMark);
      line.name.starts_with("Buffer") && mark != std::string::npos) {
    const std::uint64_t file = std::stoull(line.name.substr(mark + 1));
    const Inspector& backend =
        *std::find_if(backends.begin(), backends.end() - 1,
                      [&](const Inspector& each) { return relations_.knows_file(file, each); });
    const std::string index = line.name.substr(line.name.find('[') + 1);
    const bool has_page = index[0] != '*' && relations_.file_in_buffer(std::stoull(index), backend) == file;
    line.name = fmt::format(
        "{}[{}]", line.name.substr(0, mark),
        has_page ? relations_.page_in_buffer(std::stoull(index), backend)
                 : (index[0] == '*' ? "pages of " : "a page of ") + relations_.of_file(file, backend));
  }
  if (!line.fields.empty()) line.name += '.' + line.fields.front();
}

}  // namespace contend::postgres
