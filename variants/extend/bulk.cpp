// Adds many pages when the extension lock is contended: PostgreSQL 9.6 to 15, after Dilip Kumar's patch.
//
//  1. Try the lock. If it is free, add one page, as `one-page` does.
//  2. Otherwise wait for it, and ask the free space map again, since the last holder may have added pages.
//  3. If the map has none, add 20 pages for each waiter, up to 512, and enter them in the map. Add one more.
//
// Every page is still added under the lock, so each block has one owner. Most inserters now find a page in
// the map and never ask for the lock. The price: the holder finds hundreds of victims one after another, and
// whoever runs out of pages meanwhile waits for them all.
#include "engine/extend/axis.hpp"
#include "engine/extend/extend.hpp"

namespace contend::ON_MACHINE {
namespace {

constexpr std::uint32_t kMaxExtraPages = 512;

class BulkExtension final : public ExtendVariant {
 public:
  explicit BulkExtension(const Extender& extender)
      : pages_per_waiter_(extender.core.config[kBulkPagesPerWaiter]) {}

  TargetPage extend(Backend& me, const GrowingTable& table) override {
    const ExtensionLock held(me, table, ExtensionLock::TryFirst());
    if (held.was_refused()) {
      if (const std::optional<std::uint32_t> block = table.free_space.search(me)) return TargetPage(*block);
      const std::uint32_t extra = std::min(kMaxExtraPages, pages_per_waiter_ * table.count_waiters(me));
      for (std::uint32_t i = 0; i < extra; ++i) {
        const std::uint32_t block = table.add_page(me).block();
        table.free_space.add(me, block);
      }
    }
    return table.add_page(me);
  }

 private:
  std::uint32_t pages_per_waiter_;
};

const Register<BulkExtension> kBulkVariant(
    {.name = "bulk", .summary = "20 more pages for each waiter, all under the lock (9.6 to 15)"});

}  // namespace
}  // namespace contend::ON_MACHINE
