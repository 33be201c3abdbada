// The title of a result and the labels of its columns, as --title and --label give them.
#pragma once

#include "result/provenance.hpp"

namespace contend {

struct Naming {
  std::optional<std::string> title;
  std::vector<std::string> labels;  // each is COLUMN=TEXT

  bool is_given() const { return title || !labels.empty(); }

  // Records the names. Throws InputError if a label is for none of the columns, or is not unique.
  void apply(Provenance& provenance, const std::vector<std::string>& columns) const;
};

}  // namespace contend
