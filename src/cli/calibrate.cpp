#include "calibrate/calibrate.hpp"

#include <fmt/format.h>

#include "cli/option_types.hpp"
#include "cli/result_output.hpp"
#include "host/other_work.hpp"
#include "support/json_text.hpp"
#include "support/user_file.hpp"

namespace contend::cli {
namespace {

class CalibrateCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {
        {"--out", "FILE", "Write the machine file here instead of to standard output", &out_},
        force_option(&force_),
        {"--base", "MACHINE", "Take the parameters that cannot be measured from it (default xeon-8354h-2s)",
         &base_, listed_in("machines")},
        {"--name", "NAME", "The machine's name in results (default: host, or the CSV file's name)", &name_},
        {"--from-csv", "FILE", "Read the output of `core-to-core-latency --csv` instead of measuring", &csv_},
        {"--sockets", "N", "The number of sockets, if the latencies of --from-csv leave it unclear",
         integer_in(&sockets_, 1, static_cast<int>(calibrate::spec_of("sockets").max)), needs("--from-csv")}};
  }

  std::string notes() const override {
    return "Measuring takes about twenty seconds, and the host should be idle.\n\n"
           "Example:\n  contend calibrate --out host.json\n  contend sweep retag --machine host.json";
  }

  ExitStatus run() override {
    if (out_ == "-") out_.reset();
    if (out_) require_writable(*out_, force_);
    if (name_ && trim(*name_).empty())
      throw InputError("--name is empty; give a name, or leave the option out");
    const MachineProfile base = load_profile(base_);
    if (!csv_) fmt::print(stderr, "Measuring this host, for about twenty seconds.\n");
    const OtherWork others;
    calibrate::Draft draft =
        csv_ ? calibrate::calibrate_from_csv(*csv_, sockets_, base) : calibrate::calibrate_host(base);
    if (const auto remark = others.remark(); remark && !csv_) draft.warnings.push_back(*remark);
    if (name_) draft.profile.name = *name_;

    const std::string json = json_page(to_json(draft.profile));
    const std::string summary = render(calibrate::summary_of(draft), Format::table);
    if (out_) {
      write_atomically(*out_, json);
      print_text(fmt::format("{}Wrote the machine file; use it with {}\n", summary,
                             shell_line({"--machine", *out_})));
    } else {
      print_text(json);
      fmt::print(stderr, "{}", summary);
    }
    print_warnings(draft.warnings);
    return ExitStatus::done;
  }

 private:
  std::optional<std::string> out_, name_, csv_;
  std::optional<int> sockets_;
  std::string base_ = "xeon-8354h-2s";
  bool force_ = false;
};

const RegisterCommand<CalibrateCommand> kCalibrateCommand(
    "calibrate", "Measure this host, and write a machine file for the simulator");

}  // namespace
}  // namespace contend::cli
