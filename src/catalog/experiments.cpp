#include "catalog/experiments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/embedded_file.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/names.hpp"

namespace contend {

std::span<const EmbeddedFile> built_in_experiment_files();

namespace {

Experiment read_experiment(const EmbeddedFile& embedded) {
  const DataObject file = DataObject::parse(
      embedded.text, "experiment",
      {"name", "summary", "columns", "release", "settings", "advice", "baseline", "discussion"});
  Experiment experiment{file.text("name"),
                        file.text("summary"),
                        nullptr,
                        file.texts("columns"),
                        read_inline_release(file, "release", file.text("name")),
                        read_settings(file),
                        file.text("advice"),
                        file.text("baseline")};
  if (experiment.variants.empty()) experiment.variants = names_of(releases());
  if (file.has("discussion")) {
    const DataObject discussion =
        file.object("discussion", {"table", "machine", "clients", "finding", "advice"});
    experiment.discussion = {discussion.text("table"), discussion.text("machine"),
                             discussion.list("clients").get<std::vector<int>>(), discussion.text("finding"),
                             discussion.text("advice")};
  }
  return experiment;
}

Experiment default_experiment(const Axis& axis, Experiment like) {
  like.name = axis.name;
  like.summary = axis.summary;
  like.variants = {axis.oldest.name};
  for (const VariantInfo& info : axis.variants) {
    if (info.name != axis.oldest.name) like.variants.push_back(info.name);
  }
  return like;
}

}  // namespace

const std::vector<Experiment>& experiments() {
  static const std::vector<Experiment> list = [] {
    std::vector<Experiment> all;
    for (const EmbeddedFile& file : built_in_experiment_files()) all.push_back(read_experiment(file));
    for (const Axis& axis : axes()) {
      auto own = std::ranges::find(all, axis.name, &Experiment::name);
      if (own == all.end())
        own = all.insert(own, default_experiment(axis, find_named("experiment", "release", all)));
      own->axis = &axis;
    }
    return all;
  }();
  return list;
}

void reject_published_machine(const std::string& what) {
  std::vector<std::string> names;
  for (const Experiment& experiment : experiments()) {
    if (experiment.discussion) names.push_back(experiment.name);
  }
  throw InputError(
      fmt::format("{} has no published machine. Only these experiments have one, in `sweep` and "
                  "`profile`: {}. Give a machine that `contend list machines` names",
                  what, fmt::join(names, ", ")));
}

}  // namespace contend
