// A release: a variant for every axis, with the settings that went with them. Each is one JSON file.
#pragma once

#include <string>
#include <vector>

#include "catalog/data_file.hpp"
#include "runs/plan.hpp"

namespace contend {

struct Release {
  std::string name;
  std::string summary;
  std::string base;  // that release's name; empty if there is none
  Choices variants;
  Choices settings;
  int ancestors = 0;  // the length of its chain of bases
};

// The built-in ones, each after its base.
const std::vector<Release>& releases();

// The version of PostgreSQL that a built-in release stands for: 906 for pg9.6, 1600 for pg16, and 0 for none.
int major_of(const Release& release);

bool names_a_release(const std::string& text);
bool is_release_path(const std::string& text);

// Takes a built-in release's name, or a file's path. Throws InputError.
Release find_release(const std::string& name_or_path);

// Reads an object with the keys "base", "variants" and "settings" that stands inside another file. It is
// named after its base and its changes, such as "pg9.4+clock=spinlock". The name leaves out `varied_axis`.
Release read_inline_release(const DataObject& file, const std::string& key, const std::string& varied_axis);

// Reads and checks the object "settings" of a file.
Choices read_settings(const DataObject& file);

// Merges the two. Where both have a key, `changes` wins.
inline Choices changed(const Choices& base, Choices changes) {
  changes.insert(base.begin(), base.end());
  return changes;
}

}  // namespace contend
