#include "engine/testing/micro.hpp"

namespace contend::native {
namespace {

// Maps pages that are not in the pool, and does not read them.
struct Retag {
  Engine& engine;
  std::unique_ptr<RetagVariant> variant = engine.core.make_variant<RetagVariant>(engine.pool);
  PerBackend<std::uint32_t> next_block{engine.core};

  void operator()(Backend& me) const {
    const PageId page{engine.schema.relations() + 1 + me.number, next_block[me]++};
    engine.pool.buffers().unpin(me, variant->install(me, key_of(page)));
  }
};

const RegisterMicroBenchmark<Retag> kRetagBenchmark({"retag"});

}  // namespace
}  // namespace contend::native
