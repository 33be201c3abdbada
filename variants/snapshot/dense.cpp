// Scans the dense array for every snapshot: the first half of Andres Freund's work for PostgreSQL 14.
// dense.hpp has the protocol.
//
// A scan misses in the cache only where a transaction has begun or ended. Its length still grows with the
// connections, idle ones included.
#include "dense.hpp"

namespace contend::ON_MACHINE {
namespace {

const Register<DenseSnapshots> kDenseVariant({.name = "dense",
                                              .summary = "scans a dense array of XIDs, without xmin"});

}  // namespace
}  // namespace contend::ON_MACHINE
