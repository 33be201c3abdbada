#include "engine/common/axis.hpp"

namespace contend {
namespace {

const RegisterAxis kClockAxis(
    {.name = "clock",
     .summary = "how backends share the clock hand when they look for a victim",
     .oldest = {"lwlock"},
     .companions = {{"atomic"}, {"spinlock"}, {"lwlock"}, {"no-freelist"}},
     .bugs = {{"BUF-7", "atomic", "constructed", "the clock hand is folded back by a plain store"},
              {"BUF-11", "no-freelist", "constructed",
               "a victim is claimed by adding a pin, whatever has happened since the load"},
              {"BUF-14", "batched", "constructed", "a batch is claimed by a load and a store"}}});

}  // namespace
}  // namespace contend
