// The scenario of subtransactions. A backend can publish only one, so it overflows with its second.
#include "engine/audit.hpp"
#include "engine/snapshot/proc_array.hpp"
#include "engine/testing/scenario.hpp"

namespace contend::checking {
namespace {

class Savepoints final : public Scenario {
 public:
  explicit Savepoints(Harness& harness)
      : core_(harness.machine, configure(harness)),
        procs_(core_, {.writes = true, .savepoints_per_transaction = kMaxChildren}) {
    for (ProcNo number = 0; number < core_.config.clients; ++number) procs_.connect(core_.startup(), number);
    harness.spawn(core_, "reader", [this](Backend& me, Inputs& inputs) {
      std::array<Xid, CheckingMachine::kMaxEngineTasks> storage{};
      Snapshot snapshot(storage.data());
      for (int rounds = inputs.between(1, 2); rounds > 0; --rounds) read(me, inputs, snapshot);
    });
    while (harness.task_count < core_.config.clients) {
      harness.spawn(core_, "writer", [this](Backend& me, Inputs& inputs) {
        for (int rounds = inputs.between(1, 2); rounds > 0; --rounds) write(me, inputs);
      });
    }
  }

  void audit() override {
    audit_backends(core_);
    const int writers = procs_.count_other_writers(core_.backend(0));
    audit_that(writers == (core_.config.long_transaction > 0 ? 1 : 0), "{} backends count as writers at rest",
               writers);
    procs_.audit();
  }

 private:
  static constexpr int kMaxChildren = 2;
  static constexpr int kMaxTrees = 4;

  // An XID joins its tree once it could have been written into a row.
  struct Tree {
    std::array<Xid, 1 + kMaxChildren> xids{};
    int size = 0;
    bool committing = false;
    bool known_ended = false;  // every snapshot that is begun from now on must take it for ended
  };

  static const EngineConfig& configure(Harness& harness) {
    EngineConfig& config = harness.config;
    config.first_xid = Xid{harness.inputs.one_of({3U, 0xFFFFFFFCU})};
    config.slru.xids_per_status_page = config.slru.xids_per_parent_page = harness.inputs.one_of({4U, 16U});
    config.group_clear = config.group_status = harness.inputs.one_in(2);
    config.long_transaction = harness.inputs.one_in(4) ? 5 : 0;
    config.long_transaction_savepoints = config.long_transaction > 0 ? harness.inputs.between(0, 2) : 0;
    if (harness.inputs.one_in(8)) config.status_slots = config.parent_slots = 0;  // the variant's own sizes
    return harness.config_for(3);
  }

  void write(Backend& me, Inputs& inputs) {
    Tree& tree = trees_[tree_count_++];
    procs_.assign_xid(me);
    tree.xids[tree.size++] = me.xid;
    for (int children = inputs.between(0, kMaxChildren); children > 0; --children) {
      const Xid child = procs_.assign_subxid(me);
      trace_note("has XID {} as a subtransaction of {}", number_of(child), number_of(me.xid));
      tree.xids[tree.size++] = child;
    }
    take_long_step();
    trace_note("commits XID {}", number_of(me.xid));
    tree.committing = true;
    procs_.commit(me);
    tree.known_ended = true;
  }

  void read(Backend& me, Inputs& inputs, Snapshot& snapshot) {
    take_long_step();
    trace_note("GetSnapshotData");
    CheckingMachine::current().see_fenced_stores();
    const std::array<Tree, kMaxTrees> before = trees_;
    procs_.take_snapshot(me, snapshot);
    trace_note("has a snapshot with xmin {} and xmax {}{}", number_of(snapshot.xmin()),
               number_of(snapshot.xmax()), snapshot.overflowed() ? ", overflowed" : "");
    for (int i = 0; i < tree_count_; ++i) {
      if (trees_[i].size > 0) look_at(me, snapshot, trees_[i], before[i].known_ended);
    }
    procs_.release_snapshot(me);
    if (tree_count_ > 0 && inputs.one_in(2)) await(me, inputs, snapshot, trees_[inputs.below(tree_count_)]);
  }

  void look_at(Backend& me, const Snapshot& snapshot, const Tree& tree, bool had_ended) {
    const bool running = procs_.is_running(me, snapshot, tree.xids[0]);
    expect(!running || !had_ended, "a snapshot takes a transaction for running that had ended before it");
    expect(running || tree.committing,
           "a snapshot takes a transaction for ended that has not begun to commit");
    for (int i = 1; i < tree.size; ++i) {
      expect(procs_.is_running(me, snapshot, tree.xids[i]) == running,
             "a snapshot gives a subtransaction another answer than its parent");
    }
  }

  // As the writer of a row does, before it replaces the version that this XID made.
  void await(Backend& me, Inputs& inputs, Snapshot& snapshot, Tree& tree) {
    if (tree.size == 0) return;
    const Xid xid = tree.xids[inputs.below(tree.size)];
    procs_.take_snapshot(me, snapshot);
    trace_note("asks whether XID {} is in progress", number_of(xid));
    if (!procs_.is_in_progress(me, snapshot, xid)) {
      trace_note("may build on what XID {} wrote", number_of(xid));
      tree.known_ended = true;
      procs_.take_snapshot(me, snapshot);
      look_at(me, snapshot, tree, true);
    }
    procs_.release_snapshot(me);
  }

  Core core_;
  ProcArray procs_;
  std::array<Tree, kMaxTrees> trees_{};
  int tree_count_ = 0;
};

const RegisterScenario<Savepoints> kSavepoints(
    {"savepoints",
     "writers with subtransactions overflow and commit beside a reader",
     {"snapshot", "slru"},
     {"lwlock"},
     25});

}  // namespace
}  // namespace contend::checking
