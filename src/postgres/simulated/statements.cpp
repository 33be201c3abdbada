#include "postgres/simulated/statements.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace contend::postgres {
namespace {

// Indexes are used more often than tables, so they get the room first and are read last.
constexpr std::string_view kPrewarming = R"(
CREATE FUNCTION pg_temp.prewarm(regclass, text, text, int8, int8) RETURNS int8
  AS '$libdir/pg_prewarm', 'pg_prewarm' LANGUAGE C;
CREATE TEMP VIEW sizes AS
  SELECT oid, relkind = 'i' AS is_index, pg_relation_size(oid) / current_setting('block_size')::int AS pages
  FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'm', 't', 'i');
SELECT count(pg_temp.prewarm(oid, 'buffer', 'main', 0, pages - 1)) AS unused FROM (
  SELECT oid, is_index, least(pages, {0:.0f} + pages - sum(pages) OVER (ORDER BY NOT is_index, pages, oid))::int8 AS pages
  FROM sizes ORDER BY is_index, oid OFFSET 0) shares WHERE pages > 0 \gset
SELECT coalesce(sum(pages), 0) AS pages FROM sizes \gset
\echo :pages
)";

// Enough random lookups to replace every buffer once, unless hardly any of them miss.
constexpr std::string_view kLookups = R"(
SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_seqscan = off; SET enable_bitmapscan = off;
SELECT count((SELECT filler FROM pgbench_accounts WHERE aid = 1 + (hashint8(n) & 2147483647) % {1})) AS unused
  FROM (SELECT generate_series(1, CASE WHEN :pages > {0:.0f}
    THEN {0:.0f} / greatest(0.25, 1 - {0:.0f} / :pages::float8) ELSE 0 END::int8) AS n) numbers \gset
)";

// Only the accounts that have a history are summed, because reading them all would take longer than the run.
constexpr std::string_view kBalances = R"(
SELECT format('the balances of %s add up to %s, and the history to %s', name, total, history) FROM
  (SELECT coalesce(sum(delta), 0) AS history FROM pgbench_history) deltas,
  (SELECT 'pgbench_accounts' AS name,
     coalesce(sum((SELECT abalance FROM pgbench_accounts WHERE aid = used.aid)), 0) AS total
   FROM (SELECT DISTINCT aid FROM pgbench_history) used {}) totals
WHERE total <> history;
)";
constexpr std::string_view kTellersAndBranches = R"(
   UNION ALL SELECT 'pgbench_tellers', sum(tbalance) FROM pgbench_tellers
   UNION ALL SELECT 'pgbench_branches', sum(bbalance) FROM pgbench_branches)";
constexpr std::string_view kHistoryRows = R"(
SELECT format('pgbench_history has %s rows after {0} transactions', count(*)) FROM pgbench_history
HAVING count(*) <> {0};
)";

}  // namespace

bool fills_pool_like_workload(const Workload& workload) {
  return workload.needs_pgbench_tables() && !workload.has(Script::Kind::user) && !workload.setup;
}

std::string pool_filling_sql(const ServerConfig& config, const Workload& workload, double pool_pages) {
  std::string sql = fmt::format(kPrewarming, pool_pages);
  if (!fills_pool_like_workload(workload)) return sql;
  return sql + fmt::format(kLookups, pool_pages, std::int64_t{config.scale} * kAccountsPerScale);
}

// The user's own SQL may change the balances in any way.
std::string audit_sql(const Workload& workload, std::uint64_t transactions) {
  using enum Script::Kind;
  if (!workload.updates_accounts() || workload.has(user) || workload.setup || workload.reset) return "";
  const std::string sql = fmt::format(kBalances, workload.has(simple_update) ? "" : kTellersAndBranches);
  return workload.scripts.size() > 1 ? sql : sql + fmt::format(kHistoryRows, transactions);
}

}  // namespace contend::postgres
