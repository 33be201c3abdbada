#include "catalog/data_file.hpp"

#include <fmt/format.h>

#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/json_text.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "support/user_file.hpp"

namespace contend {
namespace {

std::string as_typed(const Json& value, const std::string& key) {
  if (value.is_string()) return std::string(trim(value.get_ref<const std::string&>()));
  if (value.is_boolean()) return value.get<bool>() ? "on" : "off";
  if (value.is_number()) return fmt::format("{}", value.get<double>());
  throw InputError(fmt::format("'{}' must be text in quotes, or a number", key));
}

}  // namespace

DataObject::DataObject(const Json& object, const std::string& what, const Keys& known) {
  if (!object.is_object()) throw InputError(fmt::format("{} must be a JSON object, in braces", what));
  Json checked = Json::object();
  for (const auto& [typed, value] : object.items()) {
    const std::string key = to_lower(trim(typed));
    choose_name("key of " + what, key, known);
    if (checked.contains(key)) throw InputError(fmt::format("{} has '{}' twice; keep one", what, key));
    checked[key] = value;
  }
  json_ = std::make_shared<const Json>(std::move(checked));
}

DataObject DataObject::document(const Json& object, const std::string& kind, Keys known) {
  known.insert(known.end(), {"$schema", "format", "version"});
  // The format is checked first, since a file of another kind would only be told that its keys are unknown.
  for (const auto& [key, value] : object.items()) {
    if (to_lower(trim(key)) != "format" || value.is_null() ||
        to_lower(as_typed(value, key)) == "contend-" + kind)
      continue;
    throw InputError(
        fmt::format("this is a '{}', not a {} file; `contend list {}s NAME` prints one to start from",
                    abbreviate(as_typed(value, key)), kind, kind));
  }
  DataObject file(object, "the file", known);
  if (file.has("version") && file.number("version", "version") > 1)
    throw InputError(
        fmt::format("the file has version {}, and this contend reads up to 1; use a newer contend",
                    file.text("version")));
  return file;
}

DataObject DataObject::parse(std::string_view text, const std::string& kind, const Keys& known) {
  return document(parse_user_json(text, "the file"), kind, known);
}

bool DataObject::has(const std::string& key) const {
  return json_->contains(key) && !json_->at(key).is_null();
}
bool DataObject::lists(const std::string& key) const { return json_->contains(key); }
bool DataObject::has_object(const std::string& key) const { return has(key) && json_->at(key).is_object(); }

std::string DataObject::text(const std::string& key, const std::string& otherwise) const {
  return has(key) ? as_typed(json_->at(key), key) : otherwise;
}

std::vector<std::string> DataObject::texts(const std::string& key) const {
  std::vector<std::string> texts;
  if (!has(key)) return texts;
  for (const Json& item : json_->at(key)) texts.push_back(as_typed(item, key));
  return texts;
}

DataObject DataObject::object(const std::string& key, const Keys& known) const {
  return {has(key) ? json_->at(key) : Json::object(), '"' + key + '"', known};
}

std::map<std::string, std::string> DataObject::choices(const std::string& key, const Keys& known) const {
  const DataObject inner = object(key, known);
  std::map<std::string, std::string> choices;
  for (const auto& [name, value] : inner.json_->items()) choices[name] = as_typed(value, name);
  return choices;
}

const Json& DataObject::list(const std::string& key) const {
  static const Json kEmpty = Json::array();
  if (!has(key)) return kEmpty;
  if (!json_->at(key).is_array())
    throw InputError(fmt::format("'{}' must be a list, in square brackets", key));
  return json_->at(key);
}

// A number may be in quotes, and then have a decimal comma unless that could be a separator of thousands.
double DataObject::number(const std::string& key, const std::string& what) const {
  const Json& value = json_->at(key);
  std::string text = value.is_string() ? value.get<std::string>() : json_line(value);
  const std::size_t comma = text.find(',');
  if (comma != std::string::npos && (trim(text.substr(comma + 1)).size() != 3 || text.starts_with("0,")))
    text[comma] = '.';
  try {
    return parse_number(what, text, -1e15, 1e15);
  } catch (const InputError&) {
    throw InputError(
        fmt::format("{} is {}; give a number, such as 2 or 1.5", what, abbreviate(json_line(value))));
  }
}

}  // namespace contend
