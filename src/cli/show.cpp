#include "cli/option_types.hpp"
#include "cli/result_output.hpp"
#include "import/import.hpp"
#include "profiler/output.hpp"
#include "report/report_launcher.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend::cli {
namespace {

class ShowCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{
        {"FILE", "", "A result or a profile, or - for standard input", &file_},
        format_option(&format_),
        {"--details", "",
         "Also print every interval, latency, counts per transaction, statistics and the builds' flags",
         &details_}};
    add_naming_options(all, &naming_);
    return all;
  }

  ExitStatus run() override {
    std::string text = read_user_text(file_);
    if (const std::optional<std::string> profile = profile_text(text)) {
      print_text(*profile);
      return ExitStatus::done;
    }
    Result result = parse_or_import(file_, std::move(text));
    naming_.apply(result.provenance, result.columns);
    print_result(result, format_, details_);
    return ExitStatus::done;
  }

 private:
  std::optional<std::string> profile_text(const std::string& text) const {
    if (text.find("\"contend-profile\"") == std::string::npos || !trim(text).starts_with('{')) return {};
    const Json document = parse_user_json(text, source_name(file_));
    if (document.value("format", Json()) != "contend-profile") return {};
    const profiler::Profiles profiles = read_saved_profiles(document, source_name(file_), naming_);
    if (format_ == Format::csv) print_notes_aside(profiles.sweep);
    return format_ == Format::json ? text : profiler::render_profiles(profiles, format_);
  }

  std::string file_;
  Format format_ = Format::table;
  Naming naming_;
  bool details_ = false;
};

const RegisterCommand<ShowCommand> kShowCommand("show", "Print a stored result or profile as tables");

}  // namespace
}  // namespace contend::cli
