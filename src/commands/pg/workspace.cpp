#include "commands/pg/workspace.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "support/errors.hpp"

namespace contend::postgres {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFolderPrefix = "contend-pg-";
constexpr const char* kMark = "made-by-contend";
constexpr const char* kFallbackParent = "/tmp";

int lock_folder(const Path& folder, int flags) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0) return -1;
  struct stat status {};
  if (fstat(descriptor, &status) == 0 && status.st_uid == geteuid() &&
      flock(descriptor, LOCK_EX | flags) == 0) {
    return descriptor;
  }
  close(descriptor);
  return -1;
}

std::vector<Path> entries_of(const Path& folder) {
  std::error_code error;
  std::vector<Path> entries;
  for (fs::directory_iterator entry(folder, error); !error && entry != end(entry); entry.increment(error)) {
    entries.push_back(entry->path());
  }
  return entries;
}

// The mark goes last, so that a removal that is cut short is finished by the next run.
void remove_marked(const Path& folder) {
  std::error_code error;
  for (const Path& entry : entries_of(folder)) {
    if (entry.filename() != kMark) fs::remove_all(entry, error);
    if (error) return;
  }
  fs::remove_all(folder, error);
}

void remove_abandoned(const Path& parent) {
  for (const Path& folder : entries_of(parent)) {
    if (!folder.filename().string().starts_with(kFolderPrefix)) continue;
    const int lock = lock_folder(folder, LOCK_NB);
    if (lock < 0) continue;
    if (faccessat(lock, kMark, F_OK, 0) == 0) remove_marked(folder);
    close(lock);
  }
}

// Both the server and libpq read the folder of a socket as a list.
bool suits_a_socket(const std::string& folder) {
  const std::size_t length = folder.size() + std::strlen("/.s.PGSQL.65535");
  return length < sizeof(sockaddr_un::sun_path) && folder.find_first_of(",\" \t\n") == std::string::npos;
}

}  // namespace

PrivateFolder::PrivateFolder(const Path& parent, const std::optional<Account>& guest) {
  remove_abandoned(parent);
  std::string name = fmt::format("{}XXXXXX", (fs::absolute(parent) / kFolderPrefix).string());
  if (mkdtemp(name.data()) == nullptr) {
    throw HostError(fmt::format("cannot create a folder in {}: {}; set TMPDIR to a place for the clusters",
                                parent.string(), std::strerror(errno)));
  }
  path_ = name;
  // The lock comes before the mark, or another run could take the folder for abandoned.
  lock_ = lock_folder(path_, 0);
  if (lock_ >= 0)
    std::ofstream(path_ / kMark) << "Throw-away clusters of `contend pg`, which removes them.\n";
  if (guest && chown(name.c_str(), geteuid(), guest->gid) == 0) chmod(name.c_str(), 0710);
}

PrivateFolder::~PrivateFolder() {
  remove_marked(path_);
  close(lock_);
}

Workspace::Workspace(std::optional<Account> account) : account_(std::move(account)) {
  const char* variable = std::getenv("TMPDIR");
  const Path parent = variable != nullptr && *variable != '\0' ? variable : kFallbackParent;
  main_ = std::make_unique<PrivateFolder>(parent, account_);
  give_to_server(of_server(""));
  if (account_ && parent != kFallbackParent && run_to_end(as_server({"true"})).status != 0) {
    fmt::print(stderr, "warning: user {} cannot enter {}, so the clusters go to {}\n", account_->name,
               parent.string(), kFallbackParent);
    main_ = std::make_unique<PrivateFolder>(kFallbackParent, account_);
    give_to_server(of_server(""));
  }
  sockets_ = own("sockets");
  if (!suits_a_socket(sockets_)) {
    for_sockets_ = std::make_unique<PrivateFolder>(kFallbackParent, account_);
    sockets_ = for_sockets_->path() / "sockets";
  }
  give_to_server(sockets_);
}

void Workspace::give_to_server(const Path& folder) const {
  if (mkdir(folder.c_str(), 0700) != 0 ||
      (account_ && chown(folder.c_str(), account_->uid, account_->gid) != 0)) {
    throw HostError(fmt::format("cannot prepare {}: {}; set TMPDIR to another place for the clusters",
                                folder.string(), std::strerror(errno)));
  }
}

Path Workspace::write(const std::string& name, std::string_view text) const {
  if (!(std::ofstream(own(name)) << text << std::flush)) {
    throw HostError(fmt::format("cannot write {}; is the disk full?", own(name).string()));
  }
  return own(name);
}

Launch Workspace::as_self(std::vector<std::string> words) const {
  return {.words = std::move(words), .output = own("output"), .folder = main_->path()};
}

Launch Workspace::as_server(std::vector<std::string> words) const {
  return {.words = std::move(words), .output = own("output"), .folder = of_server(""), .account = account_};
}

}  // namespace contend::postgres
