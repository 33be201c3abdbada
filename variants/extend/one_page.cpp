// Adds one page, and does all the work under the extension lock: PostgreSQL up to 9.5.
//
//  1. Take the extension lock.
//  2. Find a victim for the block at the file's end, and write a page of zeroes there.
//  3. Release the lock.
//
// The length is read and changed under the lock, so each block has one owner, and no page is added that is
// not needed. The price: the victim may be dirty, and then every inserter waits while it is written and the
// WAL is flushed for it. Each new page also passes the lock from one sleeping backend to the next.
#include "engine/extend/extend.hpp"

namespace contend::ON_MACHINE {
namespace {

class OnePage final : public ExtendVariant {
 public:
  explicit OnePage(const Extender& /*extender*/) {}

  TargetPage extend(Backend& me, const GrowingTable& table) override {
    const ExtensionLock held(me, table);
    return table.add_page(me);
  }
};

const Register<OnePage> kOnePageVariant(
    {.name = "one-page", .summary = "one page, whose victim is found under the lock (up to 9.5)"});

}  // namespace
}  // namespace contend::ON_MACHINE
