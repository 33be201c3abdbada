#include "engine/common/axis.hpp"
#include "engine/common/setting.hpp"

namespace contend {
namespace {

const RegisterAxis kLwlockAxis(
    {.name = "lwlock",
     .summary = "how an LWLock is taken, released and awaited",
     .oldest = {"spinlocked"},
     .companions = {{"cas"}, {"xadd"}, {"spinlocked"}},
     .bugs = {{"LW-1", "cas", "constructed", "a waiter does not try again after joining the queue"},
              {"LW-2", "cas", "constructed", "a woken waiter does not raise RELEASE_OK"},
              {"LW-3", "cas", "constructed", "a picked waiter that got the lock does not raise RELEASE_OK"},
              {"LW-4", "cas", "historical", "the waker lowers the waiter's flag before it reads its link"},
              {"LW-5", "cas", "historical", "a watcher of a lock's variable does not raise RELEASE_OK"},
              {"LW-6", "cas", "historical", "a queued watcher looks again at the lock, not at its variable"},
              {"LW-7", "xadd", "constructed", "a reader that backs out wakes nobody"},
              {"LW-8", "lazy-xadd", "constructed",
               "a writer releases by subtraction, which leaves the refused readers' counts"},
              {"LW-9", "biased", "constructed", "a reader looks at the bias before it fills its slot"},
              {"LW-10", "striped", "constructed", "a writer that is refused one stripe keeps the others"}}});

const Setting kStride("lock_stride", PowerOfTwo{{32, 256}}, &EngineConfig::lock_stride,
                      "the bytes between neighbouring LWLocks: 32, 64, 128 or 256");
const Setting kLinearDequeue("linear_dequeue", OnOff{}, &EngineConfig::linear_dequeue,
                             "whether a backend that leaves an LWLock's queue searches it for itself");

}  // namespace
}  // namespace contend
