#include "engine/common/axis.hpp"
#include "engine/common/setting.hpp"

namespace contend {
namespace {

const RegisterAxis kStatementsAxis(
    {.name = "statements",
     .summary = "how pg_stat_statements counts each statement, if it is loaded",
     .oldest = {"off"},
     .bugs = {{"STAT-1", "spinlocked", "constructed",
               "the table's lock is released before the entry is updated"}}});

const Setting kMax("max_statements", Integer{2, 50000}, &EngineConfig::max_statements,
                   "how many different statements pg_stat_statements keeps, as pg_stat_statements.max");

}  // namespace
}  // namespace contend
