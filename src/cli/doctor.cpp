#include <fmt/format.h>

#include "cli/option_types.hpp"
#include "cli/result_output.hpp"
#include "host/doctor.hpp"
#include "host/host.hpp"
#include "support/json_text.hpp"

namespace contend::cli {
namespace {

class DoctorCommand final : public Command {
 public:
  std::vector<Option> options() override { return {format_option(&format_)}; }

  std::string notes() const override {
    return "The checks take about a second. Warnings are only advice, so the exit status is 0 even with "
           "them.";
  }

  ExitStatus run() override {
    Json facts = host_facts();
    facts["noise"] = measure_noise(kNoiseSamples);
    const std::vector<HostCheck> checks = examine_host(facts);
    print_text(format_ == Format::json ? as_json(facts, checks) : render(as_table(checks, format_), format_));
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

  // Warnings are too long for a terminal's columns, so they are footnotes, except in CSV.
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

  Format format_ = Format::table;
};

const RegisterCommand<DoctorCommand> kDoctorCommand("doctor",
                                                    "Check this host for what would spoil a measurement");

}  // namespace
}  // namespace contend::cli
