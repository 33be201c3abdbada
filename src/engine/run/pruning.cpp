// Removing the row versions that no snapshot can see any more.
#include <bit>

#include "engine/run/session.hpp"

namespace contend::ON_MACHINE {

void Session::prune(const PinnedPage& page) {
  constexpr std::uint32_t kPruneRecordSize = 58;
  const Scope scope("heap_page_prune");
  const std::size_t frame = page.frame();
  PageHead head = pages_.head(frame);
  std::optional<Row> pruned;
  for (std::uint64_t left = head.rows_with_older; left != 0; left &= left - 1) {
    const auto slot = static_cast<std::uint32_t>(std::countr_zero(left));
    Row row = pages_.row(frame, slot);
    if (!engine_.procs.is_removable(me, snapshot_, Xid{row.creator})) continue;
    row.older = Row::Older::pruned;
    pages_.set_row(frame, slot, row);
    head.rows_with_older &= ~(std::uint64_t{1} << slot);
    pruned = row;
  }
  if (pruned) log_change(page, head, RecordType::prune, kPruneRecordSize, *pruned);
}

}  // namespace contend::ON_MACHINE
