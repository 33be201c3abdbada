// One partition lock at a time, and no free list on the way. entry_reuse.hpp has the protocol.
#include "entry_reuse.hpp"

namespace contend::ON_MACHINE {
namespace {

const Register<EntryReuse> kReuseVariant({.name = "reuse",
                                          .summary = "one-lock, and the hash entry is reused (2022 patch)"});

}  // namespace
}  // namespace contend::ON_MACHINE
