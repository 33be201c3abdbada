// The scenario of the lock manager, which runs on LWLocks and on two hash tables.
#include "commands/check/scenario.hpp"
#include "engine/engine.hpp"

namespace contend::checking {
namespace {

// Transactions lock relations in order, weakly through the fast path or strongly past it, and wait for each
// other's XIDs. The model lists who holds what, and has a table of conflicts of its own.
class HeavyLocks final : public Scenario {
 public:
  explicit HeavyLocks(Stage& stage)
      : stage_(stage),
        core_(stage.machine, stage.config_for(kBackends)),
        manager_(core_, kRelations, kRelations),
        relations_(core_.arena.array<Relation>("Relation", kRelations + 1)) {
    for (int i = 0; i < kBackends; ++i) {
      stage.cast(core_, "backend", [this](Backend& me, Plot& plot) {
        for (int transactions = plot.between(1, 2); transactions > 0; --transactions) transact(me, plot);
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

  // Of the four modes that are used here.
  static bool conflict(LockMode a, LockMode b) {
    const auto [weaker, stronger] = std::minmax(a, b);
    return stronger == LockMode::access_exclusive ||
           (weaker == LockMode::row_exclusive && stronger == LockMode::share);
  }

  void transact(Backend& me, Plot& plot) {
    manager_.begin_transaction(me);
    if (plot.one_in(3)) wait_for_another(me);
    if (plot.one_in(2)) {
      me.xid = next_xid_;
      next_xid_ = successor(next_xid_);
      narrate("locks its XID {}", number_of(me.xid));
      manager_.lock_own_xid(me);
      held_[me.number].xid = me.xid;
    }
    const RelationId last = plot.one_in(4) ? kRelations : 1;
    for (RelationId relation = 1; relation <= last; ++relation) {
      lock(me, relation,
           plot.one_of({LockMode::access_share, LockMode::row_exclusive, LockMode::share,
                        LockMode::access_exclusive}));
    }
    if (plot.one_in(4)) stage_.post_astray(me, plot);
    linger();
    narrate("LockReleaseAll");
    held_[me.number] = {};
    manager_.end_transaction(me);
  }

  // It holds nothing yet, so this cannot close a cycle.
  void wait_for_another(Backend& me) {
    linger();
    for (const Holdings& other : held_) {
      const Xid xid = other.xid;
      if (xid == Xid::none) continue;
      narrate("waits for XID {}", number_of(xid));
      manager_.wait_for_transaction(me, xid);
      return expect(other.xid != xid, "a wait for a transaction ended before the transaction did");
    }
  }

  void lock(Backend& me, RelationId relation, LockMode mode) {
    constexpr std::array kModeNames{"AccessShare", "RowShare",  "RowExclusive",
                                    "Share",       "Exclusive", "AccessExclusive"};
    narrate("takes {}Lock on relation {}", kModeNames[static_cast<std::size_t>(mode)], relation);
    manager_.lock_relation(me, relation, mode);
    for (const Holdings& other : held_) {
      expect(!other.modes[relation] || !conflict(*other.modes[relation], mode),
             "two transactions hold conflicting locks on a relation");
    }
    held_[me.number].modes[relation] = mode;
    Plain<int>& definition = relations_[relation].definition;
    mode == LockMode::access_exclusive ? definition.add(1) : definition.get();
  }

  Stage& stage_;
  Core core_;
  LockManager manager_;
  Strided<Relation> relations_;
  std::array<Holdings, kBackends> held_{};
  Xid next_xid_ = Xid::first;
};

const RegisterScenario<HeavyLocks> kHeavyLocks(
    {"lock-manager",
     "fast-path lockers meet strong lockers, and transactions wait for XIDs",
     {Axis::freelist, Axis::lwlock},
     {},
     41});

}  // namespace
}  // namespace contend::checking
