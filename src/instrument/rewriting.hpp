// The passes that the compiler's assembly goes through, for the simulator or for the checker.
#pragma once

#include <string>
#include <vector>

#include "instrument/compiler.hpp"

namespace contend::instrument {

// It changes whenever the passes do, so that the cache does not keep their old output.
std::string rewriting_version();

class Rewriting {
 public:
  explicit Rewriting(Purpose purpose);

  void add_unit(const std::string& assembly, std::string_view preprocessed);

  // Returns the assembly of each unit, and of one more that exports what an Image needs. Gives the file its
  // coverage and its remarks.
  std::vector<std::string> finish(CompiledFile& file);

 private:
  Purpose purpose_;
  std::shared_ptr<Coverage> coverage_;
  std::vector<std::string> units_;
  bool has_main_ = false;
  bool has_assembly_ = false;
  bool predates_atomics_ = false;  // It orders its accesses as code had to before C11.
};

}  // namespace contend::instrument
