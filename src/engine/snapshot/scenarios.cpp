// The scenarios of the `snapshot` axis. commit_history.hpp has their model.
#include "engine/audit.hpp"
#include "engine/engine.hpp"
#include "engine/snapshot/commit_history.hpp"

namespace contend::checking {
namespace {

class Transactions final : public Scenario {
 public:
  enum class Theme { commits, vacuum, connections };

  Transactions(Harness& harness, Theme theme)
      : core_(harness.machine, configure(harness)),
        procs_(core_),
        history_(core_.config.first_xid),
        reconnects_(theme == Theme::connections) {
    for (ProcNo number = 0; number < core_.config.clients; ++number) procs_.connect(core_.startup(), number);
    std::array roles{Role::reader, Role::writer, theme == Theme::vacuum ? Role::vacuum : Role::writer,
                     Role::writer};
    std::span drawn = std::span(roles).first(core_.config.clients);
    Random(harness.inputs.below(~0U)).shuffle(drawn);
    for (const Role role : drawn) {
      constexpr std::array kRoleNames{"reader", "writer", "vacuum"};
      harness.spawn(core_, kRoleNames[static_cast<std::size_t>(role)],
                    [this, role](Backend& me, Inputs& inputs) { play(me, inputs, role); });
    }
  }

  void audit() override {
    audit_backends(core_);
    const std::size_t connected = procs_.audit();
    audit_that(std::cmp_equal(connected, core_.config.clients), "the proc array has {} connections, not {}",
               connected, core_.config.clients);
  }

 private:
  enum class Role { reader, writer, vacuum };

  // The XIDs start at 3, before a word of the status log ends, or before they wrap around.
  static const EngineConfig& configure(Harness& harness) {
    harness.config.first_xid = Xid{harness.inputs.one_of({3U, 3U, 62U, 0xFFFFFFFEU})};
    harness.config.group_clear = !harness.inputs.one_in(3);
    return harness.config_for(harness.inputs.between(3, 4));
  }

  void play(Backend& me, Inputs& inputs, Role role) {
    std::array<Xid, CheckingMachine::kMaxEngineTasks> storage{};
    Snapshot snapshot(storage.data());
    for (int rounds = inputs.between(1, 2) + (role == Role::reader ? 1 : 0); rounds > 0; --rounds) {
      if (reconnects_ && inputs.one_in(2)) reconnect(me, snapshot);
      if (role == Role::reader) read(me, inputs, snapshot);
      if (role == Role::writer) write(me, inputs, snapshot);
      if (role == Role::vacuum) vacuum(me, inputs, snapshot);
    }
  }

  void reconnect(Backend& me, Snapshot& snapshot) {
    trace_note("disconnects and connects again");
    procs_.disconnect(me, me.number);
    snapshot.stamp = 0;
    procs_.connect(me, me.number);
  }

  // A client may have been told of any commit that has returned, so the backend must not miss it either.
  CommitHistory::XidSet take(Backend& me, Snapshot& snapshot) {
    take_long_step();
    trace_note("GetSnapshotData");
    CheckingMachine::current().see_fenced_stores();
    const CommitHistory::XidSet known = history_.known_ended();
    procs_.take_snapshot(me, snapshot);
    trace_note("has a snapshot with xmin {}, xmax {} and {} in its list", number_of(snapshot.xmin()),
               number_of(snapshot.xmax()), snapshot.running().size());
    return history_.snapshot_returns(me, snapshot, known);
  }

  void release(Backend& me) {
    take_long_step();
    trace_note("releases its snapshot");
    history_.snapshot_released(me);
    procs_.release_snapshot(me);
  }

  void read(Backend& me, Inputs& inputs, Snapshot& snapshot) {
    CommitHistory::XidSet ended = take(me, snapshot);
    if (inputs.one_in(4)) ended = take(me, snapshot);
    for (; ended != 0; ended &= ended - 1)
      procs_.is_visible(me, snapshot, history_.xid(std::countr_zero(ended)));
    release(me);
  }

  void write(Backend& me, Inputs& inputs, Snapshot& snapshot) {
    if (inputs.one_in(4)) take(me, snapshot);
    trace_note("GetNewTransactionId");
    procs_.assign_xid(me);
    const Xid xid = me.xid;
    history_.assigned(xid);
    if (inputs.one_in(4)) take(me, snapshot);
    take_long_step();
    trace_note("commits XID {}", number_of(xid));
    history_.snapshot_released(me);
    history_.commit_begins(xid);
    procs_.commit(me);
    history_.commit_returns(xid);
  }

  // Either as VACUUM does, or as pruning does, which asks about one deleter at a time.
  void vacuum(Backend& me, Inputs& inputs, Snapshot& snapshot) {
    if (inputs.one_in(2)) {
      trace_note("computes the horizon");
      const Xid horizon = procs_.horizon(me);
      trace_note("may remove what was deleted before XID {}", number_of(horizon));
      return history_.horizon_found(horizon);
    }
    take(me, snapshot);
    for (CommitHistory::XidSet ended = history_.known_ended(); ended != 0; ended &= ended - 1) {
      const Xid deleter = history_.xid(std::countr_zero(ended));
      if (!procs_.is_removable(me, snapshot, deleter)) continue;
      trace_note("may remove what XID {} deleted", number_of(deleter));
      history_.horizon_found(successor(deleter));
    }
    release(me);
  }

  Core core_;
  ProcArray procs_;
  CommitHistory history_;
  bool reconnects_;
};

const RegisterScenario<Transactions, Transactions::Theme::connections> kConnections(
    {"connections", "readers and writers connect and disconnect", {"snapshot"}, {"lwlock"}, 30});
const RegisterScenario<Transactions, Transactions::Theme::commits> kCommits(
    {"commits", "writers commit, alone and in groups, beside a reader", {"snapshot"}, {"lwlock"}, 29});
const RegisterScenario<Transactions, Transactions::Theme::vacuum> kVacuum(
    {"vacuum", "a vacuum computes horizons beside a reader and writers", {"snapshot"}, {"lwlock"}, 60});

}  // namespace
}  // namespace contend::checking
