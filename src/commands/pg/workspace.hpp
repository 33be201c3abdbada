// The private folder that holds everything a comparison writes.
//
// Its owner holds a lock on it, which the kernel releases even after kill -9. A marked folder that nobody
// has locked is therefore abandoned, and the next run removes it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "commands/pg/process.hpp"

namespace contend::postgres {

class PrivateFolder {
 public:
  // Creates it in `parent`, after removing this user's abandoned ones there. `guest` may pass through it.
  PrivateFolder(const Path& parent, const std::optional<Account>& guest);
  ~PrivateFolder();
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;

  const Path& path() const { return path_; }

 private:
  Path path_;
  int lock_ = -1;
};

class Workspace {
 public:
  // Under $TMPDIR, or /tmp if that is unset or closed to the servers' account.
  explicit Workspace(std::optional<Account> account);

  const std::optional<Account>& account() const { return account_; }

  // For what contend and pgbench write. The servers' account can write nothing here.
  Path own(const std::string& name) const { return main_->path() / name; }
  Path write(const std::string& name, std::string_view text) const;

  // For what the servers' account writes.
  Path of_server(const std::string& name) const { return main_->path() / "servers" / name; }
  const Path& sockets() const { return sockets_; }

  Launch as_self(std::vector<std::string> words) const;
  Launch as_server(std::vector<std::string> words) const;

 private:
  void give_to_server(const Path& folder) const;

  std::optional<Account> account_;
  std::unique_ptr<PrivateFolder> main_;
  std::unique_ptr<PrivateFolder> for_sockets_;  // if the path of main_ does not suit a socket
  Path sockets_;
};

}  // namespace contend::postgres
