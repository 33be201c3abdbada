// The axes, their variants and the workloads. Each registers itself at startup, so there is no central list.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/common/config.hpp"
#include "machine/access.hpp"

namespace contend {

struct VariantInfo {
  std::string name;
  std::string summary;
  std::string unsafe{};       // why it is not fit for use, if it is not
  int default_parameter = 0;  // above 0 for a variant that is written NAME:N
};

using WorkloadInfo = VariantInfo;

// A bug that `contend check --bug` can plant. It is a line of the engine or of a variant that calls `fault`
// with this name. That call returns true only on the checking machine.
struct Bug {
  const char* name;
  const char* variant;  // in which it is planted, unless the user asks for another
  // historical: it was in PostgreSQL or in a posted patch. reconstructed: the same, but the exact step is a
  // guess. review: it was raised against a patch. constructed: one necessary step is removed.
  const char* origin;
  const char* summary;
};

struct Axis {
  std::string name;
  std::string summary{};
  VariantChoice oldest{};  // what a release gets if it does not name this axis
  // The checker draws from these while it checks another axis. The list is fixed, so that a new variant is
  // never blamed on another axis and a replay command outlives it. An empty list means `oldest`.
  std::vector<VariantChoice> companions{};
  std::vector<Bug> bugs{};

  // Filled in as the variants register.
  std::vector<VariantInfo> variants{};
  bool is_extension = false;  // see engine/extension.hpp
};

// An axis's folder defines one of these in its axis.cpp.
struct RegisterAxis {
  explicit RegisterAxis(Axis axis, Site site = Site::current());
};

// These are in order of name. They throw InputError if a name was registered twice.
const std::vector<Axis>& axes();
const std::vector<WorkloadInfo>& workloads();
const Axis& axis_named(std::string_view name);

// The variant that `config` has on the axis.
const VariantChoice& chosen_variant(const EngineConfig& config, std::string_view axis);

// ---- Behind engine/registry.hpp

// The base of every variant and workload.
class Plugin {
 public:
  Plugin() = default;
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  virtual ~Plugin();

  std::size_t object_size = 0;
};

struct PluginFactory {
  const char* machine;
  const char* axis;  // kWorkloadAxis for a workload
  bool is_extension;
  Plugin* (*make)(void* host, int parameter);
};

inline constexpr const char* kWorkloadAxis = "workload";

void register_plugin(const VariantInfo& info, const PluginFactory& factory, Site site);
Plugin* make_plugin(std::string_view machine, std::string_view axis, const VariantChoice& choice, void* host);

// A file is compiled for each machine, and so claims its names several times. Returns true for the first
// claim. A claim from another line is an error, which `require_unique_names` then throws.
bool claim_name(const std::string& what, Site site);
void require_unique_names();

}  // namespace contend
