// A command of the binary. Each is one file that registers itself; only main.cpp knows the parser library.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "support/errors.hpp"

namespace contend::cli {

struct Option {
  // bool: a flag. string: has a default, or as a positional is required. vector: may be repeated.
  using Target = std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*>;

  std::string names;  // "--clients", "-P,--progress", or a positional: "EXPERIMENT"
  std::string value;  // what help calls the value; in brackets if it is optional and attached: "[=EVENT,...]"
  std::string help;
  Target target;
};

class Command {
 public:
  virtual ~Command() = default;

  virtual std::vector<Option> options() = 0;

  // What help shows below the options: examples, limits.
  virtual std::string notes() const { return {}; }

  // For a command whose arguments belong to another parser: where to put all of them, unparsed.
  virtual std::vector<std::string>* raw_arguments() { return nullptr; }

  virtual ExitStatus run() = 0;

  // The command line as typed, starting with "contend".
  std::vector<std::string> command_line;
};

struct CommandEntry {
  std::string name;
  std::string summary;
  std::function<std::unique_ptr<Command>()> make;
};

inline std::vector<CommandEntry>& commands() {
  static std::vector<CommandEntry> entries;
  return entries;
}

template <class Type>
struct RegisterCommand {
  RegisterCommand(std::string name, std::string summary) {
    commands().push_back({std::move(name), std::move(summary), [] { return std::make_unique<Type>(); }});
  }
};

}  // namespace contend::cli
