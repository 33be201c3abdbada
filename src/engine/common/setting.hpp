// A setting of --set. It is one declaration beside the code that reads it, in a variant or a workload too:
//
//   const Setting kRetries("retries", Integer{0, 100}, 3, "how often to try again before sleeping");
//   ...
//   retries_ = core.config[kRetries];
//
// Read it while the engine is built, since reading searches by name. In place of a default, the third
// argument may name a field of EngineConfig. The value goes there, and its initializer is the default.
#pragma once

#include <functional>
#include <type_traits>
#include <vector>

#include "engine/common/config.hpp"
#include "machine/access.hpp"
#include "support/units.hpp"

namespace contend {

// ---- The types of values. `parse` throws an InputError that names the setting.

struct Integer {
  using Value = int;
  int min;
  int max;

  int parse(const std::string& name, const std::string& text) const {
    return static_cast<int>(parse_integer(name, text, min, max));
  }
  static std::string format(int value);
};

struct PowerOfTwo : Integer {
  int parse(const std::string& name, const std::string& text) const;
};

// A size such as 128MB. The value counts whole multiples of `unit` bytes.
struct Size {
  using Value = std::uint64_t;
  Value min_bytes;
  Value max_bytes;
  Value unit = 1;

  Value parse(const std::string& name, const std::string& text) const {
    return parse_bytes(name, text, min_bytes, max_bytes) / unit;
  }
  std::string format(Value value) const { return format_bytes(value * unit); }
};

struct Time {
  using Value = Duration;
  Duration min;
  Duration max;

  Duration parse(const std::string& name, const std::string& text) const {
    return parse_duration(name, text, min, max);
  }
  static std::string format(Duration value) { return format_duration(value); }
};

struct OnOff {
  using Value = bool;

  static bool parse(const std::string& name, const std::string& text) { return parse_switch(name, text); }
  static std::string format(bool value) { return value ? "on" : "off"; }
};

std::size_t parse_word(const std::string& name, const std::string& text,
                       const std::vector<std::string>& words);

// The words stand for the values 0, 1, 2 and so on of an enum or a bool.
template <class Enum>
struct OneOf {
  using Value = Enum;
  std::vector<std::string> words;

  Enum parse(const std::string& name, const std::string& text) const {
    return static_cast<Enum>(parse_word(name, text, words));
  }
  std::string format(Enum value) const { return words.at(static_cast<std::size_t>(value)); }
};

// ---- Declaring a setting

// `derived`: the default follows from other settings or from the machine, and the meaning says how.
enum class Default { fixed, derived };

class AnySetting {
 public:
  AnySetting(const AnySetting&) = delete;
  AnySetting& operator=(const AnySetting&) = delete;

  virtual std::any parse(const std::string& text) const = 0;
  virtual void store(const std::any& value, EngineConfig& config) const = 0;
  virtual std::string format_default() const = 0;

  const std::string name;
  const char* const meaning;
  const Default kind_of_default;

 protected:
  AnySetting(const char* setting_name, const char* setting_meaning, Default kind, Site site);
  ~AnySetting();
};

// By name. Throws InputError if a name was declared twice.
const std::map<std::string, const AnySetting*>& all_settings();
std::vector<std::string> setting_names();

template <class Type>
class Setting final : public AnySetting {
 public:
  using Value = typename Type::Value;

  Setting(const char* setting_name, Type value_type, Value default_value, const char* what,
          Default kind = Default::fixed, Site site = Site::current())
      : AnySetting(setting_name, what, kind, site), type(std::move(value_type)), initial(default_value) {}

  template <class Owner, class Field>
  Setting(const char* setting_name, Type value_type, Field Owner::*field, const char* what,
          Default kind = Default::fixed, Site site = Site::current())
      : Setting(setting_name, std::move(value_type), static_cast<Value>(Owner().*field), what, kind, site) {
    store_ = [field](const Value& value, EngineConfig& config) {
      part_of<Owner>(config).*field = static_cast<Field>(value);
    };
  }

  std::any parse(const std::string& text) const override { return boxed(type.parse(name, text)); }
  void store(const std::any& value, EngineConfig& config) const override {
    if (store_) store_(unboxed(value), config);
  }
  std::string format_default() const override { return type.format(initial); }

  static std::any boxed(const Value& value) { return static_cast<Boxed>(value); }
  static Value unboxed(const std::any& value) { return static_cast<Value>(std::any_cast<Boxed>(value)); }

  const Type type;
  const Value initial;

 private:
  // A variant's enum is a different type on each machine.
  using Boxed = std::conditional_t<std::is_enum_v<Value>, int, Value>;

  template <class Owner>
  static Owner& part_of(EngineConfig& config) {
    return std::get<Owner&>(std::tie(config, config.wal, config.costs));
  }

  std::function<void(const Value&, EngineConfig&)> store_;
};

}  // namespace contend
