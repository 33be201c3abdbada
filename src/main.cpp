// Parses the command line, runs one command, and turns its exception into a message and an exit status.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <new>

#include "commands/command.hpp"
#include "support/interrupt.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

namespace contend::cli {
namespace {

constexpr const char* kAbout = "Which synchronization algorithm scales better, by how much, and why.";

void declare(CLI::App& app, const Option& option) {
  if (bool* const* flag = std::get_if<bool*>(&option.target)) {
    app.add_flag(option.names, **flag, option.help);
    return;
  }
  CLI::Option* added = nullptr;
  const bool positional = !option.names.starts_with('-');
  if (auto* const* text = std::get_if<std::string*>(&option.target)) {
    added = app.add_option(option.names, **text, option.help)->required(positional);
  } else if (auto* const* list = std::get_if<std::vector<std::string>*>(&option.target)) {
    added = app.add_option(option.names, **list, option.help)->allow_extra_args(positional);
  } else {
    auto* given = std::get<std::optional<std::string>*>(option.target);
    added = app.add_option_function<std::string>(
        option.names, [given](const std::string& value) { *given = value; }, option.help);
  }
  if (!positional) added->option_text(option.value);
  added->type_name("");
}

// Answers a misspelt option with the nearest one, and a missing value with what is wanted. Takes out the
// options whose value is optional, which the parser would let swallow the next word.
std::vector<std::string> screen(const std::vector<std::string>& arguments,
                                const std::vector<Option>& options) {
  std::vector<std::string> known{"--help"};
  std::vector<const Option*> owners{nullptr};
  for (const Option& option : options) {
    for (const std::string& name : split(option.names, ',')) {
      if (!name.starts_with("--")) continue;
      known.push_back(name);
      owners.push_back(&option);
    }
  }
  std::vector<std::string> rest;
  bool only_positionals = false;
  for (const std::string& argument : arguments) {
    only_positionals = only_positionals || argument == "--";
    const std::string name = argument.substr(0, argument.find('='));
    const Option* option =
        !only_positionals && name.starts_with("--") ? owners[choose_name("option", name, known)] : nullptr;
    const std::string value = option != nullptr ? option->value : "";
    if (value.starts_with('[')) {
      *std::get<std::optional<std::string>*>(option->target) =
          argument.substr(std::min(argument.size(), name.size() + 1));
    } else if (!value.empty() && argument == name && &argument == &arguments.back()) {
      throw InputError(fmt::format("{0} needs a value: {0} {1}", name, value));
    } else {
      rest.push_back(argument);
    }
  }
  return rest;
}

// For a word too many, which may be an optional value that was not attached.
std::string hint_at_attaching(const std::vector<std::string>& typed, const std::vector<Option>& options) {
  for (const Option& option : options) {
    if (option.value.starts_with('[') && std::ranges::count(typed, option.names) > 0)
      return fmt::format("; a value is attached, as in {}{}", option.names,
                         option.value.substr(1, option.value.size() - 2));
  }
  return "";
}

void print_overview(std::FILE* stream) {
  std::vector<CommandEntry> entries = commands();
  std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
  fmt::print(stream, "{}\n\nUsage: contend COMMAND [OPTIONS]\n\nCommands:\n", kAbout);
  for (const CommandEntry& entry : entries) fmt::print(stream, "  {:<11}{}\n", entry.name, entry.summary);
  fmt::print(stream,
             "\nStart with: contend sweep retag --machine xeon-8354h-2s\n"
             "`contend COMMAND --help` describes a command, and `contend --version` this build.\n"
             "Exit status: 0 done, 1 a finding, 2 bad input, 3 the host could not do it, 130 interrupted.\n");
}

ExitStatus dispatch(std::vector<std::string> arguments) {
  if (arguments.size() == 2 && arguments[0] == "help") arguments = {arguments[1], "--help"};
  if (arguments.empty()) {
    print_overview(stderr);
    return ExitStatus::bad_input;
  }
  if (arguments[0] == "--help" || arguments[0] == "-h" || arguments[0] == "help") {
    print_overview(stdout);
    return ExitStatus::done;
  }
  if (arguments[0] == "--version") {
    fmt::print("contend {}\n", CONTEND_VERSION);
    return ExitStatus::done;
  }
  const CommandEntry& entry = find_named("command", arguments[0], commands());
  const std::unique_ptr<Command> command = entry.make();
  command->command_line = arguments;
  command->command_line.insert(command->command_line.begin(), "contend");
  arguments.erase(arguments.begin());
  if (std::vector<std::string>* raw = command->raw_arguments()) {
    *raw = arguments;
    return command->run();
  }

  CLI::App app(entry.summary, "contend " + entry.name);
  app.footer(command->notes());
  const std::vector<Option> options = command->options();
  for (const Option& option : options) declare(app, option);
  try {
    arguments = screen(arguments, options);
    std::reverse(arguments.begin(), arguments.end());
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    return ExitStatus::done;
  } catch (const CLI::ExtrasError& error) {
    throw InputError(fmt::format("{}{}; see `contend {} --help`", error.what(),
                                 hint_at_attaching(command->command_line, options), entry.name));
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see `contend {} --help`", error.what(), entry.name));
  }
  return command->run();
}

int complain(ExitStatus status, const char* message) {
  std::fflush(stdout);
  std::fprintf(stderr, "contend: %s\n", message);
  return static_cast<int>(status);
}

}  // namespace
}  // namespace contend::cli

int main(int argc, char** argv) {
  using contend::ExitStatus;
  using contend::cli::complain;
  try {
    contend::install_interrupt_handler();
    const ExitStatus status = contend::cli::dispatch({argv + 1, argv + argc});
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      return complain(ExitStatus::host_failure, "cannot write to standard output; is the disk full?");
    }
    return static_cast<int>(status);
  } catch (const contend::Error& error) {
    return complain(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return complain(ExitStatus::host_failure, "out of memory; lower shared_buffers, --clients or --jobs");
  } catch (const std::exception& error) {
    return complain(ExitStatus::host_failure, error.what());
  }
}
