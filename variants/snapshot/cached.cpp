// Reuses the last snapshot, after checking under the lock that it is current: PostgreSQL 14. cached.hpp has
// the protocol.
//
// While nothing commits, a snapshot costs the same for any number of connections. The price: it still takes
// ProcArrayLock, and that is two read-modify-writes on a cache line that every backend wants.
#include "cached.hpp"

namespace contend::ON_MACHINE {
namespace {

const Register<CachedSnapshots> kCachedVariant({.name = "cached",
                                                .summary = "reuses the last snapshot, under the lock (14)"});

}  // namespace
}  // namespace contend::ON_MACHINE
