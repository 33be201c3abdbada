// 32 free lists, whatever the number of partitions: PostgreSQL from 9.6.
//
// Backends meet only when their hashes agree in five bits. The lists are 24 bytes each and not padded, so
// neighbours still share a cache line.
#include "spinlocked_lists.hpp"

namespace contend::ON_MACHINE {
namespace {

class Partitioned final : public SpinlockedLists {
 public:
  explicit Partitioned(EntryStore& store) : SpinlockedLists(store, 32) {}
};

const Register<Partitioned> kPartitionedVariant({.name = "partitioned",
                                                 .summary = "32 lists with spinlocks and borrowing (9.6)"});

}  // namespace
}  // namespace contend::ON_MACHINE
