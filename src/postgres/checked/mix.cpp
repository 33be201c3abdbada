#include "postgres/checked/mix.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace contend::postgres {
namespace {

// The role's schema comes first in the search path, so these tables do not collide with those of --setup.
// A row of `pages` fills a page, so that the table does not fit a small pool.
constexpr std::string_view kMixSetup = R"(
CREATE SCHEMA IF NOT EXISTS AUTHORIZATION CURRENT_USER;
CREATE FUNCTION expect(holds bool, failure text) RETURNS void STABLE LANGUAGE plpgsql
  AS 'BEGIN IF holds IS NOT TRUE THEN RAISE assert_failure USING MESSAGE = failure; END IF; END';
CREATE TABLE accounts (id int PRIMARY KEY, balance int8, doubled int);
INSERT INTO accounts SELECT id, 0, 0 FROM generate_series(1, 6) id;
CREATE TABLE pages (id int PRIMARY KEY, mark int, count int, filler char(450)) WITH (fillfactor = 10);
INSERT INTO pages SELECT id, 7 * id, 0, '' FROM generate_series(1, 64) id;
CREATE TABLE journal (id serial PRIMARY KEY, body text);
ALTER TABLE journal ALTER body SET STORAGE PLAIN;
CREATE TABLE counter (count int);
INSERT INTO counter VALUES (0);
CREATE TABLE queue (key text COLLATE "C");
ALTER TABLE queue ALTER key SET STORAGE PLAIN;
CREATE INDEX ON queue (key);
INSERT INTO queue SELECT rpad(md5(id::text), 400) FROM generate_series(1, 40) id;
CREATE TABLE doctors (id int PRIMARY KEY, on_call bool);
INSERT INTO doctors SELECT id, true FROM generate_series(1, 3) id;
)";

constexpr std::string_view kMixAudit = R"(
SELECT format('%s is %s, and should be %s', name, found, wanted) FROM (VALUES
  ('the number of accounts', (SELECT count(*) FROM accounts), 6),
  ('the sum of the balances', (SELECT sum(balance) FROM accounts), 0),
  ('the number of sound rows in pages', (SELECT count(*) FROM pages WHERE mark = 7 * id), 64),
  ('the sum of the counts in pages', (SELECT sum(count) FROM pages), {}),
  ('the number of rows in journal', (SELECT count(*) FROM journal), {}),
  ('the counter', (SELECT sum(count) FROM counter), {}),
  ('the length of the queue', (SELECT count(*) FROM queue), 40)) audit (name, found, wanted)
WHERE found IS DISTINCT FROM wanted;
)";

// What a committed transaction adds to the totals that the audit knows.
struct Adds {
  std::uint64_t to_pages = 0;
  std::uint64_t to_journal = 0;
  std::uint64_t to_counter = 0;
};

struct MixScript {
  std::string_view name;
  std::string_view themes;
  int weight;
  std::string_view text;
  Adds adds{};
  bool may_fail = false;  // pgbench survives a deadlock or a serialization failure only from release 15 on
};

constexpr std::array kThemes{"snapshots", "buffers", "wal", "commits", "rows", "locks", "indexes", "signals"};

constexpr std::array kMixScripts{
    MixScript{"transfer", "snapshots rows", 60, R"(\set from random(1, 5)
\set to random(:from + 1, 6)
BEGIN;
UPDATE accounts SET balance = balance - :to WHERE id = :from;
UPDATE accounts SET balance = balance + :to WHERE id = :to;
COMMIT;)"},
    MixScript{"touch", "snapshots commits", 60, R"(\set id random(1, 2)
UPDATE accounts SET doubled = 2 * id WHERE id = :id;)"},
    MixScript{"total", "snapshots rows", 80, R"(SELECT expect(count(*) = 6 AND sum(balance) = 0,
  format('a snapshot sees %s of 6 accounts, whose balances add up to %s', count(*), sum(balance))) FROM accounts;)"},
    MixScript{"repeatable", "snapshots", 20, R"(BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT sum(balance * id) AS first FROM accounts \gset
SELECT expect(count(*) = 6 AND sum(balance * id) = :first, 'a repeatable read has changed') FROM accounts;
COMMIT;)"},
    MixScript{"look-up", "buffers", 100, R"(\set first random_exponential(1, 62, 2)
\set second random(:first + 1, 63)
\set third random(:second + 1, 64)
SELECT expect(count(*) = 3 AND sum(mark) = 7 * (:first::int + :second::int + :third::int), 'an index scan has found the wrong rows')
  FROM pages WHERE id IN (:first, :second, :third);)"},
    MixScript{"scan", "buffers", 2,
              R"(SELECT expect(count(*) = 64 AND sum(mark) = 7 * sum(id), 'a scan has found the wrong rows')
  FROM pages;)"},
    MixScript{"dirty",
              "buffers wal",
              50,
              R"(\set id random_exponential(1, 64, 2)
UPDATE pages SET count = count + 1 WHERE id = :id;)",
              {.to_pages = 1}},
    MixScript{"dirty-range",
              "buffers",
              25,
              R"(\set id random(1, 53)
UPDATE pages SET count = count + 1 WHERE id BETWEEN :id AND :id + 11;)",
              {.to_pages = 12}},
    MixScript{"message", "wal", 40, R"(\set length random_exponential(1, 90000, 3)
SELECT pg_logical_emit_message(:length::int % 2 = 0, 'contend', repeat('x', :length));)"},
    MixScript{"insert",
              "wal",
              100,
              R"(\set length random_exponential(1, 7000, 3)
INSERT INTO journal (body) VALUES (repeat('x', :length));)",
              {.to_journal = 1}},
    MixScript{"commit", "commits", 100, "INSERT INTO journal (body) VALUES ('');", {.to_journal = 1}},
    MixScript{"assign", "commits snapshots", 30, "SELECT txid_current();"},
    MixScript{"roll-back", "commits rows", 15, R"(\set id random(1, 6)
BEGIN;
SAVEPOINT first;
UPDATE accounts SET balance = balance + 1 WHERE id = :id;
\if :id % 2
ROLLBACK TO first;
COMMIT;
\else
ROLLBACK;
\endif)"},
    MixScript{"share", "rows", 40, R"(\set id random(1, 6)
BEGIN;
SELECT balance AS first FROM accounts WHERE id = :id FOR SHARE \gset
SELECT expect(balance = :first, 'a locked row has changed') FROM accounts WHERE id = :id;
COMMIT;)"},
    MixScript{"deadlock",
              "rows",
              10,
              R"(\set id random(1, 5)
BEGIN;
UPDATE accounts SET balance = balance - 1 WHERE id = :id + 1;
UPDATE accounts SET balance = balance + 1 WHERE id = :id;
COMMIT;)",
              {},
              true},
    MixScript{"count", "locks", 80, "UPDATE counter SET count = count + 1;", {.to_counter = 1}},
    MixScript{"lock-table",
              "locks",
              30,
              R"(BEGIN;
LOCK TABLE counter IN EXCLUSIVE MODE;
SELECT count AS seen FROM counter \gset
UPDATE counter SET count = :seen + 1 WHERE expect(count = :seen, 'a locked table has changed') IS NOT NULL;
COMMIT;)",
              {.to_counter = 1}},
    MixScript{"advisory", "locks", 30, R"(\set key random(1, 2)
SELECT pg_advisory_xact_lock_shared(:key), pg_advisory_xact_lock(3);)"},
    MixScript{"on-call",
              "locks",
              30,
              R"(\set id random(1, 3)
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT count(*) AS doctors, expect(count(*) > 0, 'serializable transactions have left nobody on call') IS NULL AS unused
  FROM doctors WHERE on_call \gset
UPDATE doctors SET on_call = :doctors < 2 WHERE id = :id;
COMMIT;)",
              {},
              true},
    MixScript{"requeue", "indexes", 100, R"(\set seed random(1, 1000000000)
WITH taken AS (DELETE FROM queue WHERE ctid = (SELECT ctid FROM queue ORDER BY key FOR UPDATE SKIP LOCKED LIMIT 1)
  RETURNING key) INSERT INTO queue SELECT rpad(md5(:seed::text), 400) FROM taken;)"},
    MixScript{"walk", "indexes", 30, R"(BEGIN;
SET LOCAL enable_seqscan = off;
SELECT expect(count(*) = 40, format('an index scan sees %s of 40 rows', count(*)))
  FROM (SELECT key FROM queue WHERE key > '' ORDER BY key DESC) keys;
COMMIT;)"},
    MixScript{"vacuum-queue", "indexes", 6, "VACUUM (INDEX_CLEANUP ON) queue;"},
    MixScript{"vacuum", "snapshots rows", 3, "VACUUM (FREEZE) accounts;"},
    MixScript{"notify", "signals", 100, "LISTEN news;\nNOTIFY news;"},
    MixScript{"analyze", "signals", 20, "ANALYZE counter;"},
    MixScript{"activity", "signals commits", 5, "SELECT count(*) FROM pg_stat_activity, pg_locks;"},
    MixScript{"parallel", "signals", 2, R"(BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SELECT expect(count(*) = 64, 'a parallel scan has found the wrong rows') FROM pages;
COMMIT;)"},
    MixScript{"checkpoint", "buffers wal commits signals", 2, "CHECKPOINT;"},
    MixScript{"switch", "wal", 2, "SELECT pg_switch_wal();"},
};

}  // namespace

std::vector<Script> mix_scripts() {
  std::vector<Script> scripts;
  for (const MixScript& script : kMixScripts)
    scripts.push_back({std::string(script.name), Script::Kind::self_checking, "", std::string(script.text)});
  return scripts;
}

Blend draw_blend(Random& random, int major) {
  std::set<std::string_view> themes;
  for (std::uint64_t draws = 2 + random.below(2); draws > 0; --draws)
    themes.insert(kThemes[random.below(kThemes.size())]);
  Blend blend{fmt::format("{}", fmt::join(themes, ", "))};
  for (const MixScript& script : kMixScripts) {
    const bool is_drawn = std::ranges::any_of(
        themes, [&](std::string_view theme) { return script.themes.find(theme) != std::string_view::npos; });
    blend.weights.push_back(is_drawn && (major >= 1500 || !script.may_fail) ? script.weight : 0);
  }
  return blend;
}

std::string mix_setup_sql() { return std::string(kMixSetup); }

std::string mix_audit_sql(const std::vector<std::uint64_t>& commits) {
  const auto total = [&](std::uint64_t Adds::*table) {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < commits.size(); ++i) sum += kMixScripts.at(i).adds.*table * commits[i];
    return sum;
  };
  return fmt::format(kMixAudit, total(&Adds::to_pages), total(&Adds::to_journal), total(&Adds::to_counter));
}

}  // namespace contend::postgres
