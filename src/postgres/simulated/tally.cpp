#include "postgres/simulated/tally.hpp"

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <numeric>
#include <ranges>

#include "measure/steadiness.hpp"
#include "support/text.hpp"

namespace contend::postgres {
namespace {

// How many transactions stand for the workload as it was on the loaded data.
constexpr std::uint64_t kMinFirstTransactions = 100;

// The halves of a window may differ by this share, and by more if their scatter explains it.
constexpr double kWorkTolerance = 0.1;

struct WorkMeasure {
  const char* name;
  double negligible;  // for each transaction
  std::uint64_t (*of)(const Work&);
};

constexpr std::array<WorkMeasure, 3> kWorkMeasures{
    {{"buffer misses", 0.05, [](const Work& work) { return work.usage[guest::buffer_misses]; }},
     {"bytes of WAL", 8, [](const Work& work) { return work.usage[guest::wal_bytes]; }},
     {"instructions", 0, [](const Work& work) { return work.server_instructions; }}}};

double each_transaction(const Work& from, const Work& to, const auto& measure) {
  return static_cast<double>(std::invoke(measure, to) - std::invoke(measure, from)) /
         static_cast<double>(std::max<std::uint64_t>(1, to.transactions - from.transactions));
}

auto usage_of(guest::Usage which) {
  return [which](const Work& work) { return work.usage[which]; };
}

std::string wait_name(const guest::Board& board, std::uint32_t event) {
  return event == 0 ? "CPU" : board.wait_event_names[event].data();
}

}  // namespace

Tally::Tally(int clients, std::vector<Branch> branches, bool has_rate)
    : client_count_(clients), branches_(std::move(branches)), has_rate_(has_rate) {}

void Tally::end_transaction(int client_id, std::size_t script, Duration logged_latency, Duration now) {
  Client& client = clients_[client_id];
  const Duration latency = has_rate_ || client.transactions == 0 ? logged_latency : now - client.last_end;
  const Duration service = client.transactions == 0 ? latency : std::min(latency, now - client.last_end);
  client = {client.transactions + 1, now};
  if (++work.transactions == std::max<std::uint64_t>(kMinFirstTransactions, client_count_))
    first_transactions_ = work;
  last_end_ = now;
  if (!is_open_) return;
  totals_.last_end = now;
  take_branch(script);
  ++totals_.transactions;
  totals_.latency.add(latency);
  if (has_rate_) totals_.service += service;
  marks_.push_back(work);
}

void Tally::take_branch(std::size_t number) {
  if (is_open_ && number < taken_.size()) ++taken_[number];
}

void Tally::change_wait(int backend, std::optional<std::uint32_t> wait_event, Duration now) {
  const auto found = waits_.try_emplace(backend, Wait{0, now}).first;
  if (is_open_) waited_[found->second.event] += now - found->second.since;
  found->second = {wait_event.value_or(0), now};
  if (!wait_event) waits_.erase(found);
}

std::uint64_t Tally::missing_transactions(std::uint64_t each) const {
  std::uint64_t missing = each * client_count_;
  for (const auto& [id, client] : clients_) missing -= std::min(each, client.transactions);
  return missing;
}

void Tally::open_window(Duration now) {
  is_open_ = true;
  marks_ = {work};
  discard_totals();
  waited_.assign(guest::Board::kMaxWaitEvents, 0ns);
  for (auto& [backend, wait] : waits_) wait.since = now;
}

void Tally::discard_totals() {
  totals_ = {.last_end_before = last_end_};
  taken_.assign(branches_.size(), 0);
}

void Tally::close_window(Duration now) {
  for (const auto& [backend, wait] : waits_) waited_[wait.event] += now - wait.since;
  is_open_ = false;
}

TrialTotals Tally::totals() const {
  TrialTotals totals = totals_;
  totals.counts.emplace()[Count::wal_bytes] =
      marks_.back().usage[guest::wal_bytes] -
      marks_[marks_.size() - 1 - totals_.transactions].usage[guest::wal_bytes];
  for (std::size_t number = 0; number < branches_.size(); ++number) {
    if (branches_[number].can_be_missed) totals.draws.push_back(taken_[number]);
  }
  return totals;
}

Metrics Tally::per_transaction() const {
  const auto each = [&](const auto& measure) {
    return each_transaction(marks_.front(), marks_.back(), measure);
  };
  return {{"buffer_accesses", each(usage_of(guest::buffer_hits)) + each(usage_of(guest::buffer_misses))},
          {"buffer_misses", each(usage_of(guest::buffer_misses))},
          {"wal_records", each(usage_of(guest::wal_records))},
          {"wal_bytes", each(usage_of(guest::wal_bytes))},
          {"server_instructions", each(&Work::server_instructions)},
          {"client_instructions", each(&Work::client_instructions)}};
}

const std::string& Tally::branch_name(std::size_t number) const {
  auto missable = branches_ | std::views::filter(&Branch::can_be_missed);
  return std::next(missable.begin(), static_cast<std::ptrdiff_t>(number))->name;
}

// A script that has used up its rows is steady enough, but no longer does what it was written for.
bool Tally::can_run_out() const {
  return each_transaction({}, first_transactions_.value_or(work), usage_of(guest::wal_records)) >= 0.5;
}

std::string Tally::doubt_about_rows(const Work& since) const {
  const double records = each_transaction(since, work, usage_of(guest::wal_records));
  const double at_first =
      each_transaction({}, first_transactions_.value_or(work), usage_of(guest::wal_records));
  if (!can_run_out() || work.transactions < since.transactions + client_count_ || records >= at_first / 4)
    return "";
  return fmt::format(
      "a transaction wrote {:.1f} WAL records at first and later {:.1f}, as if its rows had run out",
      at_first, records);
}

std::string Tally::doubt() const {
  const std::size_t batch = (marks_.size() - 1) / Batches::kMinCount;
  for (const WorkMeasure& measure : kWorkMeasures) {
    if (batch == 0 || each_transaction(marks_.front(), marks_.back(), measure.of) <= measure.negligible)
      continue;
    std::array<std::uint64_t, Batches::kMinCount> counts{};
    for (std::size_t i = 0; i < counts.size(); ++i)
      counts[i] = measure.of(marks_[(i + 1) * batch]) - measure.of(marks_[i * batch]);
    const Batches batches(counts);
    if (batches.drifts() && std::abs(batches.drift()) > kWorkTolerance) {
      return fmt::format("a transaction had {:.0f}% {} {} in its second half than in its first",
                         100 * std::abs(batches.drift()), batches.drift() > 0 ? "more" : "fewer",
                         measure.name);
    }
  }
  return "";
}

std::map<std::string, int> Tally::wait_shares(const guest::Board& board) const {
  const double all = to_seconds(std::reduce(waited_.begin(), waited_.end()));
  std::map<std::string, int> shares;
  for (std::uint32_t event = 0; event < waited_.size() && all > 0; ++event) {
    if (const auto parts = static_cast<int>(std::lround(1e6 * to_seconds(waited_[event]) / all)); parts > 0)
      shares[wait_name(board, event)] += parts;
  }
  return shares;
}

std::string Tally::describe_waits(const guest::Board& board) const {
  std::map<std::string, int> counts;
  for (const auto& [backend, wait] : waits_) ++counts[wait_name(board, wait.event)];
  std::string text;
  for (const auto& [name, count] : counts) text += fmt::format("  {}: {}\n", name, counted(count, "backend"));
  return text.empty() ? "  No backend serves a client.\n" : text;
}

}  // namespace contend::postgres
