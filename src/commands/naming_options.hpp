// --title and --label, which name a result and its columns in tables and charts.
#pragma once

#include "commands/command.hpp"
#include "result/provenance.hpp"

namespace contend::cli {

class NamingOptions {
 public:
  void add_options(std::vector<Option>& options);

  bool is_given() const { return title_ || !labels_.empty(); }

  // Records the names. Throws InputError if a label is for none of the columns, or is not unique.
  void apply(Provenance& provenance, const std::vector<std::string>& columns) const;

 private:
  std::optional<std::string> title_;
  std::vector<std::string> labels_;
};

}  // namespace contend::cli
