// The mutants that `contend check --bug` can plant. Each is a line of the engine or of a variant that asks
// `fault("NAME")`, and that only the checking machine can answer with yes.
#pragma once

#include <string>
#include <vector>

namespace contend {

struct Bug {
  std::string name;
  std::string axis;     // whose scenarios it meets
  std::string variant;  // of that axis, in which it is planted unless another is asked for

  // historical: it was in PostgreSQL or in a posted patch. reconstructed: the same, but the exact step is a
  // guess. review: it was raised against a patch. constructed: one necessary step is removed.
  std::string origin;
  std::string summary;
};

const std::vector<Bug>& bugs();

}  // namespace contend
