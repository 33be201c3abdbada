#include "result/naming.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend {

// A column's name may have an equals sign in it, so the longest name that fits is meant.
void Naming::apply(Provenance& provenance, const std::vector<std::string>& columns) const {
  if (title) provenance.title = trim(*title);
  for (const std::string& label : labels) {
    std::string meant;
    for (const std::string& column : columns) {
      if (label.starts_with(column + '=') && column.size() > meant.size()) meant = column;
    }
    if (meant.empty() || trim(label.substr(meant.size() + 1)).empty()) {
      throw InputError(fmt::format("--label {} is not COLUMN=TEXT; the columns are {}", abbreviate(label),
                                   abbreviate(fmt::format("{}", fmt::join(columns, ", ")))));
    }
    provenance.labels[meant] = trim(label.substr(meant.size() + 1));
  }
  std::set<std::string> shown;
  for (const std::string& column : columns) {
    const std::string& name = provenance.labels.contains(column) ? provenance.labels[column] : column;
    if (!shown.insert(name).second)
      throw InputError(
          fmt::format("two columns would be called {}; give each a --label of its own", abbreviate(name)));
  }
}

}  // namespace contend
