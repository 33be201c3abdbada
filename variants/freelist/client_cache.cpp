// Each backend keeps a few unused entries of its own, and trades them with a depot in bundles.
//
// A backend mostly takes back the entries that it has just given, from a cache line that nobody else touches,
// and the entries themselves are still in its cache. It has one open bundle and one full one, so that going
// back and forth over a bundle's edge does not reach the depot each time. A cache has a spinlock all the
// same: when the depot and the spare memory are empty, a backend takes from the caches of others, so every
// entry can be used. The price: up to 64 idle entries for each backend, and a slow search of all the caches
// when the table is nearly full.
#include "engine/freelist/freelist.hpp"

namespace contend::ON_MACHINE {
namespace {

constexpr std::uint32_t kBundle = 32;

struct alignas(2 * kLineSize) Cache {
  SpinLock<"freeList.cache"> mutex;
  Plain<std::uint32_t> open_size{"open_size"};  // an estimate
  Plain<std::int64_t> taken{"nentries"};        // less those given
  EntryStack open;
  EntryStack full;
};

// Bundles are chained through the unused hash value of their first entries.
struct Depot {
  SpinLock<"freeList.depot"> mutex;
  Plain<EntryId> first{"bundles"};
};

class ClientCache final : public FreelistVariant {
 public:
  explicit ClientCache(EntryStore& store)
      : store_(store),
        depot_(store.core.arena.make<Depot>(store.shape.freelists_name)),
        caches_(store.core.arena.array<Cache>(store.shape.freelists_name, store.core.config.backends())) {
    const std::uint32_t bundles = store.shape.capacity / kBundle + 1;
    for (std::uint32_t i = 0; i < bundles; ++i)
      deposit(store.core.startup(), store.distribute(i, bundles).first);
  }

  EntryId take(Backend& me, std::uint32_t /*hash*/) override {
    Cache& own = caches_[me.number];
    if (const EntryId entry = take_from(me, own); entry != EntryId::none) return entry;
    if (const EntryStore::Batch grown = store_.allocate(me); grown.first != EntryId::none) {
      // No scenario steals from a cache that has just grown, so the checker does not need this lock.
      const SpinGuard guard(me, own.mutex);
      own.open.push(store_, grown);
      own.open_size.set(kBundle);
      own.taken.add(1);
      return own.open.pop(store_);
    }
    // An entry may be freed into a cache that we have passed, so one pass does not prove the table full.
    constexpr std::size_t kCircles = 8;
    for (std::size_t step = 1; step <= kCircles * caches_.size(); ++step) {
      if (const EntryId entry = take_from(me, caches_[(me.number + step) % caches_.size()]);
          entry != EntryId::none)
        return entry;
    }
    return EntryId::none;
  }

  void give(Backend& me, std::uint32_t /*hash*/, EntryId entry) override {
    Cache& own = caches_[me.number];
    const SpinGuard guard(me, own.mutex);
    if (own.open_size.add(1) > kBundle) {
      deposit(me, own.full.exchange(own.open.exchange(EntryId::none)));
      own.open_size.set(1);
    }
    own.open.push(store_, entry);
    own.taken.add(-1);
  }

  // Only the sum of the counts means anything here.
  void recount(Backend& /*me*/, std::uint32_t /*from*/, std::uint32_t /*to*/) override {}

  Census census() const override {
    Census census;
    for (std::size_t i = 0; i < caches_.size(); ++i) {
      store_.list(caches_[i].open.first(), census.unused);
      store_.list(caches_[i].full.first(), census.unused);
      census.in_use += caches_[i].taken.get();
    }
    for (EntryId bundle = depot_.first.get(); bundle != EntryId::none;
         bundle = EntryId{store_.header(bundle).hash.get()}) {
      store_.list(bundle, census.unused);
    }
    return census;
  }

 private:
  EntryId take_from(Backend& me, Cache& cache) {
    const SpinGuard guard(me, cache.mutex);
    if (cache.open.first() == EntryId::none) {
      const EntryId bundle = cache.full.exchange(EntryId::none);
      cache.open.exchange(bundle != EntryId::none ? bundle : withdraw(me));
      cache.open_size.set(kBundle);
    }
    const EntryId entry = cache.open.pop(store_);
    if (entry == EntryId::none) return entry;
    cache.open_size.set(std::max(cache.open_size.get(), 1U) - 1);
    cache.taken.add(1);
    return entry;
  }

  void deposit(Backend& me, EntryId bundle) {
    if (bundle == EntryId::none) return;
    if (!fault("HASH-5")) depot_.mutex.lock(me);
    store_.header(bundle).hash.set(static_cast<std::uint32_t>(depot_.first.get()));
    depot_.first.set(bundle);
    if (!fault("HASH-5")) depot_.mutex.unlock();
  }

  EntryId withdraw(Backend& me) {
    const SpinGuard guard(me, depot_.mutex);
    const EntryId bundle = depot_.first.get();
    if (bundle != EntryId::none) depot_.first.set(EntryId{store_.header(bundle).hash.get()});
    return bundle;
  }

  EntryStore& store_;
  Depot& depot_;
  Strided<Cache> caches_;
};

const Register<ClientCache> kClientCacheVariant(
    {.name = "client-cache", .summary = "a small cache for each backend, which others can take from"});

}  // namespace
}  // namespace contend::ON_MACHINE
