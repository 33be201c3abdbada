#include "runs/merge.hpp"

#include "cli/command.hpp"
#include "cli/result_output.hpp"
#include "runs/execution.hpp"

namespace contend::cli {
namespace {

class MergeCommand final : public Command {
 public:
  std::vector<Option> options() override {
    std::vector<Option> all{{"FILE", "", "The results of `sweep --shard K/N --out FILE`", &files_},
                            {"--partial", "", "Give a result even if runs are missing", &partial_}};
    output_.add_options(all);
    return all;
  }

  std::string notes() const override {
    return "Example:\n"
           "  seq 4 | parallel contend sweep retag --machine xeon-8354h-2s --shard {}/4 --out part{}.json\n"
           "  contend merge part?.json --out retag.json";
  }

  ExitStatus run() override {
    if (files_.empty()) throw InputError("give the shards' files: contend merge FILE... [--out FILE]");
    output_.check();
    const Merged merged = merge_shards(read_named_results(files_));
    print_warnings(merged.warnings);
    if (!merged.gaps.empty() && !partial_) {
      throw InputError(merged.gaps +
                       "\nRun or --resume those shards, or add --partial to merge what there is.");
    }
    if (!merged.gaps.empty()) print_warnings({merged.gaps});
    output_.deliver(merged.result);
    return has_failed_runs(merged.result) ? ExitStatus::finding : ExitStatus::done;
  }

 private:
  std::vector<std::string> files_;
  bool partial_ = false;
  ResultOutput output_;
};

const RegisterCommand<MergeCommand> kMergeCommand("merge", "Join the shards of a sweep into one result");

}  // namespace
}  // namespace contend::cli
