#include "cli/option_types.hpp"
#include "listing/listing.hpp"
#include "support/printing.hpp"

namespace contend::cli {
namespace {

class ListCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {
        {"TOPIC", "",
         "experiments, variants, releases, workloads, subjects, settings, machines, figures, tables, "
         "scenarios, bugs or counters (default: an overview)",
         &topic_},
        {"NAME", "",
         "After `machines`, `releases` or `workloads`: print that one as a file, to copy and edit", &name_},
        format_option(&format_)};
  }

  std::string notes() const override {
    return "Examples:\n  contend list variants\n  contend list machines xeon-8354h-2s > mine.json";
  }

  ExitStatus run() override {
    print_text(name_ ? listed_file(*topic_, *name_) : listing(topic_, format_));
    return ExitStatus::done;
  }

 private:
  std::optional<std::string> topic_;
  std::optional<std::string> name_;
  Format format_ = Format::table;
};

const RegisterCommand<ListCommand> kListCommand(
    "list", "Name the experiments, variants, workloads, settings, machines and bugs");

}  // namespace
}  // namespace contend::cli
