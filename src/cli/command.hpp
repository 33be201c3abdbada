// A command of the binary, and its options. Each command is a file of this folder, which registers it.
//
// Options are plain data. main.cpp hands them to CLI11, whose header is too slow to compile anywhere else,
// and `contend describe` prints them for the manual page and the bash completion.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "support/errors.hpp"

namespace contend::cli {

// Checks an option's text and stores it as a typed value. cli/option_types.hpp makes these.
struct TypedTarget {
  std::function<void(const std::string& option, const std::string& text)> store;  // throws InputError
  std::vector<std::string> choices;  // every valid text, if there are only a few
};

struct Option {
  // A bool is a flag, a vector may be repeated, and a positional string is required.
  // std::monostate is for an option that another parser reads; see Command::has_own_parser.
  using Target = std::variant<std::monostate, bool*, std::string*, std::optional<std::string>*,
                              std::vector<std::string>*, TypedTarget>;

  struct Rules {
    bool required = false;
    std::vector<std::string> excludes;  // the options that cannot be given with this one
    std::vector<std::string> needs;     // the options that must be given with this one
    std::string listed_in;              // the topic of `contend list` that names the values, for completion
  };

  std::string names;  // "--clients", "-P,--progress", or a positional such as "EXPERIMENT"
  std::string value;  // the value's name in help: "N", or "=N" if it must be attached, or "[=N]" if optional
  std::string help;
  Target target;
  Rules rules;

  bool is_positional() const { return !names.starts_with('-'); }
  bool is_required() const {
    return rules.required || (is_positional() && std::holds_alternative<std::string*>(target));
  }
  bool has_attached_value() const { return value.starts_with('=') || value.starts_with("[="); }
  std::string long_name() const { return names.substr(names.rfind(',') + 1); }
};

class Command {
 public:
  virtual ~Command() = default;

  // Called for every command whenever contend starts, so it must be quick and must not fail.
  virtual std::vector<Option> options() = 0;

  // The examples and limits that help shows below the options.
  virtual std::string notes() const { return {}; }

  // If true, unknown arguments are allowed, and the command passes `command_line` to a parser of its own.
  virtual bool has_own_parser() const { return false; }

  virtual ExitStatus run() = 0;

  // The command line as typed, starting with "contend".
  std::vector<std::string> command_line;

  // The long names of the options that it gives.
  std::set<std::string> given_options;
};

struct CommandEntry {
  std::string name;
  std::string summary;
  std::function<std::unique_ptr<Command>()> make;
};

// Help lists the commands in this order of use, and any other after them.
inline constexpr std::array<std::string_view, 15> kOrderOfUse{
    "sweep",  "profile", "check",     "pg",     "list",      "show",  "report",  "compare",
    "import", "merge",   "reproduce", "doctor", "calibrate", "micro", "describe"};

inline std::vector<CommandEntry>& commands() {
  static std::vector<CommandEntry> entries;
  return entries;
}

template <class Type>
struct RegisterCommand {
  RegisterCommand(std::string name, std::string summary) {
    commands().push_back({std::move(name), std::move(summary), [] { return std::make_unique<Type>(); }});
    std::ranges::stable_sort(
        commands(), {}, [](const CommandEntry& entry) { return std::ranges::find(kOrderOfUse, entry.name); });
  }
};

}  // namespace contend::cli
