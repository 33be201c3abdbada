#include "postgres/transaction_log.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <optional>
#include <utility>

namespace contend::postgres {
namespace {

struct LoggedTransaction {
  std::int64_t client;
  std::int64_t latency;
  std::int64_t end;
};

// A line is CLIENT NUMBER LATENCY SCRIPT SECONDS MICROSECONDS. LATENCY is a word if the transaction failed.
std::optional<LoggedTransaction> parse_log_line(const std::string& line) {
  std::array<std::int64_t, 6> fields{};
  const char* next = line.data();
  const char* end = next + line.size();
  for (std::int64_t& field : fields) {
    const auto [rest, error] = std::from_chars(next, end, field);
    if (error != std::errc()) return {};
    next = rest == end ? end : rest + 1;
  }
  return LoggedTransaction{fields[0], fields[2], fields[4] * 1'000'000 + fields[5]};
}

}  // namespace

std::int64_t Window::now() {
  using std::chrono::microseconds;
  return duration_cast<microseconds>(std::chrono::system_clock::now().time_since_epoch()).count();
}

void TransactionLog::read(std::istream& file) {
  const std::ptrdiff_t earlier = std::ssize(ends_outside_);
  std::map<std::int64_t, std::int64_t> last_ends;  // by client
  for (std::string line; std::getline(file, line);) {
    const std::optional<LoggedTransaction> transaction = parse_log_line(line);
    if (!transaction) continue;
    ++in_all_;
    const std::int64_t free_since = std::exchange(last_ends[transaction->client], transaction->end);
    if (transaction->end < window_.start || transaction->end >= window_.end) {
      ends_outside_.push_back(transaction->end);
      continue;
    }
    ++in_window_;
    service_ += std::min(transaction->latency, transaction->end - free_since);
    ++by_latency_[transaction->latency];
  }
  std::sort(ends_outside_.begin() + earlier, ends_outside_.end());
  std::inplace_merge(ends_outside_.begin(), ends_outside_.begin() + earlier, ends_outside_.end());
}

std::uint64_t TransactionLog::in_wider(Window wider) const {
  return in_window_ + static_cast<std::uint64_t>(std::ranges::lower_bound(ends_outside_, wider.end) -
                                                 std::ranges::lower_bound(ends_outside_, wider.start));
}

Metrics TransactionLog::latency_ms() const {
  if (in_window_ == 0) return {};
  const auto total = static_cast<double>(in_window_);
  const auto percentile = [&](double share) {
    double left = std::ceil(share * total);
    auto entry = by_latency_.begin();
    while ((left -= static_cast<double>(entry->second)) > 0) ++entry;
    return static_cast<double>(entry->first) / 1000;
  };
  double sum = 0;
  for (const auto& [latency, count] : by_latency_)
    sum += static_cast<double>(latency) * static_cast<double>(count);
  return {{"mean", sum / total / 1000}, {"p50", percentile(0.5)},    {"p90", percentile(0.9)},
          {"p99", percentile(0.99)},    {"p999", percentile(0.999)}, {"max", percentile(1)}};
}

}  // namespace contend::postgres
