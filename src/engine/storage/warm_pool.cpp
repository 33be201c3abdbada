#include "engine/storage/warm_pool.hpp"

#include <algorithm>
#include <cmath>

#include "support/interrupt.hpp"

namespace contend {
namespace {

WarmPool every_page(const Schema& schema) {
  WarmPool pool;
  for (const Table& table : schema.tables()) {
    for (std::uint32_t block = 0; block <= table.levels.front().first_block; ++block) {
      pool.push_back({{table.index, block}, kMaxUsage});
    }
    for (std::uint32_t block = 0; block < table.heap_pages(); ++block)
      pool.push_back({{table.heap, block}, kMaxUsage});
  }
  return pool;
}

class ClockReplay {
 public:
  ClockReplay(const Schema& schema, std::uint32_t buffers)
      : pool_(buffers, {{}, 0}), where_(schema.relations() + 1) {
    where_[0].resize(1);  // where empty buffers are noted
    for (const Table& table : schema.tables()) {
      where_[table.heap].resize(table.heap_pages());
      where_[table.index].resize(table.levels.front().first_block + 1);
    }
  }

  void prefetch(PageId page) { __builtin_prefetch(&where(page)); }

  // Returns whether it missed.
  bool access(PageId page) {
    if (const std::uint32_t place = where(page); place != 0) {
      std::uint32_t& usage = pool_[place - 1].usage;
      usage = std::min(usage + 1, kMaxUsage);
      return false;
    }
    for (; pool_[hand_].usage > 0; advance()) --pool_[hand_].usage;
    where(pool_[hand_].page) = 0;
    pool_[hand_] = {page, 1};
    where(page) = hand_ + 1;
    advance();
    return true;
  }

  WarmPool finish() {
    std::rotate(pool_.begin(), pool_.begin() + hand_, pool_.end());
    std::erase_if(pool_, [](const WarmPage& buffer) { return buffer.page == PageId{}; });
    return std::move(pool_);
  }

  bool is_full() const { return pool_.back().page != PageId{}; }

 private:
  std::uint32_t& where(PageId page) { return where_[page.relation][page.block]; }
  void advance() { hand_ = hand_ + 1 == pool_.size() ? 0 : hand_ + 1; }

  WarmPool pool_;
  std::vector<std::vector<std::uint32_t>> where_;  // by relation and block: the buffer's number plus 1
  std::uint32_t hand_ = 0;
};

}  // namespace

WarmPool warm_pool(const Schema& schema, std::uint32_t buffers, const PageSampler& sample) {
  if (schema.pages() <= buffers) return every_page(schema);

  // The hand's first laps meet buffers of equal age, and the miss rate swings until that has worn off.
  constexpr std::uint64_t kMinBatches = 4;
  constexpr std::uint64_t kMaxBatches = 24;
  constexpr double kSettled = 0.005;              // misses per transaction
  constexpr std::uint32_t kSampledTogether = 32;  // so that the host's own cache misses overlap
  // A longer transaction counts as several of this length, so that the pool alone decides the time.
  constexpr std::uint64_t kPagesOfTransaction = 32;
  const std::uint64_t batch = std::max(buffers, 50000U);
  ClockReplay clock(schema, buffers);
  Random random;
  std::vector<PageId> pages;
  double previous_rate = 0;
  for (std::uint64_t replayed = 0; replayed < kMaxBatches * batch;) {
    throw_if_interrupted();
    double misses = 0;
    std::uint64_t done = 0;
    while (done < batch) {
      pages.clear();
      for (const std::uint64_t end = std::min(batch, done + kSampledTogether); done < end;) {
        const std::size_t before = pages.size();
        sample(random, pages);
        done += std::max<std::uint64_t>(1, (pages.size() - before) / kPagesOfTransaction);
      }
      for (const PageId page : pages) clock.prefetch(page);
      for (const PageId page : pages) misses += clock.access(page) ? 1 : 0;
    }
    replayed += done;
    const double rate = misses / static_cast<double>(done);
    if (replayed >= kMinBatches * batch && clock.is_full() && std::abs(rate - previous_rate) < kSettled)
      break;
    previous_rate = rate;
  }
  return clock.finish();
}

}  // namespace contend
