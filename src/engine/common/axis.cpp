#include "engine/common/axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "support/errors.hpp"
#include "support/names.hpp"

namespace contend {
namespace {

struct Registrations {
  std::vector<Axis> axes;
  std::vector<WorkloadInfo> workloads;
  std::vector<std::pair<std::string, PluginFactory>> factories;
  std::map<std::string, std::string> places;  // where each name was first claimed
  std::string clash;
};

// Registering happens before main(), where an exception could not be reported.
Registrations& registrations() {
  static Registrations all;
  return all;
}

// Finds or adds the item. The list stays in order of name, so that nothing depends on the order of linking.
template <class Item>
Item& item_named(std::vector<Item>& items, const std::string& name) {
  const auto place = std::ranges::lower_bound(items, name, {}, &Item::name);
  return place != items.end() && place->name == name ? *place : *items.insert(place, {name});
}

}  // namespace

bool claim_name(const std::string& what, Site site) {
  const std::string place = fmt::format("{}:{}", site.file_name(), site.line());
  const auto [first, is_new] = registrations().places.try_emplace(what, place);
  if (first->second != place)
    registrations().clash =
        fmt::format("the {} is declared twice, at {} and at {}; rename one", what, first->second, place);
  return is_new;
}

void require_unique_names() {
  if (!registrations().clash.empty()) throw InputError(registrations().clash);
}

RegisterAxis::RegisterAxis(Axis axis, Site site) {
  claim_name(fmt::format("axis '{}'", axis.name), site);
  Axis& entry = item_named(registrations().axes, axis.name);
  axis.variants = std::move(entry.variants);
  axis.is_extension = entry.is_extension;
  entry = std::move(axis);
}

Plugin::~Plugin() = default;

void register_plugin(const VariantInfo& info, const PluginFactory& factory, Site site) {
  Registrations& all = registrations();
  all.factories.emplace_back(info.name, factory);
  if (factory.axis == std::string_view(kWorkloadAxis)) {
    if (claim_name(fmt::format("workload '{}'", info.name), site))
      item_named(all.workloads, info.name) = info;
  } else if (claim_name(fmt::format("{} variant '{}'", factory.axis, info.name), site)) {
    Axis& axis = item_named(all.axes, factory.axis);
    axis.is_extension = factory.is_extension;
    item_named(axis.variants, info.name) = info;
  }
}

Plugin* make_plugin(std::string_view machine, std::string_view axis, const VariantChoice& choice,
                    void* host) {
  for (const auto& [name, factory] : registrations().factories) {
    if (name == choice.name && factory.axis == axis && factory.machine == machine)
      return factory.make(host, choice.parameter);
  }
  throw InputError(
      fmt::format("there is no {} '{}'; `contend list` names those that exist", axis, choice.name));
}

const std::vector<Axis>& axes() {
  require_unique_names();
  return registrations().axes;
}

const std::vector<WorkloadInfo>& workloads() {
  require_unique_names();
  return registrations().workloads;
}

const Axis& axis_named(std::string_view name) { return find_named("axis", name, axes()); }

const VariantChoice& chosen_variant(const EngineConfig& config, std::string_view axis) {
  const auto chosen = config.variants.find(axis);
  return chosen != config.variants.end() ? chosen->second : axis_named(axis).oldest;
}

}  // namespace contend
