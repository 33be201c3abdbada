// `partitioned`, with each of the 32 lists on a pair of cache lines of its own.
//
// Unpadded, they lie on 12 cache lines, so backends that use different lists still take cache lines from each
// other. A pair, because Intel's processors fetch a cache line's neighbour with it. The price: 4 kB a table.
#include "spinlocked_lists.hpp"

namespace contend::ON_MACHINE {
namespace {

class Padded final : public SpinlockedLists {
 public:
  explicit Padded(EntryStore& store) : SpinlockedLists(store, 32, 2 * kLineSize) {}
};

const Register<Padded> kPaddedVariant({.name = "padded",
                                       .summary = "partitioned, with no cache line shared between lists"});

}  // namespace
}  // namespace contend::ON_MACHINE
