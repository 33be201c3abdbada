#include "runs/build_info.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <link.h>

#include <cstring>
#include <span>
#include <string>

namespace contend {
namespace {

std::string build_id_among(std::span<const unsigned char> notes) {
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  ElfW(Nhdr) note{};
  while (notes.size() >= sizeof note) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t start = sizeof note + padded(note.n_namesz);
    const std::size_t end = start + padded(note.n_descsz);
    if (end > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID)
      return fmt::format("{:02x}", fmt::join(notes.subspan(start, note.n_descsz), ""));
    notes = notes.subspan(end);
  }
  return "";
}

std::string own_build_id() {
  std::string id;
  const auto search = [](dl_phdr_info* object, std::size_t /*size*/, void* found) {
    std::string& text = *static_cast<std::string*>(found);
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type != PT_NOTE || !text.empty()) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
      text = build_id_among(
          {reinterpret_cast<const unsigned char*>(object->dlpi_addr + segment.p_vaddr), segment.p_memsz});
    }
    return 1;  // The first object is the program itself.
  };
  dl_iterate_phdr(search, &id);
  return id;
}

}  // namespace

ContendBuild build_info() {
#ifdef __clang__
  const char* compiler = "clang " __clang_version__;
#else
  const char* compiler = "gcc " __VERSION__;
#endif
  return {source_version(), compiler, source_commit(), own_build_id()};
}

}  // namespace contend
