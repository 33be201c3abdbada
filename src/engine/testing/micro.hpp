// A micro-benchmark times one operation of an axis natively, for each variant. It is registered in the
// micro.cpp of the axis's folder.
#pragma once

#include <functional>
#include <memory>

#include "engine/engine.hpp"

namespace contend::native {

struct MicroBenchmark {
  // Each thread calls this, to do the operation `count` times.
  using Loop = std::function<void(Backend& me, std::int64_t count)>;

  const char* axis;
  const char* suffix = "";  // of its name, where an axis has several
  void (*configure)(EngineConfig&) = nullptr;
  Loop (*prepare)(Engine&) = nullptr;
};

inline std::vector<MicroBenchmark>& micro_benchmarks() {
  static std::vector<MicroBenchmark> list;
  return list;
}

// `Operation` is made from the engine, and then every thread calls it with its backend, again and again.
template <class Operation>
struct RegisterMicroBenchmark {
  explicit RegisterMicroBenchmark(MicroBenchmark benchmark) {
    benchmark.prepare = [](Engine& engine) -> MicroBenchmark::Loop {
      return [shared = std::shared_ptr<const Operation>(new Operation{engine})](Backend& me,
                                                                                std::int64_t count) {
        for (const Operation& operation = *shared; count > 0; --count) operation(me);
      };
    };
    micro_benchmarks().push_back(benchmark);
  }
};

}  // namespace contend::native
