#include "engine/run/workload.hpp"

namespace contend::ON_MACHINE {

void Workload::sample_lookup(const Table& table, Random& random, std::vector<PageId>& pages) {
  table.for_path(static_cast<std::uint32_t>(random.below(table.rows)),
                 [&](PageId page) { pages.push_back(page); });
}

}  // namespace contend::ON_MACHINE
