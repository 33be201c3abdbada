#include "engine/extend/axis.hpp"

#include "engine/common/axis.hpp"

namespace contend {
namespace {

const RegisterAxis kExtendAxis(
    {.name = "extend",
     .summary = "what is done under a table's extension lock, and for how many pages",
     .oldest = {"one-page"},
     .companions = {{"one-page"}, {"victims-first"}},
     .bugs = {
         {"EXT-1", "victims-first", "constructed", "the file's length is read before the extension lock"}}});

}  // namespace

const Setting<Integer> kBulkPagesPerWaiter(
    "bulk_pages_per_waiter", {1, 512}, 20,
    "how many pages extend=bulk adds for each backend that awaits the extension lock");

}  // namespace contend
