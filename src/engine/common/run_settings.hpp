// The settings that code outside the engine also reads or sets.
#pragma once

#include "engine/common/setting.hpp"

namespace contend {

// A workload, or a mix such as select-only@9,mine.json@1. The catalog reads the files.
struct WorkloadList {
  using Value = std::vector<WorkloadShare>;

  static Value parse(const std::string& name, const std::string& text);
  static std::string format(const Value& shares);
  static bool is_path(const std::string& name);
};

extern const Setting<WorkloadList> kWorkload;
extern const Setting<Integer> kScale;
extern const Setting<Integer> kChildren;
extern const Setting<Integer> kIdle;
extern const Setting<Time> kWork;
extern const Setting<Integer> kRate;
extern const Setting<Time> kThink;
extern const Setting<OneOf<Handoff>> kHandoff;
extern const Setting<Time> kStallTimeout;
extern const Setting<Size> kSharedBuffers;

}  // namespace contend
