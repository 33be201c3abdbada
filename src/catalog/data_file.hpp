// Reading the JSON files that describe machines, releases and experiments, as people type them.
#pragma once

#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace contend {

// A JSON object whose keys may be in any letter case. A value of the wrong type throws InputError.
class DataObject {
 public:
  using Keys = std::vector<std::string>;

  // Keys that are not `known` are refused, because a misspelt one would otherwise be ignored in silence.
  DataObject(const nlohmann::ordered_json& object, const std::string& what, const Keys& known);

  // A whole file of the format "contend-KIND", version 1. It may have "format" and "version" besides `known`.
  static DataObject document(const nlohmann::ordered_json& object, const std::string& kind, Keys known);
  static DataObject parse(std::string_view text, const std::string& kind, const Keys& known);

  bool has(const std::string& key) const;    // the key is present and not null
  bool lists(const std::string& key) const;  // the key is present, even if null
  bool has_object(const std::string& key) const;

  // A key that is absent gives an empty value.
  std::string text(const std::string& key, const std::string& otherwise = "") const;
  std::vector<std::string> texts(const std::string& key) const;
  DataObject object(const std::string& key, const Keys& known) const;
  // An object of plain values, each as it would be typed on the command line.
  std::map<std::string, std::string> choices(const std::string& key, const Keys& known) const;

  // A list, whose items the caller checks.
  const nlohmann::ordered_json& list(const std::string& key) const;

  // `what` names it in a message.
  double number(const std::string& key, const std::string& what) const;

 private:
  std::shared_ptr<const nlohmann::ordered_json> json_;
};

}  // namespace contend
