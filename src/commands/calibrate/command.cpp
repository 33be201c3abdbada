#include "commands/calibrate/calibrate.hpp"

#include <fmt/core.h>

#include "commands/command.hpp"
#include "commands/result_output.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "support/user_file.hpp"

namespace contend::cli {
namespace {

class CalibrateCommand final : public Command {
 public:
  std::vector<Option> options() override {
    return {
        {"--out", "FILE", "Write the profile there, not to standard output", &out_},
        {"--force", "", "Replace an existing file", &force_},
        {"--base", "PROFILE", "Supplies the figures that cannot be measured (default xeon-8354h-2s)", &base_},
        {"--name", "NAME", "What results call the machine; by default host, or the CSV file's name", &name_},
        {"--from-csv", "FILE", "Read the output of `core-to-core-latency --csv`, and measure nothing", &csv_},
        {"--sockets", "N", "With --from-csv: how many there are, where the latencies leave it in doubt",
         &sockets_}};
  }

  std::string notes() const override {
    return "Takes about twenty seconds, and wants an idle host.\n\n"
           "Example:\n  contend calibrate --out host.json\n  contend sweep retag --machine host.json";
  }

  ExitStatus run() override {
    if (out_ == "-") out_.reset();
    if (out_) require_writable(*out_, force_);
    if (name_ && trim(*name_).empty())
      throw InputError("--name is empty; give a name, or leave the option out");
    if (sockets_ && !csv_)
      throw InputError("--sockets helps to read a file of latencies; add --from-csv, or drop it");
    std::optional<int> sockets;
    if (sockets_)
      sockets =
          parse_integer("--sockets", *sockets_, 1, static_cast<int>(calibrate::spec_of("sockets").most));
    const MachineProfile base = load_profile(base_);
    if (!csv_) fmt::print(stderr, "Measuring this host, for about twenty seconds.\n");
    calibrate::Draft draft =
        csv_ ? calibrate::calibrate_from_csv(*csv_, sockets, base) : calibrate::calibrate_host(base);
    if (name_) draft.profile.name = *name_;

    const std::string json = json_page(to_json(draft.profile));
    const std::string summary = render(calibrate::summary_of(draft), Format::table);
    if (out_) {
      write_atomically(*out_, json);
      print_text(
          fmt::format("{}Wrote the profile; use it with {}\n", summary, shell_line({"--machine", *out_})));
    } else {
      print_text(json);
      fmt::print(stderr, "{}", summary);
    }
    print_warnings(draft.warnings);
    return ExitStatus::done;
  }

 private:
  std::optional<std::string> out_;
  bool force_ = false;
  std::string base_ = "xeon-8354h-2s";
  std::optional<std::string> name_;
  std::optional<std::string> csv_;
  std::optional<std::string> sockets_;
};

const RegisterCommand<CalibrateCommand> kCalibrateCommand("calibrate",
                                                          "Measure this host, and write a machine profile");

}  // namespace
}  // namespace contend::cli
