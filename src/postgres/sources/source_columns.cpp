#include "postgres/sources/source_columns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <regex>

#include "postgres/sources/distribution.hpp"
#include "postgres/sources/edits.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/key_value.hpp"
#include "support/names.hpp"
#include "support/quoted_list.hpp"

namespace contend::postgres {
namespace {

constexpr std::size_t kMaxSourceColumns = 64;
constexpr std::size_t kMaxMacroBytes = 100;

struct NamedPlace {
  std::string name;  // empty if the user gave none
  std::string place;
};

struct Macro {
  std::string name;
  std::vector<std::string> values;
};

NamedPlace parse_named_place(const char* option, const std::string& argument) {
  const auto [name, place] = split_key_value(argument);
  std::error_code error;
  if (!place || name.find('/') != std::string::npos || std::filesystem::exists(argument, error))
    return {"", argument};
  check_build_name(option, name);
  return {name, *place};
}

Macro parse_macro(const std::string& argument) {
  const auto [name, list] = split_key_value(argument);
  if (!list || name.size() > kMaxMacroBytes || !std::regex_match(name, std::regex("[A-Za-z_]\\w*"))) {
    throw InputError(fmt::format("--define: '{}' is not NAME=A,B, such as NUM_XLOGINSERT_LOCKS=8,64",
                                 abbreviate(argument)));
  }
  Macro macro{name};
  for (const std::string& item : split_quoted("--define " + name, *list)) {
    const std::string value = unquoted(item);
    // Anything that could end the directive or open a comment would change more than the macro.
    if (value.empty() || value != abbreviate(value) || value.ends_with('\\') ||
        value.find("/*") != std::string::npos) {
      throw InputError(
          fmt::format("--define {}: '{}' cannot be its value; give a short expression on one line", name,
                      abbreviate(value)));
    }
    if (std::ranges::count(macro.values, value) > 0)
      throw InputError(
          fmt::format("--define {} lists {} twice; to measure the noise, give --control", name, value));
    macro.values.push_back(value);
  }
  return macro;
}

std::vector<Macro> parse_macros(const Request& request) {
  std::vector<Macro> macros;
  std::size_t columns = std::max<std::size_t>(request.sources.size(), 1) + request.patches.size();
  for (const std::string& argument : request.defines) {
    const Macro& macro = macros.emplace_back(parse_macro(argument));
    if (std::ranges::count(macros, macro.name, &Macro::name) > 1)
      throw InputError(fmt::format("--define {0} is given twice; list its values as {0}=A,B", macro.name));
    if ((columns *= macro.values.size()) > kMaxSourceColumns)
      throw InputError(
          fmt::format("--define makes more than {} builds; list fewer values", kMaxSourceColumns));
  }
  return macros;
}

// Takes the first of the candidates that is free.
SourceColumn named_column(const Source& source, const char* option,
                          const std::vector<std::string>& candidates, std::vector<std::string>& taken) {
  for (const std::string& name : candidates) {
    if (std::ranges::count(taken, name) > 0) continue;
    check_build_name(option, name);
    taken.push_back(name);
    return {
        {.name = name, .family = name, .facts = {.revision = source.revision}}, source.tree, source.release};
  }
  throw InputError(fmt::format("two builds are called '{}'; name each, as in {} NAME=PATH",
                               abbreviate(candidates.back()), option));
}

std::string stem_of_patch(const std::string& place) {
  Path path = std::filesystem::absolute(expand_home(place)).lexically_normal();
  if (place == "-" || !std::filesystem::is_regular_file(path)) {
    if (!std::filesystem::is_directory(path)) return "patched";
    return (path.has_filename() ? path : path.parent_path()).filename();
  }
  return path.extension() == ".gz" ? path.stem().stem() : path.stem();
}

[[noreturn]] void reject_macro(const std::string& macro, const SourceColumn& column,
                               const SourceStore& store) {
  std::vector<std::string> nearest = nearest_names(macro, macros_in(column.tree, store));
  nearest.resize(std::min<std::size_t>(nearest.size(), 3));
  throw InputError(
      fmt::format("--define: {} (PostgreSQL {}) has no `#define {}`. {}A macro that configure sets, such as "
                  "BLCKSZ, needs a "
                  "build of your own and --build.",
                  column.build.family, column.release, macro,
                  nearest.empty() ? "" : fmt::format("Did you mean {}? ", fmt::join(nearest, " or "))));
}

// A macro that only a patch introduces leaves the columns without it as they are.
std::vector<SourceColumn> cross_with_macro(const std::vector<SourceColumn>& columns, const Macro& macro,
                                           SourceStore& store) {
  std::vector<std::optional<std::string>> files;
  bool is_introduced = false;
  for (const SourceColumn& column : columns) {
    files.push_back(file_defining(macro.name, column.tree, column.build.family, store));
    is_introduced |= !files.front() && files.back() && !column.build.facts.patches.empty();
  }
  std::vector<SourceColumn> crossed;
  for (const std::string& value : macro.values) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (!files[i] && !is_introduced) reject_macro(macro.name, columns[i], store);
      if (!files[i] && value != macro.values.front()) continue;
      SourceColumn& column = crossed.emplace_back(columns[i]);
      if (!files[i]) continue;
      column.tree = redefine(column.tree, *files[i], macro.name, value, store);
      column.build.facts.defines[macro.name] = value;
      if (macro.values.size() > 1) column.build.name += fmt::format(" {}={}", macro.name, value);
    }
  }
  return crossed;
}

void define_by_default(SourceColumn& column, const Request& request, const TreeId& unpatched,
                       SourceStore& store) {
  const TreeId as_given = column.tree;
  for (const auto& [macro, value] : request.default_defines) {
    const auto file = file_defining_alike(macro, as_given,
                                          column.build.facts.patches.empty() ? as_given : unpatched, store);
    if (!file || column.build.facts.defines.contains(macro)) continue;
    column.tree = redefine(column.tree, *file, macro, value, store);
    column.build.facts.defines[macro] = value;
  }
}

}  // namespace

std::vector<SourceColumn> plan_source_columns(const Request& request, std::vector<std::string> taken,
                                              SourceStore& store, Cache& cache) {
  // Everything that is quick to check comes before a download.
  const std::vector<Macro> macros = parse_macros(request);
  std::vector<std::pair<std::string, std::vector<PatchFile>>> patches;
  for (const std::string& argument : request.patches) {
    const auto [name, place] = parse_named_place("--patch", argument);
    std::vector<PatchFile> files = read_patch_files(place, store.workspace());
    patches.emplace_back(name.empty() ? stem_of_patch(place) : name, std::move(files));
  }
  std::vector<NamedPlace> places;
  for (const std::string& argument : request.sources)
    places.push_back(parse_named_place("--source", argument));
  if (places.empty()) places.push_back({"", distribution_tarball(cache, store.workspace())});

  std::vector<Source> sources;
  for (const NamedPlace& place : places) sources.push_back(read_source(place.place, store));
  const auto usual_name = [](const Source& source) {
    return default_build_name(major_version("(PostgreSQL) " + source.release));
  };
  std::vector<SourceColumn> columns;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    std::vector<std::string> names{places[i].name};
    if (names.front().empty()) {
      names = {usual_name(sources[i]), request.sources.empty() ? "source" : sources[i].label};
      if (std::ranges::count(sources, names.front(), usual_name) > 1) std::swap(names.front(), names.back());
    }
    columns.push_back(named_column(sources[i], "--source", names, taken));
  }
  for (const auto& [name, files] : patches) {
    SourceColumn& column = columns.emplace_back(named_column(sources.front(), "--patch", {name}, taken));
    column.tree = apply_patches(sources.front(), files, store);
    for (const PatchFile& file : files) column.build.facts.patches.emplace_back(file.name, file.sha256);
    if (store.content_of(column.tree) != store.content_of(sources.front().tree)) continue;
    throw InputError(
        fmt::format("--patch: {} changes nothing in src, contrib or configure, so its column would equal "
                    "the first; to measure the noise, give --control",
                    name));
  }
  for (const Macro& macro : macros) columns = cross_with_macro(columns, macro, store);
  for (SourceColumn& column : columns) define_by_default(column, request, sources.front().tree, store);
  return columns;
}

}  // namespace contend::postgres
