// Finds operations of which the compiler has left nothing, because their results are not used.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <set>

#include "instrument/image.hpp"

namespace contend::subjects {

// The definition must come from a file that was compiled plainly.
bool has_empty_operation(const abi::Definition& definition);

// Instrumented code is never empty. So when a simulation sees no work, the file is compiled plainly to tell
// whether there is none.
class EmptyOperations {
 public:
  explicit EmptyOperations(std::function<instrument::CompiledFile()> compile_plainly)
      : compile_plainly_(std::move(compile_plainly)) {}

  // Several threads may call this at once. Only the first call compiles.
  bool contains(const std::string& subject);

 private:
  std::function<instrument::CompiledFile()> compile_plainly_;
  std::mutex compiling_;
  std::optional<std::set<std::string>> subjects_;
};

}  // namespace contend::subjects
