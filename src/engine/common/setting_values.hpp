// The values that a run gives to settings. Each is parsed once, and kept both typed and as it was written.
#pragma once

#include <any>
#include <map>
#include <string>

namespace contend {

struct EngineConfig;
class AnySetting;
template <class Type>
class Setting;

class Settings {
 public:
  // Throws InputError for an unknown name, or a value that the setting does not take.
  void parse(const std::string& name, const std::string& text);

  template <class Type>
  void set(const Setting<Type>& setting, const typename Type::Value& value) {
    values_[setting.name] = {&setting, setting.type.format(value), Setting<Type>::boxed(value)};
  }

  // The value that was given, or else the default.
  template <class Type>
  typename Type::Value operator[](const Setting<Type>& setting) const {
    const std::any* given = find(setting);
    return given != nullptr ? Setting<Type>::unboxed(*given) : setting.initial;
  }

  bool has(const AnySetting& setting) const { return find(setting) != nullptr; }
  std::map<std::string, std::string> texts() const;

  // Stores each value that was given in its field of the configuration, and all of them in `config.settings`.
  void apply_to(EngineConfig& config) const;

 private:
  struct Given {
    const AnySetting* setting;
    std::string text;
    std::any value;
  };

  const std::any* find(const AnySetting& setting) const;

  std::map<std::string, Given> values_;
};

}  // namespace contend
