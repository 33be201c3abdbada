#include "postgres/cluster_files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <set>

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

// A copy keeps its original's time, so a file with another time has been written since.
void make_equal(const Path& original, const Path& copy) {
  namespace fs = std::filesystem;
  const fs::file_type type = fs::symlink_status(original).type();
  const bool is_same_type = type == fs::symlink_status(copy).type();
  if (type == fs::file_type::regular && is_same_type && fs::file_size(original) == fs::file_size(copy) &&
      fs::last_write_time(original) == fs::last_write_time(copy))
    return;
  if (type != fs::file_type::directory || !is_same_type) fs::remove_all(copy);
  if (type == fs::file_type::symlink) fs::copy_symlink(original, copy);
  if (type == fs::file_type::regular) {
    fs::copy_file(original, copy);
    fs::last_write_time(copy, fs::last_write_time(original));
  }
  if (type != fs::file_type::directory) return;
  fs::create_directory(copy, original);
  std::set<Path> names;
  for (const Path& folder : {original, copy}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder))
      names.insert(entry.path().filename());
  }
  for (const Path& name : names) make_equal(original / name, copy / name);
}

}  // namespace

void restore_for_server(const Workspace& workspace, const Path& cluster, const Path& of_server) {
  const Path copy = in_transit(workspace, of_server);
  if (std::filesystem::exists(of_server)) {
    std::filesystem::rename(of_server, copy);
    if (workspace.account()) change_owner(workspace, copy, geteuid(), getegid());
  }
  make_equal(cluster, copy);
  give_to_server(workspace, copy, of_server);
}

void copy_for_server(const Workspace& workspace, const Path& cluster, const Path& of_server) {
  const Path copy = in_transit(workspace, of_server);
  if (std::filesystem::exists(of_server)) remove_from_server(workspace, of_server);  // left by a crash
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
