// `pgxact` with a cache line for each proc's record, as Alexander Korotkov proposed in 2016 ("Should we
// cacheline align PGXACT?"). It was not committed. The protocol, in pgxact.hpp, is the same.
//
// A backend that writes its xmin no longer competes with four neighbours for the cache line. The price: a
// scan reads five times as many cache lines, and misses once for every backend that has run since the last
// one.
#include "pgxact.hpp"

namespace contend::ON_MACHINE {
namespace {

const Register<Pgxact<kLineSize>> kPgxactPaddedVariant(
    {.name = "pgxact-padded", .summary = "pgxact with a cache line for each connection (2016 proposal)"});

}  // namespace
}  // namespace contend::ON_MACHINE
