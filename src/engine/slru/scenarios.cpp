// The scenarios of the two transaction logs alone, with pages of two XIDs and banks of two slots.
#include "engine/audit.hpp"
#include "engine/slru/status_log.hpp"
#include "engine/testing/scenario.hpp"

namespace contend::checking {
namespace {

constexpr std::uint32_t kFirstXid = 4;

Xid xid_at(std::uint32_t index) { return Xid{kFirstXid + index}; }

// Tasks set and read parents on more pages than the cache holds, and one of them adds pages.
class Parents final : public Scenario {
 public:
  explicit Parents(Harness& harness)
      : core_(harness.machine, configure(harness)), log_(core_, {xid_at(0), xid_at(0)}) {
    for (const auto pages = static_cast<std::uint32_t>(harness.inputs.between(3, 6)); xids_ < 2 * pages;
         xids_ += 2)
      log_.extend(core_.startup(), xid_at(xids_));
    harness.spawn(core_, "extender", [this](Backend& me, Inputs& inputs) {
      for (int rounds = inputs.between(1, 3); rounds > 0; --rounds)
        inputs.one_in(2) ? extend(me) : use(me, inputs);
    });
    while (harness.task_count < core_.config.clients) {
      harness.spawn(core_, "user", [this](Backend& me, Inputs& inputs) {
        for (int rounds = inputs.between(1, 3); rounds > 0; --rounds) use(me, inputs);
      });
    }
  }

  void audit() override {
    audit_backends(core_);
    log_.audit(core_);
    for (std::uint32_t i = 0; i < xids_; ++i) {
      const Xid found = log_.parent_of(core_.startup(), xid_at(i));
      audit_that(found == (entries_[i] == Entry::set ? parent_at(i) : Xid::none),
                 "the parent of XID {} reads back as {}", number_of(xid_at(i)), number_of(found));
    }
  }

 private:
  enum class Entry { empty, being_set, set };

  static const EngineConfig& configure(Harness& harness) {
    harness.config.slru.xids_per_parent_page = 2;
    harness.config.parent_slots = harness.inputs.one_of({2U, 3U, 4U});
    return harness.config_for(harness.inputs.between(2, 4));
  }

  static Xid parent_at(std::uint32_t index) { return Xid{100 + index}; }

  void extend(Backend& me) {
    trace_note("adds the page of XID {}", number_of(xid_at(xids_)));
    log_.extend(me, xid_at(xids_));
    xids_ += 2;
  }

  void use(Backend& me, Inputs& inputs) {
    const std::uint32_t index = inputs.below(xids_);
    const Entry before = entries_[index];
    if (before == Entry::empty && inputs.one_in(2)) {
      trace_note("sets the parent of XID {}", number_of(xid_at(index)));
      entries_[index] = Entry::being_set;
      log_.set_parent(me, xid_at(index), parent_at(index));
      entries_[index] = Entry::set;
      return;
    }
    trace_note("reads the parent of XID {}", number_of(xid_at(index)));
    const Xid found = log_.parent_of(me, xid_at(index));
    expect(found == Xid::none ? before != Entry::set
                              : found == parent_at(index) && entries_[index] != Entry::empty,
           "a lookup in pg_subtrans missed a parent that had been set, or found a wrong one");
  }

  Core core_;
  ParentLog log_;
  std::uint32_t xids_ = 0;
  std::array<Entry, 18> entries_{};
};

// Committers set the status of XIDs that were handed out beforehand, and ask for that of others.
class Statuses final : public Scenario {
 public:
  enum class Theme { groups, trees };

  Statuses(Harness& harness, Theme theme)
      : core_(harness.machine, configure(harness, theme)),
        parents_(core_, {xid_at(0), xid_at(0)}),
        log_(core_, parents_, {xid_at(0), xid_at(0)}) {
    for (std::uint32_t i = 0; i < kXids; ++i) {
      log_.extend(core_.startup(), xid_at(i));
      parents_.extend(core_.startup(), xid_at(i));
    }
    divide_into_trees(harness.inputs, theme);
    while (harness.task_count < core_.config.clients) {
      harness.spawn(core_, "committer", [this, theme](Backend& me, Inputs& inputs) {
        for (int rounds = inputs.between(2, 3); rounds > 0; --rounds) {
          if (theme == Theme::trees && inputs.one_in(2)) ask(me, trees_[inputs.below(tree_count_)], inputs);
          if (next_tree_ < tree_count_) commit(me, trees_[next_tree_++]);
        }
      });
    }
  }

  void audit() override {
    audit_backends(core_);
    log_.audit(core_);
    for (const Tree& tree : std::span(trees_).first(tree_count_)) {
      for (const Xid xid : std::span(tree.xids).first(tree.size)) {
        audit_that(log_.has_committed(core_.startup(), xid) == tree.begun, "the status of XID {} is wrong",
                   number_of(xid));
      }
    }
  }

 private:
  static constexpr std::uint32_t kXids = 12;

  struct Tree {
    std::array<Xid, 3> xids{};  // the top-level one first
    std::uint32_t size = 0;
    bool begun = false;
    bool known_committed = false;
  };

  // For groups, the three pages stay in the cache, so that a schedule is spent on the stack and the locks.
  static const EngineConfig& configure(Harness& harness, Theme theme) {
    const bool groups = theme == Theme::groups;
    harness.config.slru.xids_per_status_page = groups ? 4 : 2;
    harness.config.status_slots = groups ? 4 : harness.inputs.one_of({2U, 4U});
    harness.config.group_status = groups || harness.inputs.one_in(2);
    return harness.config_for(harness.inputs.between(groups ? 3 : 2, groups ? 4 : 3));
  }

  void divide_into_trees(Inputs& inputs, Theme theme) {
    for (std::uint32_t next = 0; next < kXids;) {
      Tree& tree = trees_[tree_count_++];
      const std::uint32_t size = theme == Theme::trees ? inputs.between(1, 3) : 1;
      for (; tree.size < size && next < kXids; ++next) {
        tree.xids[tree.size++] = xid_at(next);
        if (tree.size > 1) parents_.set_parent(core_.startup(), xid_at(next), tree.xids[0]);
      }
    }
    std::span drawn = std::span(trees_).first(tree_count_);
    Random(inputs.below(~0U)).shuffle(drawn);
  }

  void commit(Backend& me, Tree& tree) {
    trace_note("commits XID {} with {} subtransactions", number_of(tree.xids[0]), tree.size - 1);
    tree.begun = true;
    log_.commit(me, tree.xids[0], std::span(tree.xids).subspan(1, tree.size - 1));
    tree.known_committed = true;
  }

  void ask(Backend& me, Tree& tree, Inputs& inputs) {
    for (int rounds = 0; rounds < 2; ++rounds) {
      const Xid xid = tree.xids[inputs.below(tree.size)];
      trace_note("asks whether XID {} has committed", number_of(xid));
      const bool known = tree.known_committed;
      const bool committed = log_.has_committed(me, xid);
      expect(committed || !known,
             "one XID of a tree reads as in progress after another has read as committed");
      expect(!committed || tree.begun, "an XID reads as committed before its commit has begun");
      tree.known_committed |= committed;
    }
  }

  Core core_;
  ParentLog parents_;
  StatusLog log_;
  std::array<Tree, kXids> trees_{};
  std::uint32_t tree_count_ = 0;
  std::uint32_t next_tree_ = 0;
};

const RegisterScenario<Parents> kParentsScenario(
    {"slru-pages", "parents are set and read on more pages than the cache holds", {"slru"}, {"lwlock"}, 20});
const RegisterScenario<Statuses, Statuses::Theme::trees> kTrees(
    {"status-trees", "trees of XIDs that span pages commit beside readers", {"slru"}, {"lwlock"}, 21});
const RegisterScenario<Statuses, Statuses::Theme::groups> kGroups(
    {"status-groups", "committers on three pages set their status in groups", {"slru"}, {"lwlock"}, 60});

}  // namespace
}  // namespace contend::checking
