// A transaction draws its keys before it starts, because a statement must know its partition when it takes
// its locks. Also, the engine has no deadlock detector, so the rows of a table must be locked in ascending
// order of key.
#include "engine/described/described_workload.hpp"

#include <map>
#include <set>
#include <utility>

#include "engine/described/described_table.hpp"
#include "support/distributions.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend::ON_MACHINE {
namespace {

using Action = Step::Action;
using Keys = std::array<std::uint32_t, WorkloadDescription::kMaxKeys>;

// Where a transaction keeps its keys.
class KeyPlan {
 public:
  explicit KeyPlan(const TransactionDescription& transaction) {
    std::map<std::size_t, std::size_t> latest;  // by table: the last draw that a step used
    for (const Statement& statement : transaction.statements) {
      std::map<std::size_t, std::size_t> locked;  // by table: a draw that a `lock` hands on to the next step
      std::vector<std::size_t>& draws = draws_of_steps_.emplace_back();
      for (const Step& step : statement.steps)
        draws.push_back(step.has_table() ? choose_draw(step, latest, locked) : 0);
    }
    for (const auto& table : latest) {
      const std::size_t first = size_;
      place([&](const Draw& draw) { return draw.widest != nullptr && draw.step->table == table.first; });
      if (size_ > first + 1) ascending_.emplace_back(first, size_);
    }
    place([](const Draw& draw) { return draw.widest == nullptr; });
  }

  void draw(const std::vector<DescribedTable>& tables, Random& random, int client, Keys& keys) const {
    for (const Draw& draw : draws_) {
      for (std::size_t i = 0; i < draw.count; ++i)
        keys[draw.first + i] = tables[draw.step->table].draw_key(*draw.step, random, client);
    }
    for (const auto& [first, end] : ascending_) {
      std::sort(keys.begin() + first, keys.begin() + end);
      // A run of rows may be moved back from its key, and must still not start below an earlier lock.
      for (std::size_t i = end - 1; i > first; --i) {
        const Step& step = *widest_steps_[i];
        keys[i - 1] = std::min(keys[i - 1], tables[step.table].first_key(step, keys[i]));
      }
    }
  }

  // A step that only reads may have fewer keys than it needs, and then draws the others as it goes.
  std::span<const std::uint32_t> keys_of(std::size_t statement, std::size_t step, const Keys& keys) const {
    const Draw& draw = draws_[draws_of_steps_[statement][step]];
    return {&keys[draw.first], draw.count};
  }

 private:
  // Keys that one or more steps share.
  struct Draw {
    const Step* step;  // whose distribution they follow
    std::size_t count = 1;
    const Step* widest = nullptr;  // of those that lock rows, the one that locks most
    std::size_t first = 0;
  };

  std::size_t choose_draw(const Step& step, std::map<std::size_t, std::size_t>& latest,
                          std::map<std::size_t, std::size_t>& locked) {
    const bool same = step.keys == Step::Keys::same && latest.contains(step.table);
    std::size_t chosen = same ? latest[step.table] : draws_.size();
    if (!same && locked.contains(step.table)) {
      chosen = locked[step.table];
      draws_[chosen].step = &step;
    }
    if (chosen == draws_.size()) draws_.push_back({&step});
    locked.erase(step.table);
    if (step.action == Action::lock && !same) locked[step.table] = chosen;
    if (step.locks_rows()) {
      const Step*& widest = draws_[chosen].widest;
      if (widest == nullptr || widest->rows < step.rows) widest = &step;
      draws_[chosen].count = std::max(draws_[chosen].count, static_cast<std::size_t>(std::ceil(step.times)));
    }
    return latest[step.table] = chosen;
  }

  template <class Predicate>
  void place(Predicate wanted) {
    for (Draw& draw : draws_) {
      if (!wanted(draw)) continue;
      draw.first = std::exchange(size_, size_ + draw.count);
      widest_steps_.resize(size_, draw.widest);
    }
  }

  std::vector<Draw> draws_;
  std::vector<std::vector<std::size_t>> draws_of_steps_;
  std::vector<std::pair<std::size_t, std::size_t>> ascending_;
  std::vector<const Step*> widest_steps_;  // for each key
  std::size_t size_ = 0;
};

class DescribedWorkload final : public Workload {
 public:
  DescribedWorkload(WorkloadSetup& setup, const std::string& name,
                    std::shared_ptr<const WorkloadDescription> description)
      : description_(std::move(description)), clients_(setup.config.clients), branches_(setup.branches) {
    for (const TableDescription& table : description_->tables)
      tables_.emplace_back(setup.schema, table.name + " of " + name, table, description_->implicit_locks);
    for (const TransactionDescription& transaction : description_->transactions) {
      key_plans_.emplace_back(transaction);
      weights_so_far_.push_back((weights_so_far_.empty() ? 0 : weights_so_far_.back()) + transaction.weight);
      raise_needs(transaction, setup.needs);
      add_branches(transaction, name, setup.branches);
    }
    give_out_own_rows(name);
  }

  void run_transaction(Session& session) const override {
    const std::size_t chosen = choose_transaction(machine::random());
    const TransactionDescription& transaction = description_->transactions[chosen];
    branches_.take(transaction_branches_[chosen]);
    Keys keys;  // only those that are drawn are read
    key_plans_[chosen].draw(tables_, machine::random(), session.me.number, keys);
    session.me.query_id += chosen << 16;
    for (std::size_t i = 0; i < transaction.statements.size(); ++i) {
      const Statement& statement = transaction.statements[i];
      const RoundTrip usual = statement.kind == Statement::Kind::begin    ? kBeginTrip
                              : statement.kind == Statement::Kind::commit ? kCommitTrip
                                                                          : RoundTrip();
      const RoundTrip trip{statement.time.value_or(usual.server),
                           transaction.client_work.value_or(usual.client)};
      switch (statement.kind) {
        case Statement::Kind::begin:
          session.begin(trip);
          break;
        case Statement::Kind::commit:
          session.commit(trip);
          break;
        case Statement::Kind::savepoint:
          session.savepoint(trip);
          break;
        case Statement::Kind::release:
          session.release_savepoint(trip);
          break;
        case Statement::Kind::sleep:
          session.connection.idle_until(machine::now() + *statement.time);
          break;
        case Statement::Kind::query:
          run_query(session, statement, trip,
                    [&](std::size_t step) { return key_plans_[chosen].keys_of(i, step, keys); });
      }
    }
  }

  void sample_pages(Random& random, std::vector<PageId>& pages) const override {
    const std::size_t chosen = choose_transaction(random);
    const std::vector<Statement>& statements = description_->transactions[chosen].statements;
    const auto client = static_cast<int>(random.below(clients_));
    Keys keys;
    key_plans_[chosen].draw(tables_, random, client, keys);
    for (std::size_t i = 0; i < statements.size(); ++i) {
      for (std::size_t j = 0; j < statements[i].steps.size(); ++j) {
        const Step& step = statements[i].steps[j];
        if (!step.has_table() || step.action == Action::lock) continue;
        repeat(step, key_plans_[chosen].keys_of(i, j, keys), random, client,
               [&](std::uint32_t key) { tables_[step.table].sample_pages(step, key, random, pages); });
      }
    }
  }

 private:
  void give_out_own_rows(const std::string& file) {
    std::set<std::size_t> with_own_keys;
    for (const TransactionDescription& transaction : description_->transactions) {
      for (const Statement& statement : transaction.statements) {
        for (const Step& step : statement.steps) {
          if (step.has_table()) tables_[step.table].make_room_for(step);
          if (step.keys == Step::Keys::client) with_own_keys.insert(step.table);
        }
      }
    }
    for (const std::size_t table : with_own_keys) {
      const TableDescription& description = description_->tables[table];
      const std::uint32_t owners = tables_[table].most_owners();
      if (!description.is_updated || std::cmp_less_equal(clients_, owners)) continue;
      throw InputError(file + ": with \"keys\": \"client\", the table '" + abbreviate(description.name) +
                       "' has rows for only " + counted(owners, "client") +
                       "; raise its \"rows\", or lower --clients");
    }
  }

  // A step that is done less than once on average is a branch too.
  void add_branches(const TransactionDescription& transaction, const std::string& file,
                    BranchCounts& branches) {
    const std::string name =
        "the transaction " +
        (transaction.name.empty() ? std::to_string(key_plans_.size()) : abbreviate(transaction.name)) +
        " of " + file;
    transaction_branches_.push_back(branches.add("the branch to " + name));
    for (std::size_t i = 0; i < transaction.statements.size(); ++i) {
      for (const Step& step : transaction.statements[i].steps) {
        if (step.times > 0 && step.times < 1)
          step_branches_[&step] =
              branches.add("an occasional step in statement " + std::to_string(i + 1) + " of " + name);
      }
    }
  }

  std::uint32_t draw_times(const Step& step, Random& random) const {
    const std::uint32_t times = round_randomly(step.times, random);
    if (times > 0 && step.times < 1) branches_.take(step_branches_.at(&step));
    return times;
  }

  void raise_needs(const TransactionDescription& transaction, Needs& needs) const {
    std::map<std::pair<std::size_t, std::size_t>, double> locks;  // by table and mode
    std::uint32_t savepoints = 0;
    for (const Statement& statement : transaction.statements) {
      savepoints += statement.kind == Statement::Kind::savepoint ? 1 : 0;
      for (const Step& step : statement.steps) {
        needs.writes |= step.wal > 0;
        if (step.has_table())
          locks[{step.table, DescribedTable::mode_of(step)}] +=
              std::ceil(step.times) * tables_[step.table].most_locks(step);
      }
    }
    double total = 0;
    for (const auto& [what, count] : locks) total += std::min<double>(count, tables_[what.first].relations());
    needs.locks_per_transaction = std::max(needs.locks_per_transaction, static_cast<std::uint32_t>(total));
    needs.savepoints_per_transaction = std::max(needs.savepoints_per_transaction, savepoints);
  }

  std::size_t choose_transaction(Random& random) const {
    if (weights_so_far_.size() == 1) return 0;
    return std::ranges::upper_bound(weights_so_far_, random.below(weights_so_far_.back())) -
           weights_so_far_.begin();
  }

  // Calls visit(key) for each time that the step is done.
  template <class Visit>
  void repeat(const Step& step, std::span<const std::uint32_t> keys, Random& random, int client,
              Visit visit) const {
    for (std::uint32_t i = 0, times = draw_times(step, random); i < times; ++i)
      visit(i < keys.size() ? keys[i] : tables_[step.table].draw_key(step, random, client));
  }

  // A step that is done exactly once takes its locks with the plan's. Any other takes them as it goes.
  template <class KeysOfStep>
  void run_query(Session& session, const Statement& statement, RoundTrip trip, KeysOfStep keys_of) const {
    Random& random = machine::random();
    const auto locks_early = [](const Step& step) { return step.action == Action::lock || step.times == 1; };
    const auto bind = [&] {
      for (std::size_t i = 0; i < statement.steps.size(); ++i) {
        const Step& step = statement.steps[i];
        if (!step.has_table() || !locks_early(step)) continue;
        repeat(step, keys_of(i), random, session.me.number,
               [&](std::uint32_t key) { tables_[step.table].lock(session, step, key); });
      }
    };
    const auto execute = [&] {
      for (std::size_t i = 0; i < statement.steps.size(); ++i) {
        const Step& step = statement.steps[i];
        if (step.action == Action::work) session.work(step.work);
        if (step.action == Action::log) {
          for (std::uint32_t left = draw_times(step, random); left > 0; --left) session.write_wal(step.wal);
        }
        if (!step.has_table() || step.action == Action::lock) continue;
        repeat(step, keys_of(i), random, session.me.number, [&](std::uint32_t key) {
          if (!locks_early(step)) tables_[step.table].lock(session, step, key);
          tables_[step.table].execute(session, step, key);
        });
      }
    };
    session.statement(bind, execute, trip);
  }

  std::shared_ptr<const WorkloadDescription> description_;
  int clients_;
  const BranchCounts& branches_;
  std::vector<std::size_t> transaction_branches_;
  std::map<const Step*, std::size_t> step_branches_;
  std::vector<DescribedTable> tables_;
  std::vector<KeyPlan> key_plans_;  // one for each transaction
  std::vector<std::uint64_t> weights_so_far_;
};

}  // namespace

std::unique_ptr<Workload> make_described_workload(WorkloadSetup& setup, const std::string& name,
                                                  std::shared_ptr<const WorkloadDescription> description) {
  return std::make_unique<DescribedWorkload>(setup, name, std::move(description));
}

}  // namespace contend::ON_MACHINE
