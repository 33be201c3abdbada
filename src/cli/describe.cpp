// Prints the commands and their options as data. packaging/ makes the manual page and the completion from it.
#include "cli/command.hpp"
#include "cli/result_output.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace contend::cli {
namespace {

Json describe_option(const Option& option) {
  const auto* typed = std::get_if<TypedTarget>(&option.target);
  return {{"names", split(option.names, ',')},
          {"value", option.value},
          {"help", option.help},
          {"required", option.is_required()},
          {"repeatable", std::holds_alternative<std::vector<std::string>*>(option.target)},
          {"choices", typed != nullptr ? Json(typed->choices) : Json::array()},
          {"listed_in", option.rules.listed_in}};
}

class DescribeCommand final : public Command {
 public:
  std::vector<Option> options() override { return {}; }

  ExitStatus run() override {
    Json described = Json::array();
    for (const CommandEntry& entry : commands()) {
      const std::unique_ptr<Command> command = entry.make();
      Json options = Json::array();
      for (const Option& option : command->options()) options.push_back(describe_option(option));
      described.push_back({{"name", entry.name},
                           {"summary", entry.summary},
                           {"options", options},
                           {"notes", command->notes()}});
    }
    print_text(json_page({{"commands", described}}));
    return ExitStatus::done;
  }
};

const RegisterCommand<DescribeCommand> kDescribeCommand(
    "describe", "Print every command and option as JSON, for scripts");

}  // namespace
}  // namespace contend::cli
