#include "postgres/cluster_files.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace contend::postgres {
namespace {

void change_owner(const Workspace& workspace, const Path& folder, uid_t user, gid_t group) {
  run_or_throw(workspace.as_self({"chown", "-hR", fmt::format("+{}:+{}", user, group), folder}),
               "handing over a cluster");
}

// Each server's folder has a name of its own, so several can be passed at once.
Path in_transit(const Workspace& workspace, const Path& of_server) {
  return workspace.own("passing-" + of_server.filename().string());
}

}  // namespace

void copy_for_server(const Workspace& workspace, const Path& cluster, const Path& of_server) {
  const Path copy = in_transit(workspace, of_server);
  run_or_throw(workspace.as_self({"cp", "-aT", cluster, copy}), "copying a cluster");
  give_to_server(workspace, copy, of_server);
}

void give_to_server(const Workspace& workspace, const Path& own, const Path& of_server) {
  if (const std::optional<Account>& account = workspace.account())
    change_owner(workspace, own, account->uid, account->gid);
  std::filesystem::rename(own, of_server);
}

void take_from_server(const Workspace& workspace, const Path& of_server, const Path& destination) {
  const Path taken = in_transit(workspace, of_server);
  std::filesystem::rename(of_server, taken);
  if (workspace.account()) change_owner(workspace, taken, geteuid(), getegid());
  run_or_throw(workspace.as_self({"mv", "-T", taken, destination}), "keeping a cluster");
}

void remove_from_server(const Workspace& workspace, const Path& of_server) {
  run_or_throw(workspace.as_server({"rm", "-rf", of_server}), "removing a cluster");
}

}  // namespace contend::postgres
