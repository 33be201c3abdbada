#include "engine/common/axis.hpp"

namespace contend {
namespace {

const RegisterAxis registration({.name = "clock",
                                 .summary = "how backends share the clock hand when they look for a victim",
                                 .oldest = {"lwlock"},
                                 .companions = {{"atomic"}, {"spinlock"}, {"lwlock"}},
                                 .bugs = {{"BUF-7", "atomic", "constructed",
                                           "the clock hand is folded back by a plain store"}}});

}  // namespace
}  // namespace contend
