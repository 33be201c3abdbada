// The scenario of the lock manager, which runs on LWLocks and on two hash tables.
#include "engine/engine.hpp"
#include "engine/testing/scenario.hpp"

namespace contend::checking {
namespace {

// Transactions lock relations in order, weakly through the fast path or strongly past it, and wait for each
// other's XIDs. The model lists who holds what, and has a table of conflicts of its own.
class HeavyLocks final : public Scenario {
 public:
  explicit HeavyLocks(Harness& harness)
      : harness_(harness),
        fillers_(harness.inputs.one_in(4) ? FastPaths::kGroupSize - harness.inputs.below(2) : 0),
        core_(harness.machine, configure(harness)),
        manager_(core_, kRelations, kRelations + 1 + fillers_),
        relations_(core_.arena.array<Relation>("Relation", kRelations + 1)) {
    // The first backend may start with the group of relation 1 full, or one lock short of that.
    for (RelationId i = 1; i <= fillers_; ++i)
      manager_.lock_relation(core_.backend(0), 1 + 2 * i, LockMode::access_share);
    for (int i = 0; i < kBackends; ++i) {
      harness.spawn(core_, "backend", [this](Backend& me, Inputs& inputs) {
        for (int transactions = inputs.between(1, 2); transactions > 0; --transactions) transact(me, inputs);
      });
    }
  }

  void audit() override {
    audit_backends(core_);
    manager_.audit();
  }

 private:
  static constexpr int kBackends = 3;
  static constexpr RelationId kRelations = 2;

  struct Relation {
    Plain<int> definition{"definition"};
  };

  struct Holdings {
    std::array<std::optional<LockMode>, kRelations + 1> modes{};
    Xid xid = Xid::none;
  };

  // With two groups of slots, the odd relations have one and the even relations the other.
  static const EngineConfig& configure(Harness& harness) {
    harness.config.fast_path_slots = harness.inputs.one_of({16, 32});
    return harness.config_for(kBackends);
  }

  // This is valid only for the four modes that the model records.
  static bool conflict(LockMode a, LockMode b) {
    const auto [weaker, stronger] = std::minmax(a, b);
    return stronger == LockMode::access_exclusive ||
           (weaker == LockMode::row_exclusive && stronger == LockMode::share);
  }

  void transact(Backend& me, Inputs& inputs) {
    manager_.begin_transaction(me);
    if (inputs.one_in(3)) wait_for_another(me);
    if (inputs.one_in(2)) {
      me.xid = next_xid_;
      next_xid_ = successor(next_xid_);
      trace_note("locks its XID {}", number_of(me.xid));
      manager_.lock_own_xid(me);
      held_[me.number].xid = me.xid;
    }
    const RelationId last = inputs.one_in(4) ? kRelations : 1;
    for (RelationId relation = 1; relation <= last; ++relation) {
      lock(me, relation,
           inputs.one_of({LockMode::access_share, LockMode::row_exclusive, LockMode::share,
                          LockMode::access_exclusive}));
    }
    // RowShareLock shares the fast-path slot of AccessShareLock. Among the four modes above, both have the
    // same conflicts, so this request never waits.
    if (held_[me.number].modes[1] == LockMode::access_share && inputs.one_in(3))
      manager_.lock_relation(me, 1, LockMode::row_share);
    if (inputs.one_in(4)) harness_.post_spuriously(me, inputs);
    take_long_step();
    trace_note("LockReleaseAll");
    held_[me.number] = {};
    manager_.end_transaction(me);
  }

  // The backend holds no lock that others wait for yet, so this wait cannot deadlock.
  void wait_for_another(Backend& me) {
    take_long_step();
    for (const Holdings& other : held_) {
      const Xid xid = other.xid;
      if (xid == Xid::none) continue;
      trace_note("waits for XID {}", number_of(xid));
      manager_.wait_for_transaction(me, xid);
      return expect(other.xid != xid, "a wait for a transaction ended before the transaction did");
    }
  }

  void lock(Backend& me, RelationId relation, LockMode mode) {
    constexpr std::array kModeNames{"AccessShare", "RowShare",  "RowExclusive",
                                    "Share",       "Exclusive", "AccessExclusive"};
    trace_note("takes {}Lock on relation {}", kModeNames[static_cast<std::size_t>(mode)], relation);
    manager_.lock_relation(me, relation, mode);
    for (const Holdings& other : held_) {
      expect(!other.modes[relation] || !conflict(*other.modes[relation], mode),
             "two transactions hold conflicting locks on a relation");
    }
    held_[me.number].modes[relation] = mode;
    Plain<int>& definition = relations_[relation].definition;
    mode == LockMode::access_exclusive ? definition.add(1) : definition.get();
  }

  Harness& harness_;
  std::uint32_t fillers_;
  Core core_;
  LockManager manager_;
  Strided<Relation> relations_;
  std::array<Holdings, kBackends> held_{};
  Xid next_xid_ = Xid::first;
};

const RegisterScenario<HeavyLocks> kHeavyLocks(
    {"lock-manager",
     "fast-path lockers run out of slots and meet strong lockers, and transactions wait for XIDs",
     {"freelist", "lwlock"},
     {},
     41});

}  // namespace
}  // namespace contend::checking
