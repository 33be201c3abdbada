#include "engine/common/axis.hpp"
#include "engine/common/setting.hpp"

namespace contend {
namespace {

const RegisterAxis kPinAxis(
    {.name = "pin",
     .summary = "how a buffer's pin count and flags are changed",
     .oldest = {"spinlocked"},
     .companions = {{"cas"}, {"spinlocked"}, {"merged"}},
     .bugs = {{"SPIN-1", "spinlocked", "constructed", "a spinlock is taken by a load and then a store"},
              {"BUF-5", "cas", "constructed", "TAG_VALID is set once, even on a locked header"},
              {"BUF-6", "cas", "constructed", "unpinning subtracts, even from a locked header"},
              {"BUF-8", "merged", "historical",
               "a waiter for the cleanup lock does not count the pins again after setting its flag"},
              {"BUF-10", "merged", "constructed",
               "the header is unlocked by a plain store, which undoes an unpin"},
              {"BUF-15", "merged-xadd", "constructed",
               "a reader that backs out of a content lock wakes nobody"}}});

const Setting kContentLock("content_lock", OneOf<bool>{{"separate", "inside"}},
                           &EngineConfig::content_lock_inside,
                           "whether a buffer's content lock is inside its descriptor, or in a separate "
                           "array; the merged pin variants ignore it");

}  // namespace
}  // namespace contend
