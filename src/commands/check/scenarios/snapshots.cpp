// The scenarios of the `snapshot` axis. commit_history.hpp has their model.
#include "commands/check/scenarios/commit_history.hpp"
#include "engine/audit.hpp"
#include "engine/engine.hpp"

namespace contend::checking {
namespace {

class Transactions final : public Scenario {
 public:
  enum class Theme { commits, vacuum, connections };

  Transactions(Stage& stage, Theme theme)
      : core_(stage.machine, configure(stage)),
        procs_(core_),
        history_(core_.config.first_xid),
        reconnects_(theme == Theme::connections) {
    for (ProcNo number = 0; number < core_.config.clients; ++number) procs_.connect(core_.startup(), number);
    std::array roles{Role::reader, Role::writer, theme == Theme::vacuum ? Role::vacuum : Role::writer,
                     Role::writer};
    std::span cast = std::span(roles).first(core_.config.clients);
    Random(stage.plot.below(~0U)).shuffle(cast);
    for (const Role role : cast) {
      constexpr std::array kRoleNames{"reader", "writer", "vacuum"};
      stage.cast(core_, kRoleNames[static_cast<std::size_t>(role)],
                 [this, role](Backend& me, Plot& plot) { play(me, plot, role); });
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
  static const EngineConfig& configure(Stage& stage) {
    stage.config.first_xid = Xid{stage.plot.one_of({3U, 3U, 62U, 0xFFFFFFFEU})};
    stage.config.group_clear = !stage.plot.one_in(3);
    return stage.config_for(stage.plot.between(3, 4));
  }

  void play(Backend& me, Plot& plot, Role role) {
    std::array<Xid, kMostTasks> storage{};
    Snapshot snapshot(storage.data());
    for (int rounds = plot.between(1, 2) + (role == Role::reader ? 1 : 0); rounds > 0; --rounds) {
      if (reconnects_ && plot.one_in(2)) reconnect(me, snapshot);
      if (role == Role::reader) read(me, plot, snapshot);
      if (role == Role::writer) write(me, plot, snapshot);
      if (role == Role::vacuum) vacuum(me, plot, snapshot);
    }
  }

  void reconnect(Backend& me, Snapshot& snapshot) {
    narrate("disconnects and connects again");
    procs_.disconnect(me, me.number);
    snapshot.stamp = 0;
    procs_.connect(me, me.number);
  }

  // A client may have been told of any commit that has returned, so the backend must not miss it either.
  CommitHistory::XidSet take(Backend& me, Snapshot& snapshot) {
    linger();
    narrate("GetSnapshotData");
    CheckingMachine::current().hear_news();
    const CommitHistory::XidSet known = history_.known_ended();
    procs_.take_snapshot(me, snapshot);
    narrate("has a snapshot with xmin {}, xmax {} and {} in its list", number_of(snapshot.xmin()),
            number_of(snapshot.xmax()), snapshot.running().size());
    return history_.snapshot_returns(me, snapshot, known);
  }

  void release(Backend& me) {
    linger();
    narrate("releases its snapshot");
    history_.snapshot_released(me);
    procs_.release_snapshot(me);
  }

  void read(Backend& me, Plot& plot, Snapshot& snapshot) {
    CommitHistory::XidSet ended = take(me, snapshot);
    if (plot.one_in(4)) ended = take(me, snapshot);
    for (; ended != 0; ended &= ended - 1)
      procs_.is_visible(me, snapshot, history_.xid(std::countr_zero(ended)));
    release(me);
  }

  void write(Backend& me, Plot& plot, Snapshot& snapshot) {
    if (plot.one_in(4)) take(me, snapshot);
    narrate("GetNewTransactionId");
    procs_.assign_xid(me);
    const Xid xid = me.xid;
    history_.assigned(xid);
    if (plot.one_in(4)) take(me, snapshot);
    linger();
    narrate("commits XID {}", number_of(xid));
    history_.snapshot_released(me);
    history_.commit_begins(xid);
    procs_.commit(me);
    history_.commit_returns(xid);
  }

  // Either as VACUUM does, or as pruning does, which asks about one deleter at a time.
  void vacuum(Backend& me, Plot& plot, Snapshot& snapshot) {
    if (plot.one_in(2)) {
      narrate("computes the horizon");
      const Xid horizon = procs_.horizon(me);
      narrate("may remove what was deleted before XID {}", number_of(horizon));
      return history_.horizon_found(horizon);
    }
    take(me, snapshot);
    for (CommitHistory::XidSet ended = history_.known_ended(); ended != 0; ended &= ended - 1) {
      const Xid deleter = history_.xid(std::countr_zero(ended));
      if (!procs_.is_removable(me, snapshot, deleter)) continue;
      narrate("may remove what XID {} deleted", number_of(deleter));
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
    {"connections", "readers and writers connect and disconnect", {Axis::snapshot}, {Axis::lwlock}, 30});
const RegisterScenario<Transactions, Transactions::Theme::commits> kCommits(
    {"commits",
     "writers commit, alone and in groups, beside a reader",
     {Axis::snapshot},
     {Axis::lwlock},
     29});
const RegisterScenario<Transactions, Transactions::Theme::vacuum> kVacuum(
    {"vacuum",
     "a vacuum computes horizons beside a reader and writers",
     {Axis::snapshot},
     {Axis::lwlock},
     60});

}  // namespace
}  // namespace contend::checking
