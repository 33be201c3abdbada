#include "engine/common/setting.hpp"

#include <fmt/format.h>

#include <bit>

#include "engine/common/axis.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

std::map<std::string, const AnySetting*>& declared() {
  static std::map<std::string, const AnySetting*> settings;
  return settings;
}

}  // namespace

std::string Integer::format(int value) { return std::to_string(value); }

int PowerOfTwo::parse(const std::string& name, const std::string& text) const {
  const int value = Integer::parse(name, text);
  const auto bits = static_cast<unsigned>(value);
  if (std::has_single_bit(bits)) return value;
  throw InputError(fmt::format("{}: {} is not a power of two; take {} or {}", name, value,
                               std::bit_floor(bits), std::bit_ceil(bits)));
}

std::size_t parse_word(const std::string& name, const std::string& text,
                       const std::vector<std::string>& words) {
  return choose_name("value for " + name, to_lower(text), words);
}

AnySetting::AnySetting(const char* setting_name, const char* setting_meaning, Default kind, Site site)
    : name(setting_name), meaning(setting_meaning), kind_of_default(kind) {
  if (claim_name(fmt::format("setting '{}'", name), site)) declared()[name] = this;
}

AnySetting::~AnySetting() = default;

const std::map<std::string, const AnySetting*>& all_settings() {
  require_unique_names();
  return declared();
}

std::vector<std::string> setting_names() {
  std::vector<std::string> names;
  for (const auto& [name, setting] : all_settings()) names.push_back(name);
  return names;
}

void Settings::parse(const std::string& name, const std::string& text) {
  choose_name("setting", name, setting_names());
  const AnySetting* setting = all_settings().at(name);
  values_[name] = {setting, text, setting->parse(text)};
}

const std::any* Settings::find(const AnySetting& setting) const {
  const auto found = values_.find(setting.name);
  return found != values_.end() ? &found->second.value : nullptr;
}

std::map<std::string, std::string> Settings::texts() const {
  std::map<std::string, std::string> texts;
  for (const auto& [name, given] : values_) texts[name] = given.text;
  return texts;
}

void Settings::apply_to(EngineConfig& config) const {
  for (const auto& [name, given] : values_) given.setting->store(given.value, config);
  config.settings = *this;
}

}  // namespace contend
