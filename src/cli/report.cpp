#include "cli/option_types.hpp"
#include "report/report_launcher.hpp"

namespace contend::cli {
namespace {

class ReportCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{{"FILE",
                             "",
                             "Results, profiles and reproductions; - for standard input",
                             &files_,
                             {.required = true}},
                            {"--out",
                             "DIR",
                             "The folder for index.html and the charts; it is made if it is missing",
                             &out_,
                             {.required = true}},
                            force_option(&force_)};
    add_naming_options(all, &naming_);
    return all;
  }

  std::string notes() const override {
    return "Example:\n"
           "  contend sweep retag --machine xeon-8354h-2s --out retag.json\n"
           "  contend report retag.json --out report\n\n"
           "It needs Python 3.9+ with matplotlib 3.5+ and Jinja. CONTEND_PYTHON names the interpreter.";
  }

  ExitStatus run() override {
    write_report(files_, *out_, force_, naming_);
    return ExitStatus::done;
  }

 private:
  std::vector<std::string> files_;
  std::optional<std::string> out_;
  Naming naming_;
  bool force_ = false;
};

const RegisterCommand<ReportCommand> kReportCommand("report", "Draw charts and one HTML page from results");

}  // namespace
}  // namespace contend::cli
