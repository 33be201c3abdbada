#include <algorithm>

#include "accuracy/reproduction.hpp"
#include "cli/option_types.hpp"
#include "cli/result_output.hpp"
#include "host/host.hpp"
#include "report/report_launcher.hpp"
#include "runs/build_info.hpp"
#include "runs/execution.hpp"
#include "support/broken_pipe.hpp"
#include "support/user_file.hpp"
#include "view/mail.hpp"

namespace contend::cli {
namespace {

class ReproduceCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {{"TABLE", "", "Names from `contend list tables`, or JSON files (default: every built-in table)",
             &tables_, listed_in("tables")},
            {"--machine", "MACHINE", "Simulate this machine instead of the table's own", &options_.machine,
             listed_in("machines")},
            {"--set", "KEY=VALUE", "Override one of the table's settings. May be repeated",
             &options_.assignments, listed_in("settings")},
            {"--no-fit", "", "Do not fit the setting `work` to the table; use its default, as `sweep` does",
             &no_fit_},
            {"--repeats", "N", "How many times to run each cell (default 1)",
             integer_in(&options_.repeats, 1, 1000)},
            seed_option(&options_.seed),
            jobs_option(&jobs_),
            format_option(&format_),
            {"--out", "FILE", "Also save the comparison to this file as JSON, for `contend report`", &out_},
            force_option(&force_),
            report_option(&report_)};
  }

  std::string notes() const override {
    return "Examples:\n"
           "  contend reproduce retag-xeon-8354h-2s-128mb\n"
           "  contend reproduce --report out\n\n"
           "Only the setting `work` is solved from each table, using its lightest rows. Each table says "
           "whether the\n"
           "simulator was fitted to it or predicts it. All tables together take several minutes.\n"
           "Large errors and conditions that do not hold are reported, but the exit status is still 0.";
  }

  ExitStatus run() override {
    options_.jobs = jobs_.value_or(usable_cpus());
    options_.fit_work = !no_fit_;
    if (out_) require_writable(*out_, force_);
    hold_broken_pipe(out_.has_value());  // Each table is printed before the next is saved.
    OwnReport report{report_.value_or(""), "reproduction", out_, force_};
    if (report_) report.check();
    std::vector<PublishedTable> tables;
    for (const std::string& name : tables_.empty() ? built_in_tables() : tables_) {
      check_reproducible(tables.emplace_back(load_published(name)), options_);
    }

    const bool for_reading = format_ != Format::csv && format_ != Format::json;
    Json document{{"format", "contend-reproduction"},
                  {"version", 1},
                  {"command", command_that_repeats(command_line)},
                  {"tables", Json::array()}};
    std::vector<Reproduction> done;
    for (PublishedTable& table : tables) {
      const Reproduction& reproduction = done.emplace_back(reproduce(std::move(table), options_));
      document["tables"].push_back(to_json(reproduction));
      if (out_) write_atomically(*out_, document.dump() + '\n');
      if (for_reading) print_text(text_of(reproduction) + (tables.size() > 1 ? "\n" : ""));
    }
    if (for_reading && done.size() > 1) print_text(render(summary_table(done), format_));
    print_text(closing_command(document["command"], format_));
    if (format_ == Format::csv) print_text(render(long_table(done), format_));
    if (format_ == Format::json) print_text(document.dump(1) + '\n');
    if (report_) report.write(document.dump() + '\n');
    const bool failed = std::any_of(done.begin(), done.end(),
                                    [](const Reproduction& each) { return has_failed_runs(each.simulated); });
    return failed ? ExitStatus::finding : ExitStatus::done;
  }

 private:
  std::string text_of(const Reproduction& reproduction) const {
    Result simulated = reproduction.simulated;
    simulated.provenance.build = build_info();
    return mail_opening(simulated, build_info(), format_) + render(cell_table(reproduction), format_);
  }

  std::vector<std::string> tables_;
  ReproduceOptions options_;
  std::optional<int> jobs_;
  std::optional<std::string> out_, report_;
  Format format_ = Format::table;
  bool no_fit_ = false;
  bool force_ = false;
};

const RegisterCommand<ReproduceCommand> kReproduceCommand(
    "reproduce", "Simulate published benchmark tables, and show how far the simulator is off");

}  // namespace
}  // namespace contend::cli
