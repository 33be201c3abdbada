#include "engine/common/axis.hpp"
#include "engine/common/setting.hpp"

namespace contend {
namespace {

const RegisterAxis kRetagAxis(
    {.name = "retag",
     .summary = "which mapping partitions are locked while a buffer changes its page",
     .oldest = {"two-lock"},
     .companions = {{"two-lock"}, {"one-lock"}},
     .bugs = {
         {"BUF-1", "two-lock", "constructed", "the old partition is always locked before the new"},
         {"BUF-2", "two-lock", "constructed", "a victim is retagged without a last look at its pins"},
         {"BUF-3", "two-lock", "constructed", "a lookup unlocks the partition before it pins"},
         {"BUF-4", "two-lock", "constructed", "a page that another backend has just mapped is mapped again"},
         {"BUF-9", "recent", "historical",
          "a remembered buffer is tested for VALID only before its header lock is awaited"},
         {"BUF-13", "recent", "constructed",
          "a remembered buffer's tag is compared only before it is pinned"}}});

const Setting kPartitions("buffer_partitions", PowerOfTwo{{1, 4096}}, &EngineConfig::buffer_partitions,
                          "the number of buffer mapping partitions, a power of two");

}  // namespace
}  // namespace contend
