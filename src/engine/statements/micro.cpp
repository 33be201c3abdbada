#include "engine/testing/micro.hpp"

namespace contend::native {
namespace {

// Every thread counts the same query.
struct CountStatement {
  Engine& engine;

  void operator()(Backend& me) const {
    me.query_id = 1;
    for (const auto& extension : engine.extensions) extension->statement_ended(me);
  }
};

const RegisterMicroBenchmark<CountStatement> kStatementsBenchmark({"statements"});

}  // namespace
}  // namespace contend::native
