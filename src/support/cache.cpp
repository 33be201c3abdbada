#include "support/cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <vector>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kDefaultCacheLimit = std::uint64_t{10} << 30;
constexpr int kOpenEntry = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

[[noreturn]] void fail_in_cache(const fs::path& path) {
  throw HostError(
      fmt::format("cannot use the cache {}: {}; set XDG_CACHE_HOME to a folder that you can write to",
                  path.string(), std::strerror(errno)));
}

// It polls, so that Ctrl-C ends the wait.
void wait_for_lock(const Descriptor& file, int kind, const fs::path& entry) {
  const auto take = [&] {
    if (flock(file.number(), kind | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK) fail_in_cache(entry);
    return false;
  };
  if (wait_until(take, 2s, 10ms)) return;
  fmt::print(stderr, "Waiting for another command, which is writing {}.\n", entry.string());
  wait_until(take, kNoLimit, 50ms);
}

// An entry may be evicted between opening its folder and locking it.
bool is_still_at(const Descriptor& folder, const fs::path& path) {
  struct stat opened {};
  struct stat named {};
  return fstat(folder.number(), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

// The files are moved aside first, so that an interrupted removal does not leave half of them in place.
void discard_files(const fs::path& entry) {
  std::error_code unused;
  fs::remove(entry / "size", unused);
  fs::remove_all(entry / "discarded", unused);
  fs::rename(entry / "files", entry / "discarded", unused);
  fs::remove_all(entry / "discarded", unused);
}

bool remove_unless_in_use(const fs::path& entry) {
  const Descriptor folder(open(entry.c_str(), kOpenEntry));
  if (flock(folder.number(), LOCK_EX | LOCK_NB) != 0 || !is_still_at(folder, entry)) return false;
  discard_files(entry);
  std::error_code unused;
  fs::remove_all(entry, unused);
  return true;
}

void record_size(const fs::path& entry) {
  const std::uintmax_t bytes = folder_bytes(entry / "files");
  std::ofstream(entry / "size.new") << bytes << '\n';
  std::error_code unused;
  fs::rename(entry / "size.new", entry / "size", unused);
}

int open_entry_lock(const fs::path& entry) {
  const int lock = open((entry / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (lock < 0) fail_in_cache(entry);
  return lock;
}

}  // namespace

fs::path cache_home() {
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", "contend"}, {"HOME", ".cache/contend"}}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && *folder != '\0') return fs::absolute(folder) / below;
  }
  return fs::absolute(".cache/contend");
}

std::uint64_t cache_limit() {
  const char* limit = std::getenv("CONTEND_CACHE_LIMIT");
  if (limit == nullptr || *limit == '\0') return kDefaultCacheLimit;
  return parse_bytes("CONTEND_CACHE_LIMIT", limit, 0, std::uint64_t{1} << 50);
}

Cache::Locked::Locked(const Path& entry) : files_(entry / "files"), lock_(open_entry_lock(entry)) {
  wait_for_lock(lock_, LOCK_EX, entry);
  fs::create_directory(files_);
  // Unlike an entry that get() was filling, this one is worth keeping after an interruption.
  if (!fs::exists(entry / "size")) record_size(entry);
}

Cache::Locked::~Locked() { record_size(files_.parent_path()); }

Cache::Cache(const Path& root, std::uint64_t limit) : root_(root), limit_(limit) {
  std::error_code unused;
  fs::create_directories(root.parent_path(), unused);
  if ((mkdir(root.c_str(), 0700) != 0 && errno != EEXIST) || access(root.c_str(), W_OK | X_OK) != 0)
    fail_in_cache(root);
  root_ = fs::canonical(root);
}

Cache::~Cache() {
  in_use_.clear();
  evict();
}

Cache::Path Cache::protect(const std::string& kind, const std::string& key) {
  Path entry = root_ / (kind + "-" + key);
  const std::scoped_lock guard(mutex_);
  while (!in_use_.contains(entry)) {
    if (mkdir(entry.c_str(), 0777) != 0 && errno != EEXIST) fail_in_cache(entry);
    auto folder = std::make_unique<Descriptor>(open(entry.c_str(), kOpenEntry));
    if (!folder->is_open() && errno == ENOENT) continue;
    wait_for_lock(*folder, LOCK_SH, entry);
    if (is_still_at(*folder, entry)) in_use_[entry] = std::move(folder);
  }
  utimensat(AT_FDCWD, (entry / "size").c_str(), nullptr, 0);
  return entry;
}

bool Cache::has(const std::string& kind, const std::string& key) const {
  return fs::exists(root_ / (kind + "-" + key) / "size");
}

Cache::Path Cache::get(const std::string& kind, const std::string& key,
                       const std::function<void(const Path&)>& make) {
  const Path entry = protect(kind, key);
  Path files = entry / "files";
  if (has(kind, key)) return files;
  const Descriptor lock(open_entry_lock(entry));
  wait_for_lock(lock, LOCK_EX, entry);
  if (has(kind, key)) return files;
  discard_files(entry);
  fs::create_directory(files);
  make(files);
  record_size(entry);
  evict();
  return files;
}

std::string Cache::text(const std::string& kind, const std::string& key,
                        const std::function<std::string()>& make) {
  return read_bytes(get(kind, key, [&](const Path& folder) { write_bytes(folder / "text", make()); }) /
                    "text");
}

std::unique_ptr<Cache::Locked> Cache::lock(const std::string& kind, const std::string& key) {
  return std::make_unique<Locked>(protect(kind, key));
}

void Cache::evict() const {
  struct Entry {
    fs::file_time_type used;
    std::uint64_t bytes = 0;
    Path path;
  };
  std::vector<Entry> entries;
  std::uint64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator found(root_, error); !error && found != end(found); found.increment(error)) {
    std::error_code unfinished;
    Entry entry{fs::last_write_time(found->path() / "size", unfinished), 0, found->path()};
    std::ifstream(entry.path / "size") >> entry.bytes;
    // An entry that can never fit must not push out all the others.
    if (unfinished || entry.bytes > limit_) {
      remove_unless_in_use(entry.path);
    } else {
      total += entry.bytes;
      entries.push_back(std::move(entry));
    }
  }
  std::ranges::sort(entries, {}, &Entry::used);
  for (const Entry& entry : entries) {
    if (total > limit_ && remove_unless_in_use(entry.path)) total -= entry.bytes;
  }
}

}  // namespace contend
