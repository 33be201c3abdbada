#include "view/mail.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/json.hpp"
#include "support/text.hpp"
#include "view/narrow_text.hpp"

namespace contend {
namespace {

constexpr std::size_t kCommitDigits = 10;

std::string text_in(const EmbeddedJson& object, const char* key) {
  const Json json = object.text.empty() ? Json() : Json::parse(object.text);
  return json.contains(key) && json[key].is_string() ? abbreviate(json[key].get<std::string>()) : "";
}

std::string describe_code(const Result& result) {
  if (result.is_of_postgres()) {
    const std::string& pgbench = result.provenance.pgbench;
    return "real PostgreSQL under " + (pgbench.empty() ? "pgbench" : abbreviate(pgbench));
  }
  if (result.provenance.unit.empty())
    return "its own replica of PostgreSQL's locks and shared structures (not PostgreSQL itself)";
  return "the code of " + abbreviate(result.experiment);
}

std::string describe_machine(const Result& result) {
  const Provenance& provenance = result.provenance;
  if (result.is_simulated()) {
    const std::string about = text_in(provenance.machine_profile, "description");
    return fmt::format("a simulation of {}{}. The simulated numbers were not measured on real hardware",
                       abbreviate(result.machine), about.empty() ? "" : " (" + about + ")");
  }
  std::vector<std::string> facts{text_in(provenance.host, "cpu")};
  if (const std::optional<Topology>& size = provenance.topology) {
    facts.insert(facts.end(), {counted(size->sockets, "socket"), counted(size->cores, "core"),
                               counted(size->threads, "thread")});
  }
  facts.push_back(text_in(provenance.host, "kernel"));
  std::erase(facts, "");
  const bool is_virtual = provenance.host.text.find("\"virtual_machine\":true") != std::string::npos;
  return fmt::format("{} ({})", is_virtual ? "a virtual machine" : "real hardware",
                     facts.empty() ? "not recorded" : fmt::format("{}", fmt::join(facts, ", ")));
}

std::string describe_run(const Result& result, const ContendBuild& reader) {
  const std::optional<ContendBuild>& build = result.provenance.build;
  if (!build) {
    return fmt::format("{} printed these numbers from a file that does not say what measured them.",
                       describe_build(reader));
  }
  std::string text = fmt::format("The benchmarking tool {} ran {} on {}.", describe_build(*build),
                                 describe_code(result), describe_machine(result));
  if (result.plan && result.plan->duration)
    text += fmt::format(" Each run was measured for {}.", abbreviate(*result.plan->duration));
  return text;
}

}  // namespace

std::string describe_build(const ContendBuild& build) {
  const std::string commit = abbreviate(build.commit.substr(0, kCommitDigits));
  return "contend " + abbreviate(build.version) + (commit.empty() ? "" : " (commit " + commit + ")");
}

std::string mail_opening(const Result& result, const ContendBuild& reader, Format format) {
  if (format != Format::mail) return "";
  return fmt::format("{}\n\n", fmt::join(wrapped(describe_run(result, reader), kMailWidth), "\n"));
}

std::string closing_command(const std::string& command, Format format) {
  return format == Format::mail && !command.empty()
             ? "\nTo repeat it:\n" + wrapped_command(command, kMailWidth)
             : "";
}

}  // namespace contend
