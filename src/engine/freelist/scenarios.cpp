// The scenarios of the `freelist` axis.
#include "engine/audit.hpp"
#include "engine/engine.hpp"
#include "engine/freelist/axis.hpp"
#include "engine/testing/scenario.hpp"

namespace contend::checking {
namespace {

TableShape small_table(std::uint32_t capacity, std::uint32_t filled, std::uint32_t partitions) {
  return {"Table", "Table.buckets", "Table.freeList", capacity, filled, partitions, 0ns, 0ns};
}

// The initial fill, with a number of entries that leaves a remainder however many lists the variant has.
class Distributing final : public Scenario {
 public:
  explicit Distributing(Harness& harness)
      : core_(harness.machine, harness.config_for(1)),
        store_(core_, small_table(kEntries, kEntries, 4), core_.arena.array<EntryHeader>("Table", kEntries)),
        variant_(core_.make_variant<FreelistVariant>(store_)) {
    harness.spawn(core_, "backend", [this](Backend& me, Inputs& /*inputs*/) { take_all(me); });
  }

  void audit() override {
    audit_backends(core_);
    const std::int64_t in_use = variant_->census().in_use;
    audit_that(in_use == kEntries, "the free lists count {} entries in use, but {} are", in_use, kEntries);
  }

 private:
  static constexpr std::uint32_t kEntries = 25;

  void take_all(Backend& me) {
    for (std::uint32_t hash = 0; hash < kEntries; ++hash) {
      trace_note("takes entry {} of {}", hash + 1, kEntries);
      expect(variant_->take(me, hash) != EntryId::none,
             "a new hash table found no entry for an insert within its capacity");
    }
    expect(variant_->take(me, kEntries) == EntryId::none, "a full hash table gave out one more entry");
  }

  Core core_;
  EntryStore store_;
  std::unique_ptr<FreelistVariant> variant_;
};

// A table beside a model of its keys. It never holds more than its capacity, so no insert may fail.
class ModelledTable : public Scenario {
 public:
  void audit() final {
    audit_backends(core_);
    partitions_.audit(core_);
    const std::size_t chained = table_.audit().size();
    audit_that(chained == live_, "the table has {} entries, but {} were inserted and not deleted", chained,
               live_);
  }

 protected:
  static constexpr std::uint32_t kKeys = 256;

  ModelledTable(Harness& harness, int clients, const TableShape& shape)
      : core_(harness.machine, harness.config_for(clients)),
        capacity_(shape.capacity),
        partitions_(core_, "Partition", shape.partitions),
        table_(core_, shape) {}

  // A key is its own hash, so that a task can aim at a partition or a list.
  static Hashed<std::uint32_t> hashed(std::uint32_t key) { return {key, key}; }
  LWLock lock_of(std::uint32_t key) const { return partitions_[table_.partition_of(key)]; }

  // False if the key was there. With `spare` it goes into the entry of a key that was just unlinked.
  bool insert(Backend& me, std::uint32_t key, UnlinkedEntry spare = {}) {
    const HeldLock partition(me, lock_of(key), Mode::exclusive);
    trace_note("inserts key {}, with {} of {} entries in use", key, live_, capacity_);
    const auto slot = table_.insert(me, hashed(key), spare);
    expect(slot.is_new != present_[key], "an insert was wrong about whether its key was there");
    if (!slot.is_new) return false;
    slot.value.copy_of_key.set(key);
    present_[key] = true;
    ++live_;
    return true;
  }

  void erase(Backend& me, std::uint32_t key) {
    const HeldLock partition(me, lock_of(key), Mode::exclusive);
    trace_note("deletes key {}", key);
    forget(key);
    table_.erase(me, hashed(key));
  }

  // Reuses the entry, as a retag variant may. False if `to` was there, and so only `from` is gone.
  bool move(Backend& me, std::uint32_t from, std::uint32_t to) {
    HeldLock partition(me, lock_of(from), Mode::exclusive);
    trace_note("unlinks key {} and keeps its entry", from);
    forget(from);
    const UnlinkedEntry entry = table_.unlink(hashed(from));
    partition.release();
    return insert(me, to, entry);
  }

  void look_up(Backend& me, std::uint32_t key) {
    const HeldLock partition(me, lock_of(key), Mode::shared);
    const Value* value = table_.find(hashed(key));
    expect((value != nullptr) == present_[key], "a lookup was wrong about whether its key was there");
    expect(value == nullptr || value->copy_of_key.get() == key, "two keys share one entry");
  }

  Core core_;
  const std::uint32_t capacity_;

 private:
  struct Value {
    Plain<std::uint32_t> copy_of_key{"value"};
  };

  void forget(std::uint32_t key) {
    present_[key] = false;
    --live_;
  }

  LWLockArray partitions_;
  HashTable<std::uint32_t, Value> table_;
  std::array<bool, kKeys> present_{};
  std::size_t live_ = 0;
};

// With nothing else going on, one backend fills the table and empties it, and then another does.
class Filling final : public ModelledTable {
 public:
  explicit Filling(Harness& harness) : ModelledTable(harness, 2, shape_for(harness.inputs)) {
    for (int i = 0; i < 2; ++i) {
      harness.spawn(core_, "backend", [this](Backend& me, Inputs& inputs) {
        if (me.number > 0) machine::receive();
        const std::uint32_t step = inputs.one_of({1, 4, 32});
        for (std::uint32_t n = 0; n < capacity_; ++n) insert(me, n * step);
        for (std::uint32_t n = 0; n < capacity_; ++n) erase(me, n * step);
        if (me.number == 0) machine::send(1);
      });
    }
  }

 private:
  static TableShape shape_for(Inputs& inputs) {
    const std::uint32_t capacity = inputs.between(3, 7);
    return small_table(capacity, capacity, inputs.one_of({2, 4}));
  }
};

// Each backend keeps up to two keys in a table that has room for no more. With growth it starts empty.
class Churning final : public ModelledTable {
 public:
  Churning(Harness& harness, bool growth) : ModelledTable(harness, kBackends, shape_for(harness, growth)) {
    for (int i = 0; i < kBackends; ++i)
      harness.spawn(core_, "backend", [this](Backend& me, Inputs& inputs) { churn(me, inputs); });
  }

 private:
  static constexpr int kBackends = 3;

  static TableShape shape_for(Harness& harness, bool growth) {
    harness.config.hash_growth = growth;
    harness.config.settings.set(kHashSpareEntries, 200);
    const std::uint32_t capacity = kBackends * harness.inputs.between(1, 2);
    return small_table(capacity, growth ? harness.inputs.below(2) : capacity,
                       growth ? 2 : harness.inputs.one_of({2, 2, 4, 4, 64}));
  }

  // With 32 free lists, these keys belong to the last two and the first two, so borrowers soon collide. With
  // 64 partitions, two partitions share each list.
  static std::uint32_t draw_key(Inputs& inputs) {
    const std::uint32_t list = 30 + inputs.below(4);
    return list + 32 * inputs.below(2);
  }

  void churn(Backend& me, Inputs& inputs) {
    std::array<std::uint32_t, 2> own{};
    std::uint32_t owned = 0;
    for (int changes = inputs.between(2, 4); changes > 0; --changes) {
      const std::uint32_t key = draw_key(inputs);
      const bool adds = inputs.one_in(2);
      const bool reuses = inputs.one_in(2);
      if (owned == 0 || (adds && owned < capacity_ / kBackends)) {
        if (insert(me, key)) own[owned++] = key;
      } else if (!reuses) {
        erase(me, own[--owned]);
      } else if (move(me, own[--owned], key)) {
        own[owned++] = key;
      }
    }
    look_up(me, draw_key(inputs));
  }
};

// Two backends delete so many keys that a variant with private caches must pass entries on. The keys are
// inserted, and most are deleted, before the schedule starts.
class Draining final : public ModelledTable {
 public:
  explicit Draining(Harness& harness)
      : ModelledTable(harness, kBackends, small_table(kBackends * kKeysEach, kBackends * kKeysEach, 2)) {
    for (std::uint32_t key = 0; key < capacity_; ++key) insert(core_.backend(key % kBackends), key);
    for (ProcNo number = 0; number < kBackends; ++number) {
      const std::uint32_t left = number + kBackends * harness.inputs.between(40, kKeysEach - 1);
      for (std::uint32_t key = number; key < left; key += kBackends) erase(core_.backend(number), key);
      harness.spawn(core_, "backend", [this, left](Backend& me, Inputs& /*inputs*/) {
        for (std::uint32_t key = left; key < capacity_; key += kBackends) erase(me, key);
        insert(me, left);
      });
    }
  }

 private:
  static constexpr int kBackends = 2;
  static constexpr int kKeysEach = 68;
};

const RegisterScenario<Draining> kDraining(
    {"drain", "two backends delete 68 keys each from a full hash table", {"freelist"}, {"lwlock"}, 8});
const RegisterScenario<Distributing> kDistributing(
    {"deal", "all 25 entries of a new hash table are taken from its free lists", {"freelist"}, {}, 1});
const RegisterScenario<Filling> kFilling(
    {"fill", "backends take turns to fill a hash table to its capacity", {"freelist"}, {"lwlock"}, 5});
const RegisterScenario<Churning, true> kGrowing(
    {"grow",
     "backends insert into a hash table that must allocate its entries",
     {"freelist"},
     {"lwlock"},
     30});
const RegisterScenario<Churning, false> kChurning(
    {"nearly-full",
     "backends insert, delete and reuse entries in a nearly full hash table",
     {"freelist"},
     {"lwlock"},
     100});

}  // namespace
}  // namespace contend::checking
