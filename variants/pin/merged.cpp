// A buffer's pins, flags and content lock are one 64-bit word: PostgreSQL 19 (commits 5310fac6e0, fcb9c977aa
// and f39cb8c011).
//
//  - Pinning is the CAS loop of `cas`, and waits while the header is locked.
//  - Unpinning is one subtraction, even while the header is locked. The content lock does not wait either.
//  - So the header lock's holder must not end with a store. It subtracts the lock bit, or applies its own
//    changes in a CAS loop. Pins can only go while it holds the lock, so it never takes a used buffer for
//    unused.
//  - Unlocking the content and unpinning are one subtraction together.
//
// A visit to the root of an index is thus two CAS loops and a subtraction, where `cas` has three loops. The
// price: an atomic instruction to unlock the header, and a content lock that the `lwlock` axis cannot
// improve. content_lock.hpp has that lock.
#include "merged.hpp"

namespace contend::ON_MACHINE {
namespace {

const Register<MergedPin<ContentLockInState>> kMergedVariant(
    {.name = "merged", .summary = "one word with the content lock in it; unpins by subtraction (19)"});

}  // namespace
}  // namespace contend::ON_MACHINE
