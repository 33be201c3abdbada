#include <fmt/core.h>

#include "commands/command.hpp"
#include "commands/result_output.hpp"
#include "commands/doctor/doctor.hpp"
#include "host/host.hpp"
#include "view/text_table.hpp"
#include "support/json_text.hpp"

namespace contend::cli {
namespace {

class DoctorCommand final : public Command {
 public:
  std::vector<Option> options() override { return {format_option(&format_)}; }

  std::string notes() const override {
    return "Takes about a second. Warnings are advice: the exit status is 0 with them too.";
  }

  ExitStatus run() override {
    const Format format = parse_format(format_);
    Json facts = host_facts();
    facts["noise"] = measure_noise(kNoiseSamples);
    const std::vector<HostCheck> checks = examine_host(facts);
    print_text(format == Format::json ? as_json(facts, checks) : render(as_table(checks, format), format));
    return ExitStatus::done;
  }

 private:
  static constexpr int kNoiseSamples = 10000;

  static std::string as_json(const Json& facts, const std::vector<HostCheck>& checks) {
    Json document = {{"host", facts}, {"checks", Json::array()}};
    for (const HostCheck& check : checks) {
      const bool warns = !check.warning.empty();
      document["checks"].push_back({{"name", check.name},
                                    {"found", check.found},
                                    {"warning", warns ? Json(check.warning) : Json()},
                                    {"remedy", warns ? Json(check.remedy) : Json()}});
    }
    return json_page(document);
  }

  // Warnings are too long for a terminal's columns, so they stand below; CSV has no place there.
  static TextTable as_table(const std::vector<HostCheck>& checks, Format format) {
    TextTable table{.title = "What on this host would spoil a measurement",
                    .headings = {"check", "found", "verdict"}};
    if (format == Format::csv) table.headings.insert(table.headings.end(), {"warning", "remedy"});
    for (const HostCheck& check : checks) {
      auto& row = table.rows.emplace_back(std::vector<std::string>{check.name, check.found});
      row.emplace_back(!check.warning.empty() ? "warning" : check.found == "unknown" ? "" : "ok");
      if (check.warning.empty()) continue;
      if (format == Format::csv) row.insert(row.end(), {check.warning, check.remedy});
      table.footnotes.push_back(fmt::format("{}: {}.", check.name, check.warning));
      table.footnotes.push_back(fmt::format("  Remedy: {}.", check.remedy));
    }
    return table;
  }

  std::string format_ = "table";
};

const RegisterCommand<DoctorCommand> kDoctorCommand("doctor", "What on this host would spoil a measurement");

}  // namespace
}  // namespace contend::cli
