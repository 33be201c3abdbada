#include "engine/described/described_table.hpp"

#include "support/distributions.hpp"

namespace contend::ON_MACHINE {
namespace {

using Action = Step::Action;

// What PostgreSQL computes between one relation lock and the next, when it locks those of a cached plan.
constexpr Duration kLockWork = 200ns;

// Rounds a series of equal means so that their sum is never off by as much as 1.
class RunningRounder {
 public:
  RunningRounder(double mean, Random& random) : mean_(mean), owed_(random_fraction(random)) {}

  std::uint32_t next() {
    const auto whole = static_cast<std::uint32_t>(owed_ += mean_);
    owed_ -= whole;
    return whole;
  }

 private:
  double mean_;
  double owed_;
};

}  // namespace

DescribedTable::DescribedTable(Schema& schema, const std::string& name, const TableDescription& description,
                               bool implicit_locks)
    : description_(description), layout_(description.layout()), implicit_locks_(implicit_locks) {
  if (description.partitions > 0) parent_ = schema.empty_relations(1 + description.indexes);
  for (std::uint32_t i = 0; i < std::max(description.partitions, 1U); ++i) {
    const std::string own_name =
        description.partitions > 0 ? name + ", partition " + std::to_string(i + 1) : name;
    const Table& table = schema.add_table(own_name, layout_.rows, description.full, layout_.rows_per_page,
                                          layout_.keys_per_leaf);
    schema.empty_relations(std::max(description.indexes, 1U) - 1);
    partitions_.push_back({&table, description.is_inserted_into
                                       ? &schema.append_table(own_name, layout_.inserts_per_page)
                                       : nullptr});
    // The low bits of a relation's number choose its group of fast-path slots. Partitions that lay an even
    // number apart would reach only some of the groups.
    if ((schema.relations() + 1 - table.heap) % 2 == 0) schema.empty_relations(1);
  }
  if (description.partitions == 0) parent_ = partitions_.front().table->heap;
}

// The keys of the steps that lock rows are sorted together, so any of them may get a client's own key.
void DescribedTable::make_room_for(const Step& step) {
  const bool may_be_own = step.keys == Step::Keys::client || step.keys == Step::Keys::same;
  if (step.locks_rows() || (may_be_own && step.action == Action::select))
    own_rows_ = std::max(own_rows_, rows_of(step));
}

std::uint32_t DescribedTable::draw_key(const Step& step, Random& random, int client) const {
  const auto rows = static_cast<std::uint32_t>(layout_.rows * partitions_.size());
  if (step.keys == Step::Keys::zipfian) return random_zipfian(random, rows, step.skew);
  if (step.keys == Step::Keys::last) return rows - 1;
  if (step.keys == Step::Keys::client) {
    const std::uint32_t owner = client % most_owners();
    const std::uint32_t owners_in_partition = layout_.rows / own_rows_;
    return owner / owners_in_partition * layout_.rows + owner % owners_in_partition * own_rows_;
  }
  return static_cast<std::uint32_t>(random.below(rows));
}

// A run of partitions or of rows is moved back where it would pass the end. Keys that ascend still do so.
std::uint32_t DescribedTable::first_partition(std::uint32_t key, std::uint32_t count) const {
  return std::min(key / layout_.rows, static_cast<std::uint32_t>(partitions_.size()) - count);
}

std::uint32_t DescribedTable::first_row(const Step& step, std::uint32_t key) const {
  return step.action == Action::scan ? 0 : std::min(key % layout_.rows, layout_.rows - rows_of(step));
}

std::size_t DescribedTable::mode_of(const Step& step) {
  if (step.action == Action::lock) return step.mode;
  if (step.action == Action::lock_row) return static_cast<std::size_t>(LockMode::row_share);
  const bool reads = step.action == Action::select || step.action == Action::scan;
  return static_cast<std::size_t>(reads ? LockMode::access_share : LockMode::row_exclusive);
}

std::uint32_t DescribedTable::most_locks(const Step& step) const {
  if (step.action != Action::lock) {
    const auto partitions =
        static_cast<std::uint32_t>(description_.partitions > 0 ? std::ceil(step.partitions) : 0);
    return implicit_locks_ ? (1 + description_.indexes) * (1 + partitions) : 0;
  }
  return static_cast<std::uint32_t>(4 + step.indexes + step.partitions + step.partition_indexes);
}

void DescribedTable::lock(Session& session, const Step& step, std::uint32_t key) const {
  const bool is_explicit = step.action == Action::lock;
  if (!is_explicit && !implicit_locks_) return;
  const auto take = [&](RelationId first, std::uint32_t count) {
    for (RelationId relation = first; relation < first + count; ++relation) {
      if (description_.partitions > 0) session.work(kLockWork);
      session.lock(relation, static_cast<LockMode>(mode_of(step)));
    }
  };
  Random& random = machine::random();
  const std::uint32_t indexes = description_.indexes;
  if (description_.partitions == 0)
    return take(parent_, 1 + (is_explicit ? round_randomly(step.indexes, random) : indexes));

  take(parent_, 1 + round_randomly(step.indexes, random));
  const std::uint32_t count = round_randomly(step.partitions, random);
  const std::uint32_t first = first_partition(key, count);
  for (std::uint32_t i = first; i < first + count; ++i) take(partitions_[i].table->heap, 1);
  std::uint32_t left = is_explicit ? round_randomly(step.partition_indexes, random) : count * indexes;
  if (left == 0) return;
  for (std::uint32_t i = first_partition(key, (left + indexes - 1) / indexes); left > 0; ++i) {
    take(partitions_[i].table->index, std::min(left, indexes));
    left -= std::min(left, indexes);
  }
}

template <class Visit>
void DescribedTable::for_reads(const Step& step, std::uint32_t key, Random& random, Visit visit) const {
  const double further_rows = rows_of(step) - 1;
  double index_pages =
      description_.indexes > 0 ? layout_.index_depth + further_rows / layout_.keys_per_leaf : 0;
  double heap_pages = 1 + further_rows / layout_.rows_per_page;
  if (step.action == Action::scan) {
    index_pages = 0;
    heap_pages = description_.rows > 0 ? partitions_.front().table->heap_pages() : 0;
  }
  RunningRounder index_rounder(step.index_pages.value_or(index_pages), random);
  RunningRounder heap_rounder(step.pages.value_or(heap_pages), random);
  const std::uint32_t count = round_randomly(step.partitions, random);
  const std::uint32_t first = first_partition(key, count);
  for (std::uint32_t i = first; i < first + count; ++i)
    visit(*partitions_[i].table, first_row(step, key), index_rounder.next(), heap_rounder.next());
}

void DescribedTable::execute(Session& session, const Step& step, std::uint32_t key) const {
  if (step.partitions > 1) Session::visit_partitions(static_cast<std::uint32_t>(step.partitions));
  if (step.action != Action::insert) {
    const auto scan = step.pages == 0.0 ? Session::Scan::index_only : Session::Scan::with_heap;
    for_reads(
        step, key, machine::random(),
        [&](const Table& table, std::uint32_t row, std::uint32_t index_pages, std::uint32_t heap_pages) {
          if (index_pages > 0) session.read_index(table, row, index_pages, scan);
          if (!step.locks_rows()) session.read_heap(table, row, heap_pages);
        });
  }
  if (step.action == Action::insert || step.locks_rows()) change_rows(session, step, key);
}

// A row's WAL is divided evenly between its own record and those of its index entries.
void DescribedTable::change_rows(Session& session, const Step& step, std::uint32_t key) const {
  Random& random = machine::random();
  const Partition& partition = partitions_[key / layout_.rows];
  const bool inserts = step.action == Action::insert;
  const double entries_per_row = description_.indexes * (inserts ? 1 : 1 - step.hot);
  const auto even_share = static_cast<std::uint32_t>(step.wal / (1 + entries_per_row));
  // Records are padded to 8 bytes, so sizes in between are drawn from the two beside them.
  const std::uint32_t size = std::clamp(8 * round_randomly(even_share / 8.0, random),
                                        Session::kShortestRecord, Session::kLongestRecord);
  const std::uint32_t rows = inserts ? step.rows : rows_of(step);
  // The audit finds a lost change by the sum of these values.
  const std::int64_t value = step.action == Action::lock_row ? 0 : 1 + Session::random_below(1000);
  const auto change = step.action == Action::lock_row ? Session::Change::row_lock : Session::Change::update;
  if (!inserts) session.update_rows(*partition.table, first_row(step, key), rows, value, size, change);
  for (std::uint32_t row = 0; row < rows; ++row) {
    if (inserts) session.insert(*partition.inserted, value, size);
    const std::uint32_t entries = inserts || round_randomly(step.hot, random) == 0 ? description_.indexes : 0;
    for (std::uint32_t entry = 0; entry < entries; ++entry) {
      const std::uint32_t place = entry == 0 ? key % layout_.rows : Session::random_below(layout_.rows);
      session.insert_into_index(*partition.table, place, size);
    }
    if (even_share > Session::kLongestRecord) session.write_wal((even_share - size) * (1 + entries));
  }
}

void DescribedTable::sample_pages(const Step& step, std::uint32_t key, Random& random,
                                  std::vector<PageId>& pages) const {
  for_reads(step, key, random,
            [&](const Table& table, std::uint32_t row, std::uint32_t index_pages, std::uint32_t heap_pages) {
              for (std::uint32_t i = 0; i < index_pages; ++i) pages.push_back(table.index_page(row, i));
              for (std::uint32_t i = 0; step.action != Action::insert && i < heap_pages; ++i)
                pages.push_back(table.heap_page(row, i));
            });
}

}  // namespace contend::ON_MACHINE
