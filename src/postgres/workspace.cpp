#include "postgres/workspace.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFolderPrefix = "contend-pg-";
constexpr const char* kMarkerFile = "made-by-contend";
constexpr const char* kFallbackParent = "/tmp";
constexpr int kOpenFolder = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

// Only a folder that this user owns is locked.
bool lock_folder(const Descriptor& folder, int flags) {
  struct stat status {};
  return fstat(folder.number(), &status) == 0 && status.st_uid == geteuid() &&
         flock(folder.number(), LOCK_EX | flags) == 0;
}

std::vector<Path> entries_of(const Path& folder) {
  std::error_code error;
  std::vector<Path> entries;
  for (fs::directory_iterator entry(folder, error); !error && entry != end(entry); entry.increment(error)) {
    entries.push_back(entry->path());
  }
  return entries;
}

// The marker file is removed last, so that the next run can finish an interrupted removal.
void remove_marked(const Path& folder) {
  std::error_code error;
  for (const Path& entry : entries_of(folder)) {
    if (entry.filename() != kMarkerFile) fs::remove_all(entry, error);
    if (error) return;
  }
  fs::remove_all(folder, error);
}

void remove_abandoned(const Path& parent) {
  for (const Path& folder : entries_of(parent)) {
    if (!folder.filename().string().starts_with(kFolderPrefix)) continue;
    const Descriptor opened(open(folder.c_str(), kOpenFolder));
    if (lock_folder(opened, LOCK_NB) && faccessat(opened.number(), kMarkerFile, F_OK, 0) == 0)
      remove_marked(folder);
  }
}

// The server and libpq both parse a socket's folder as a list, so it cannot contain separators.
bool is_valid_socket_folder(const std::string& folder) {
  const std::size_t length = folder.size() + std::strlen("/.s.PGSQL.65535");
  return length < sizeof(sockaddr_un::sun_path) && folder.find_first_of(",\" \t\n") == std::string::npos;
}

std::vector<std::string> clean_environment(const Path& libraries) {
  const char* path = std::getenv("PATH");
  std::vector<std::string> variables{"LC_ALL=C", "TZ=GMT",
                                     fmt::format("PATH={}", path != nullptr ? path : "/usr/bin:/bin")};
  std::vector<std::string> folders;
  if (!libraries.empty()) folders.push_back(libraries);
  if (const char* own = std::getenv("LD_LIBRARY_PATH")) folders.emplace_back(own);
  if (!folders.empty()) variables.push_back(fmt::format("LD_LIBRARY_PATH={}", fmt::join(folders, ":")));
  return variables;
}

}  // namespace

std::optional<Account> server_account(const std::optional<std::string>& name) {
  if (geteuid() != 0) {
    if (name) throw InputError("only root can give --user; leave it out, and the servers run as you");
    return {};
  }
  const std::string wanted = name.value_or("nobody");
  const passwd* entry = getpwnam(wanted.c_str());
  if (entry == nullptr || entry->pw_uid == 0) {
    throw InputError(fmt::format("PostgreSQL cannot run as '{}'; name an unprivileged user with --user",
                                 abbreviate(wanted)));
  }
  return Account{wanted, entry->pw_uid, entry->pw_gid};
}

PrivateFolder::PrivateFolder(const Path& parent, const std::optional<Account>& guest) {
  remove_abandoned(parent);
  std::string name = fmt::format("{}XXXXXX", (fs::absolute(parent) / kFolderPrefix).string());
  if (mkdtemp(name.data()) == nullptr) {
    throw HostError(fmt::format("cannot create a folder in {}: {}; set TMPDIR to a place for the clusters",
                                parent.string(), std::strerror(errno)));
  }
  path_ = name;
  // Lock it before marking it, or another run could mistake it for an abandoned folder.
  if (lock_folder(lock_.emplace(open(name.c_str(), kOpenFolder)), 0))
    std::ofstream(path_ / kMarkerFile) << "Temporary clusters of `contend pg`, which removes them.\n";
  if (guest && chown(name.c_str(), geteuid(), guest->gid) == 0) chmod(name.c_str(), 0710);
}

PrivateFolder::~PrivateFolder() { remove_marked(path_); }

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
  if (!is_valid_socket_folder(sockets_)) {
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
  return {.words = std::move(words), .folder = main_->path(), .environment = clean_environment({})};
}

Launch Workspace::as_server(std::vector<std::string> words, const Path& libraries) const {
  return {std::move(words), of_server(""), clean_environment(libraries), account_};
}

}  // namespace contend::postgres
