#include "catalog/releases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "catalog/combination.hpp"
#include "engine/common/setting.hpp"
#include "support/embedded_file.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend {

std::span<const EmbeddedFile> built_in_release_files();

namespace {

namespace fs = std::filesystem;

constexpr int kMaxAncestors = 64;

Release load(const std::string& name_or_path, int depth);

// A base that is a path is relative to `folder`.
Release read_release(const DataObject& object, const fs::path& folder, int depth) {
  Release release;
  for (const Axis& axis : axes()) release.variants[axis.name] = spelling_of(axis.oldest);
  if (const std::string base = object.text("base"); !base.empty()) {
    release = load(is_release_path(base) ? (folder / base).string() : to_lower(base), depth + 1);
    release.base = release.name;
    ++release.ancestors;
  }
  for (const auto& [axis, variant] : object.choices("variants", names_of(axes()))) {
    parse_variant(axis_named(axis), variant, {});
    release.variants[axis] = variant;
  }
  release.settings = changed(release.settings, read_settings(object));
  return release;
}

Release load(const std::string& name_or_path, int depth) {
  if (depth > kMaxAncestors)
    throw InputError(
        fmt::format("its \"base\" leads through more than {} releases; remove the cycle", kMaxAncestors));
  const bool is_path = is_release_path(name_or_path);
  const std::string text =
      is_path ? read_user_text(name_or_path)
              : std::string(find_named("release", name_or_path, built_in_release_files()).text);
  try {
    const DataObject file =
        DataObject::parse(text, "release", {"name", "summary", "base", "variants", "settings"});
    Release release = read_release(file, fs::path(name_or_path).parent_path(), depth);
    release.name = file.text("name");
    if (release.name.empty()) release.name = fs::path(name_or_path).stem();
    release.summary = file.text("summary");
    return release;
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find(name_or_path + ": ") != std::string_view::npos) throw;
    throw InputError(fmt::format("{}: {}", name_or_path, error.what()));
  }
}

}  // namespace

const std::vector<Release>& releases() {
  static const std::vector<Release> list = [] {
    std::vector<Release> loaded;
    for (const std::string& name : names_of(built_in_release_files())) {
      Release release = load(name, 0);
      loaded.insert(std::ranges::upper_bound(loaded, release.ancestors, {}, &Release::ancestors),
                    std::move(release));
    }
    return loaded;
  }();
  return list;
}

int major_of(const Release& release) {
  int major = 0;
  int minor = 0;
  std::sscanf(release.name.c_str(), "pg%d.%d", &major, &minor);
  return 100 * major + minor;
}

bool is_release_path(const std::string& text) {
  return text.find('/') != std::string::npos || to_lower(text).ends_with(".json");
}

bool names_a_release(const std::string& text) {
  return is_release_path(text) || std::ranges::count(built_in_release_files(), text, &EmbeddedFile::name) > 0;
}

Release find_release(const std::string& name_or_path) { return load(name_or_path, 0); }

Release read_inline_release(const DataObject& file, const std::string& key, const std::string& varied_axis) {
  const DataObject object = file.object(key, {"base", "variants", "settings"});
  Release release = read_release(object, {}, 0);
  for (const Choices& changes : {object.choices("variants", names_of(axes())), read_settings(object)}) {
    for (const auto& [name, value] : changes) {
      if (name != varied_axis) release.name += fmt::format("+{}={}", name, value);
    }
  }
  return release;
}

Choices read_settings(const DataObject& file) {
  const Choices settings = file.choices("settings", setting_names());
  for (const auto& [name, text] : settings) Settings().parse(name, text);
  return settings;
}

}  // namespace contend
