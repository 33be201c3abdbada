#include "experiments/experiments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/common/trial.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

constexpr int kMostVariantParameter = 16384;

// In the order of Axis.
Choices on_each_axis(const std::array<const char*, kAxisNames.size()>& variants) {
  Choices choices;
  for (std::size_t axis = 0; axis < variants.size(); ++axis) choices[kAxisNames[axis]] = variants[axis];
  return choices;
}

Choices layout(const char* buffer_partitions, const char* lock_stride, const char* content_lock,
               const char* group_clear) {
  return {{"buffer_partitions", buffer_partitions},
          {"lock_stride", lock_stride},
          {"content_lock", content_lock},
          {"group_clear", group_clear}};
}

Choices loaded(Choices settings, const char* workload, const char* scale, const char* shared_buffers) {
  settings.insert({{"workload", workload}, {"scale", scale}, {"shared_buffers", shared_buffers}});
  return settings;
}

const Choices kUpTo94 = layout("16", "32", "separate", "off");
const Choices kAsOf95 = layout("128", "32", "separate", "off");
const Choices kFrom96 = layout("128", "128", "inside", "on");

Axis axis_named(const std::string& name) {
  return static_cast<Axis>(choose_name("axis", name, {kAxisNames.begin(), kAxisNames.end()}));
}

void assign_variant(Choices& variants, const std::string& axis, const std::string& variant) {
  parse_variant(axis_named(axis), variant, 1, 1);
  variants[axis] = variant;
}

// Returns the axis.
std::string assign_pair(Choices& variants, const std::string& pair) {
  const std::vector<std::string> sides = split(pair, '=');
  if (sides.size() != 2)
    throw InputError(fmt::format("'{}' is not AXIS=VARIANT, such as clock=atomic", abbreviate(pair)));
  assign_variant(variants, sides[0], sides[1]);
  return sides[0];
}

void apply_part(Column& column, const Experiment& experiment, const std::string& part, const Choices& with) {
  const std::vector<std::string> release_names = names_of(releases());
  const bool has_axis = std::find(kAxisNames.begin(), kAxisNames.end(), experiment.name) != kAxisNames.end();
  if (part.find('=') != std::string::npos) {
    assign_pair(column.variants, part);
  } else if (has_axis && std::find(release_names.begin(), release_names.end(), part) == release_names.end()) {
    assign_variant(column.variants, experiment.name, part);
  } else {
    const Release& release = find_named("release", part, releases());
    column.variants = with;
    column.variants.insert(release.variants.begin(), release.variants.end());
    for (const auto& [key, value] : release.settings) column.settings[key] = value;
  }
}

}  // namespace

const std::vector<Experiment>& experiments() {
  static const std::vector<Experiment> list{
      {"retag",
       "one mapping partition lock or two while a buffer changes its page (2022)",
       {"two-lock", "one-lock"},
       on_each_axis({"cas", "cas", "atomic", "two-lock", "partitioned", "slots:8", "cached"}),
       loaded(kFrom96, "select-only", "100", "128MB")},
      {"clock",
       "the clock hand under a spinlock, or atomic (2014)",
       {"spinlock", "atomic"},
       on_each_axis({"xadd", "spinlocked", "spinlock", "two-lock", "single", "slots:8", "pgxact"}),
       loaded(kAsOf95, "select-only", "1000", "4GB")},
      {"freelist",
       "one free list for a hash table's entries, or many (2016)",
       {"single", "per-partition", "partitioned", "no-borrow"},
       on_each_axis({"cas", "spinlocked", "atomic", "two-lock", "single", "slots:8", "pgxact"}),
       loaded(layout("128", "128", "inside", "on"), "partition-scan", "1", "128MB")},
      {"wal",
       "one WAL insertion lock, or slots that copy in parallel (2012)",
       {"single-lock", "slots:1", "slots:7"},
       on_each_axis({"spinlocked", "spinlocked", "lwlock", "two-lock", "single", "single-lock", "pgxact"}),
       loaded(kUpTo94, "insert-1000", "1", "512MB")},
      {"snapshot",
       "what a snapshot scans, and whether it is reused (2020)",
       {"pgxact", "dense", "cached", "cached-lockfree"},
       on_each_axis({"cas", "cas", "atomic", "two-lock", "partitioned", "slots:8", "pgxact"}),
       loaded(kFrom96, "select-only", "30", "512MB")},
      {"lwlock",
       "an LWLock under a spinlock, or taken by an atomic instruction (2014)",
       {"spinlocked", "xadd", "cas"},
       on_each_axis({"spinlocked", "spinlocked", "spinlock", "two-lock", "single", "slots:8", "pgxact"}),
       loaded(kAsOf95, "select-only", "30", "512MB")},
      {"pin",
       "pinning a buffer under a spinlock, or by compare-and-swap (2016)",
       {"spinlocked", "cas"},
       on_each_axis({"cas", "spinlocked", "atomic", "two-lock", "partitioned", "slots:8", "pgxact"}),
       loaded(kFrom96, "select-only", "30", "512MB")},
      {"release", "whole configurations: PostgreSQL's releases, and the best variants here",
       names_of(releases()), find_named("release", "pg16", releases()).variants,
       loaded(kFrom96, "select-only", "100", "128MB")},
  };
  return list;
}

const std::vector<Release>& releases() {
  static const std::vector<Release> list{
      {"pg9.3", "PostgreSQL 9.3",
       on_each_axis({"spinlocked", "spinlocked", "lwlock", "two-lock", "single", "single-lock", "pgxact"}),
       kUpTo94},
      {"pg9.4", "adds WAL insertion slots",
       on_each_axis({"spinlocked", "spinlocked", "lwlock", "two-lock", "single", "slots:8", "pgxact"}),
       kUpTo94},
      {"pg9.5", "adds atomic LWLocks, the atomic clock hand and 128 buffer partitions",
       on_each_axis({"cas", "spinlocked", "atomic", "two-lock", "single", "slots:8", "pgxact"}), kAsOf95},
      {"pg9.6", "adds atomic pins, 32 free lists, padded locks and group clearing",
       on_each_axis({"cas", "cas", "atomic", "two-lock", "partitioned", "slots:8", "pgxact"}), kFrom96},
      {"pg14", "adds dense, cached snapshots",
       on_each_axis({"cas", "cas", "atomic", "two-lock", "partitioned", "slots:8", "cached"}), kFrom96},
      {"pg16", "adds one partition lock at a time",
       on_each_axis({"cas", "cas", "atomic", "victim-first", "partitioned", "slots:8", "cached"}), kFrom96},
      {"best", "the best safe variant of each axis",
       on_each_axis({"biased", "xadd", "batched", "recent", "client-cache", "adaptive", "cached-recheck"}),
       kFrom96},
  };
  return list;
}

const Catalog& catalog() { return native::engine_build().catalog(); }

const VariantInfo& variant_info(Axis axis, const std::string& text) {
  const std::string kind = fmt::format("{} variant", kAxisNames[static_cast<std::size_t>(axis)]);
  return find_named(kind, text.substr(0, text.find(':')), catalog().of(axis));
}

VariantChoice parse_variant(Axis axis, const std::string& text, int cpus, int clients) {
  const VariantInfo& info = variant_info(axis, text);
  if (text == info.name) return {info.name, info.default_parameter};
  if (info.default_parameter == 0)
    throw InputError(fmt::format("the variant {0} takes no number; write just {0}", info.name));
  const std::string parameter = text.substr(info.name.size() + 1);
  if (parameter == "cpus") return {info.name, cpus};
  if (parameter == "clients") return {info.name, clients};
  const std::string what = fmt::format("{0}:N (or {0}:cpus, {0}:clients)", info.name);
  return {info.name, static_cast<int>(parse_integer(what, parameter, 1, kMostVariantParameter))};
}

std::vector<Column> contenders(const Experiment& experiment, const std::vector<std::string>& names,
                               const std::vector<std::string>& with) {
  Choices chosen;
  for (const std::string& pair : with) {
    if (assign_pair(chosen, pair) == experiment.name) {
      throw InputError(fmt::format(
          "--with {}: this experiment varies that axis; choose its columns with --variants", pair));
    }
  }
  std::vector<Column> columns;
  for (const std::string& name : names) {
    Column column{.name = name, .variants = chosen, .settings = experiment.settings};
    column.variants.insert(experiment.fixed.begin(), experiment.fixed.end());
    for (const std::string& part : split(name, '+')) apply_part(column, experiment, part, chosen);
    // A variant that is named twice runs against itself, which shows the noise.
    const auto earlier = std::count(names.begin(), names.begin() + std::ssize(columns), name);
    if (earlier > 0) column.name += fmt::format(" #{}", earlier + 1);
    columns.push_back(std::move(column));
  }
  return columns;
}

}  // namespace contend
