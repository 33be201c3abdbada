#include <algorithm>

#include "commands/engine_options.hpp"
#include "commands/report/report_launcher.hpp"
#include "commands/result_output.hpp"
#include "commands/sweep_options.hpp"
#include "commands/reproduce/reproduction.hpp"
#include "support/units.hpp"
#include "support/user_file.hpp"

namespace contend::cli {
namespace {

class ReproduceCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {
        {"TABLE", "", "Ids from `contend list tables`, or JSON files like them (default: every built-in one)",
         &tables_},
        {"--machine", "M", "Simulate on this profile, not on the table's", &machine_},
        {"--set", "KEY=VALUE", "A setting, on top of the table's. May be repeated", &assignments_},
        {"--no-fit", "", "Keep the default work, as `sweep` does", &no_fit_},
        {"--repeats", "N", "Runs of each cell (default 1)", &repeats_},
        {"--seed", "N", "Decides all that is random (default 1)", &seed_},
        {"--jobs", "N", "Runs at once (default: every CPU)", &jobs_},
        format_option(&format_),
        {"--out", "FILE", "Also write the JSON there, for `contend report`", &out_},
        {"--force", "", "Replace an existing --out file", &force_},
        {"--report", "DIR", "Also write charts and an HTML page there", &report_}};
  }

  std::string notes() const override {
    return "Examples:\n"
           "  contend reproduce retag-xeon-8354h-2s-128mb\n"
           "  contend reproduce --report out\n\n"
           "One number is fitted to each table: the local work, to the baseline's rows of up to 7 clients.\n"
           "A large error or a condition that does not hold is reported, and leaves the exit status 0.";
  }

  ExitStatus run() override {
    const Format format = parse_format(format_);
    const auto repeats = static_cast<int>(parse_integer("--repeats", repeats_, 1, 1000));
    const ReproduceOptions options{machine_,          assignments_,      repeats,
                                   parse_seed(seed_), parse_jobs(jobs_), !no_fit_};
    if (out_) require_writable(*out_, force_);
    if (report_) check_report_possible(*report_);
    std::vector<PublishedTable> tables;
    for (const std::string& name : tables_.empty() ? built_in_tables() : tables_) {
      check_reproducible(tables.emplace_back(load_published(name)), options);
    }

    const bool for_reading = format == Format::table || format == Format::markdown;
    Json document{{"format", "contend-reproduction"},
                  {"version", 1},
                  {"command", command_that_repeats(command_line)},
                  {"tables", Json::array()}};
    std::vector<Reproduction> done;
    for (PublishedTable& table : tables) {
      const Reproduction& reproduction = done.emplace_back(reproduce(std::move(table), options));
      document["tables"].push_back(to_json(reproduction));
      if (out_) write_atomically(*out_, document.dump() + '\n');
      if (for_reading) print_text(render(cell_table(reproduction), format) + (tables.size() > 1 ? "\n" : ""));
    }
    if (for_reading && done.size() > 1) print_text(render(summary_table(done), format));
    if (format == Format::csv) print_text(render(long_table(done), format));
    if (format == Format::json) print_text(document.dump(1) + '\n');
    if (report_) write_own_report(*report_, out_, "reproduction.json", document.dump() + '\n');
    const bool failed = std::any_of(done.begin(), done.end(),
                                    [](const Reproduction& each) { return has_failed_runs(each.simulated); });
    return failed ? ExitStatus::finding : ExitStatus::done;
  }

 private:
  std::vector<std::string> tables_;
  std::vector<std::string> assignments_;
  std::optional<std::string> machine_, jobs_, out_, report_;
  std::string repeats_ = "1";
  std::string seed_ = "1";
  std::string format_ = "table";
  bool no_fit_ = false;
  bool force_ = false;
};

const RegisterCommand<ReproduceCommand> kReproduceCommand(
    "reproduce", "Simulate the published tables and show the errors");

}  // namespace
}  // namespace contend::cli
