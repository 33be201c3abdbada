#include "catalog/experiments.hpp"

#include <algorithm>

#include "support/embedded_file.hpp"
#include "support/names.hpp"

namespace contend {

std::span<const EmbeddedFile> built_in_experiment_files();

namespace {

Experiment read_experiment(const EmbeddedFile& embedded) {
  const DataObject file = DataObject::parse(embedded.text, "experiment",
                                            {"name", "summary", "columns", "release", "settings", "advice"});
  Experiment experiment{file.text("name"),
                        file.text("summary"),
                        nullptr,
                        file.texts("columns"),
                        read_inline_release(file, "release", file.text("name")),
                        read_settings(file),
                        file.text("advice")};
  if (experiment.variants.empty()) experiment.variants = names_of(releases());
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

}  // namespace contend
