// Parses the command line, runs one command, and turns its exception into a message and an exit status.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <map>
#include <new>

#include "cli/command.hpp"
#include "instrument/guard.hpp"
#include "postgres/simulated/toolchain.hpp"
#include "support/broken_pipe.hpp"
#include "support/interrupt.hpp"
#include "support/key_value.hpp"
#include "support/names.hpp"
#include "support/printing.hpp"
#include "support/text.hpp"

namespace contend::cli {
namespace {

constexpr const char* kAbout = "Shows which synchronization algorithm scales better, by how much, and why.";
constexpr const char* kNotes =
    "Start with: contend sweep retag --machine published\n"
    "`contend COMMAND --help` describes a command.\n"
    "Exit status: 0 done, 1 a finding, 2 bad input, 3 the host could not do it, 130 interrupted.";

// Writes an option's value as its declaration does, and leaves out CLI11's names for types and rules.
struct HelpFormatter : CLI::Formatter {
  std::string make_option_opts(const CLI::Option* option) const override { return option->get_option_text(); }
};

CLI::Option* add_target(CLI::App& app, const Option& option) {
  if (bool* const* flag = std::get_if<bool*>(&option.target)) return app.add_flag(option.names, **flag);
  if (auto* const* text = std::get_if<std::string*>(&option.target))
    return app.add_option(option.names, **text);
  if (auto* const* list = std::get_if<std::vector<std::string>*>(&option.target)) {
    CLI::Option* added = app.add_option(option.names, **list)->allow_extra_args(option.is_positional());
    // A subcommand accepts `--` only while it still expects a positional, so it is told to expect many.
    return option.is_positional() ? added->take_all()->expected(1000000, -1) : added;
  }
  const auto store = [option](const std::string& text) {
    if (const auto* typed = std::get_if<TypedTarget>(&option.target)) typed->store(option.long_name(), text);
    if (auto* const* given = std::get_if<std::optional<std::string>*>(&option.target)) **given = text;
  };
  if (!option.has_attached_value() && !std::holds_alternative<std::monostate>(option.target))
    return app.add_option_function<std::string>(option.names, store);
  // A flag never takes the next word, but it does take --name=VALUE. Without a value, its text is "true".
  return app.add_flag(option.names)->each([store](const std::string& text) {
    store(text == "true" ? "" : text);
  });
}

void add_options(CLI::App& app, const std::vector<Option>& options) {
  for (const Option& option : options) {
    const std::string space = option.has_attached_value() ? "" : " ";
    add_target(app, option)
        ->description(option.help)
        ->option_text(space + option.value)
        ->required(option.is_required());
  }
  for (const Option& option : options) {
    CLI::Option* added = app.get_option(option.long_name());
    for (const std::string& other : option.rules.excludes) added->excludes(other);
    for (const std::string& other : option.rules.needs) added->needs(other);
  }
}

// CLI11 says what is wrong with a command line. This adds what to do about it.
std::string explain(const CLI::ParseError& error, const CLI::App& app, const std::vector<Option>& options,
                    const std::string& last_word) {
  std::vector<std::string> known{"--help"};
  std::string message = error.what();
  const std::string kind = error.get_name();
  for (const Option& option : options) {
    if (option.is_positional()) continue;
    const std::string name = known.emplace_back(option.long_name());
    const CLI::Option* parsed = app.get_option(name);
    if (kind == "ArgumentMismatch" && parsed->check_name(last_word) && !option.value.empty())
      return fmt::format("{0} needs a value: {0} {1}", last_word, option.value);
    if (kind == "ArgumentMismatch" && message.starts_with(name + ":") && parsed->count() > 1)
      return fmt::format("{} is given more than once; give it once", name);
    if (parsed->count() > 0 && option.value.starts_with('[') && app.remaining_size() > 0)
      message +=
          fmt::format("; attach a value, as in {}{}", name, option.value.substr(1, option.value.size() - 2));
  }
  for (const std::string& word : app.remaining()) {
    if (word == "--") break;
    if (app.get_name() == "pg" && split_key_value(word).key == "--capture")
      return "--capture has been removed; give --machine NAME in its place to simulate the script itself";
    if (word.starts_with("--")) reject_name("option", split_key_value(word).key, known);
  }
  if (kind == "ExcludesError") return message + "; give only one of them";
  return fmt::format("{}; see `contend {} --help`", message, app.get_name());
}

// The words in reverse, as CLI11 takes them. It would give the next word to --name= as its value, so that is
// split into the name and an empty word.
std::vector<std::string> words_to_parse(const std::vector<std::string>& words,
                                        const std::vector<Option>& options) {
  std::vector<std::string> parsed;
  for (const std::string& word : words) {
    const auto has_empty_value = [&](const Option& option) {
      return word == option.long_name() + "=" && !option.is_positional() && !option.value.empty() &&
             !option.has_attached_value();
    };
    if (std::ranges::any_of(options, has_empty_value) && std::ranges::count(parsed, "--") == 0) {
      parsed.insert(parsed.end(), {word.substr(0, word.size() - 1), ""});
    } else {
      parsed.push_back(word);
    }
  }
  return {parsed.rbegin(), parsed.rend()};
}

ExitStatus run_command_line(std::vector<std::string> words) {
  if (!words.empty() && words[0] == "help") words = {words.size() > 1 ? words[1] : "--help", "--help"};
  CLI::App app(kAbout, "contend");
  app.formatter(std::make_shared<HelpFormatter>());
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.set_version_flag("--version", "contend " CONTEND_VERSION, "Print the version and exit");
  app.require_subcommand(1);
  std::map<std::string, std::unique_ptr<Command>> by_name;
  for (const CommandEntry& entry : commands()) {
    Command& command = *(by_name[entry.name] = entry.make());
    CLI::App* subcommand = app.add_subcommand(entry.name, entry.summary)->group("Commands");
    add_options(*subcommand->require_subcommand(0, 1)->allow_extras(command.has_own_parser()),
                command.options());
  }
  if (words.empty()) {
    fmt::print(stderr, "{}{}\n", app.help(), kNotes);
    return ExitStatus::bad_input;
  }
  const bool about_contend = words[0] == "--help" || words[0] == "-h" || words[0] == "--version";
  Command* command =
      about_contend ? nullptr : by_name[find_named("command", words[0], commands()).name].get();
  try {
    app.parse(about_contend ? std::vector{words[0]} : words_to_parse(words, command->options()));
  } catch (const CLI::CallForVersion& version) {
    fmt::print("{}\n", version.what());
    return ExitStatus::done;
  } catch (const CLI::CallForHelp&) {
    // The notes are not CLI11's footer, because newer versions of it would rewrap the examples.
    fmt::print("{}\n", trim(app.help() + (about_contend ? kNotes : command->notes())));
    return ExitStatus::done;
  } catch (const CLI::ParseError& error) {
    throw InputError(explain(error, *app.get_subcommand(words[0]), command->options(), words.back()));
  }
  for (const Option& option : command->options()) {
    if (app.get_subcommand(words[0])->count(option.long_name()) > 0)
      command->given_options.insert(option.long_name());
  }
  words.insert(words.begin(), "contend");
  command->command_line = words;
  return command->run();
}

int report_error(ExitStatus status, const char* message) {
  instrument::admit_no_more_user_code();
  std::fflush(stdout);
  divert_standard_output();
  std::fprintf(stderr, "contend: %s\n", message);
  return static_cast<int>(status);
}

}  // namespace
}  // namespace contend::cli

int main(int argc, char** argv) {
  using contend::ExitStatus;
  using contend::cli::report_error;
  try {
    contend::postgres::act_as_assembler_if_called_so({argv, argv + argc});
    contend::install_interrupt_handler();
    const ExitStatus status = contend::cli::run_command_line({argv + 1, argv + argc});
    contend::hold_broken_pipe(false);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      return report_error(ExitStatus::host_failure, "cannot write to standard output; is the disk full?");
    }
    contend::divert_standard_output();  // The destructors of a user's global variables may still print.
    return static_cast<int>(status);
  } catch (const contend::Error& error) {
    return report_error(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return report_error(ExitStatus::host_failure, "out of memory; lower shared_buffers, --clients or --jobs");
  } catch (const std::exception& error) {
    return report_error(ExitStatus::host_failure, error.what());
  }
}
