// The private folder that holds everything a comparison writes, and the way that programs are run in it.
//
// Its owner holds a lock on it, which the kernel releases even after kill -9. A marked folder that nobody
// has locked is therefore abandoned, and the next run removes it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "support/process.hpp"

namespace contend::postgres {

using Path = std::filesystem::path;

// The account that runs the servers. PostgreSQL refuses to run as root, so only root needs one.
std::optional<Account> server_account(const std::optional<std::string>& name);

class PrivateFolder {
 public:
  // Creates it in `parent`, after removing this user's abandoned folders there. `guest` may enter it.
  PrivateFolder(const Path& parent, const std::optional<Account>& guest);
  ~PrivateFolder();

  const Path& path() const { return path_; }

 private:
  Path path_;
  std::optional<Descriptor> lock_;
};

class Workspace {
 public:
  // Creates it under $TMPDIR, or under /tmp if that is unset or the servers' account cannot enter it.
  explicit Workspace(std::optional<Account> account);

  const std::optional<Account>& account() const { return account_; }

  // Files that contend and pgbench write. The servers' account cannot write here.
  Path own(const std::string& name) const { return main_->path() / name; }
  Path write(const std::string& name, std::string_view text) const;

  // Files that the servers' account writes.
  Path of_server(const std::string& name) const { return main_->path() / "servers" / name; }
  const Path& sockets() const { return sockets_; }

  // Programs see none of the user's PG* variables. `libraries` is searched before LD_LIBRARY_PATH.
  Launch as_self(std::vector<std::string> words) const;
  Launch as_server(std::vector<std::string> words, const Path& libraries = {}) const;

 private:
  void give_to_server(const Path& folder) const;

  std::optional<Account> account_;
  std::unique_ptr<PrivateFolder> main_;
  std::unique_ptr<PrivateFolder> for_sockets_;  // used if the path of main_ is not valid for a socket
  Path sockets_;
};

}  // namespace contend::postgres
