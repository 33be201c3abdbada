// Passes a cluster's files between contend and the servers' account, which cannot read the cache.
//
// Owners are changed only while the files are in a folder of contend's own, where that account cannot replace
// one by a link.
#pragma once

#include "postgres/workspace.hpp"

namespace contend::postgres {

// In these, `of_server` is a path from Workspace::of_server(), and a destination must not exist yet.
void copy_for_server(const Workspace& workspace, const Path& cluster, const Path& of_server);
// Like copy_for_server, but the destination may hold an earlier copy. Only what differs is copied then.
void restore_for_server(const Workspace& workspace, const Path& cluster, const Path& of_server);
void give_to_server(const Workspace& workspace, const Path& own, const Path& of_server);
void take_from_server(const Workspace& workspace, const Path& of_server, const Path& destination);
void remove_from_server(const Workspace& workspace, const Path& of_server);

}  // namespace contend::postgres
