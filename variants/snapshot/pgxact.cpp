// Each proc has a 12-byte record with its XID and its xmin, and a snapshot reads both of every connection:
// PostgreSQL 9.2 to 13. pgxact.hpp has the protocol.
//
// The price: even a read-only transaction writes its xmin, five records share a cache line, and every scanner
// has that cache line. So snapshots keep missing in the cache although their result never changes, and idle
// connections cost as much to pass as busy ones.
#include "pgxact.hpp"

namespace contend::ON_MACHINE {
namespace {

const Register<Pgxact<4>> kPgxactVariant({.name = "pgxact",
                                          .summary = "scans every connection's XID and xmin (9.2 to 13)"});

}  // namespace
}  // namespace contend::ON_MACHINE
