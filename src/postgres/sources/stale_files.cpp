// Files are made to look old, and are not deleted. PostgreSQL marks all targets as secondary, so `make` would
// not make a missing file again unless something newer needed it.
#include "postgres/sources/stale_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <vector>

namespace contend::postgres {
namespace {

namespace fs = std::filesystem;

void backdate(const Path& file) {
  constexpr std::array<timespec, 2> kLongAgo{{{1, 0}, {1, 0}}};
  utimensat(AT_FDCWD, file.c_str(), kLongAgo.data(), AT_SYMLINK_NOFOLLOW);
}

std::vector<Path> products_in(const Path& folder, const std::set<Path>& sources) {
  std::vector<Path> products;
  if (!fs::exists(folder)) return products;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_symlink() && entry.is_regular_file() && !sources.contains(entry)) products.push_back(entry);
  }
  return products;
}

}  // namespace

void outdate_files_written_since(fs::file_time_type start, const Path& tree, const std::set<Path>& sources) {
  for (const Path& file : products_in(tree, sources)) {
    if (fs::last_write_time(file) < start) continue;
    // A generator leaves its output alone if it would not change, and the objects that include it must see a
    // change.
    fs::resize_file(file, 0);
    backdate(file);
    // This was the list of an object's headers.
    if (file.extension() == ".Po")
      backdate(file.parent_path().parent_path() / file.filename().replace_extension(".o"));
  }
}

void outdate_products_in(const Path& folder, const std::set<Path>& sources) {
  for (const Path& file : products_in(folder, sources)) {
    // Elsewhere, objects may still have to notice that a generated header is new. A stamp stands for each
    // group of such headers.
    if (file.extension() == ".o" || file.filename().string().ends_with("-stamp")) backdate(file);
  }
}

}  // namespace contend::postgres
