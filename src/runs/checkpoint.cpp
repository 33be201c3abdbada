#include "runs/checkpoint.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "support/errors.hpp"
#include "support/journal_lock.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend {
namespace {

// The first saves replace the whole file, so a short sweep needs no journal and a journal always has a file.
constexpr std::size_t kSavesAlwaysWhole = 64;

}  // namespace

std::optional<Result> read_resumable(const Result& outline, const Execution& execution) {
  if (!execution.resume || access(execution.out->c_str(), F_OK) != 0) return std::nullopt;
  const std::string& path = *execution.out;
  Result saved = read_result(path);
  require_plan(saved, path);
  const auto refuse = [&](const std::string& reason) {
    throw InputError(fmt::format("cannot resume {}: {}, or start again with another --out", path, reason));
  };
  if (const auto difference = plan_difference(saved, outline)) {
    refuse(fmt::format("it is from another plan, whose {}. Give the same options as before", *difference));
  }
  if (saved.provenance.build != outline.provenance.build) {
    refuse(
        "another build of contend wrote it, and measurements from two builds must not be mixed. Use that "
        "build");
  }
  if (!saved.shard.empty() && saved.shard != fmt::format("{}/{}", execution.shard, execution.shards)) {
    refuse(fmt::format("it is shard {}. Give that --shard", abbreviate(saved.shard)));
  }
  return saved;
}

Checkpoint::Checkpoint(const Execution& execution, Ledger& ledger)
    : execution_(execution),
      ledger_(ledger),
      journal_path_(journal_path_of(*execution.out)),
      journal_(open(journal_path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
  if (!journal_.is_open())
    throw HostError(fmt::format("cannot write {}: {}", journal_path_, std::strerror(errno)));
  lock_journal(journal_, LOCK_EX, *execution.out);
  if (const auto saved = read_resumable(ledger.result(execution.shard, execution.shards), execution)) {
    ledger.add_all(*saved);
    ledger.keep_additions_of(*saved);
    replay_journal();
    save();
  } else {
    empty_journal();
  }
}

Checkpoint::~Checkpoint() {
  if (lseek(journal_.number(), 0, SEEK_END) == 0) unlink(journal_path_.c_str());
}

void Checkpoint::replay_journal() {
  std::ifstream lines(journal_path_);
  for (std::string line; std::getline(lines, line);) {
    try {
      JournalEntry entry = parse_journal_entry(line, journal_path_);
      ledger_.add(entry.column, entry.clients, std::move(entry.run));
    } catch (const InputError&) {
      continue;  // A crash cut the line short, so that run is made again.
    }
  }
}

void Checkpoint::empty_journal() {
  if (ftruncate(journal_.number(), 0) != 0) {
    throw HostError(fmt::format("cannot write {}: {}", journal_path_, std::strerror(errno)));
  }
}

void Checkpoint::record(const PlannedRun& planned, const Run& run) {
  if (saves_ < kSavesAlwaysWhole || Clock::now() >= next_save_) return save();
  if (!journal_.write_durably(to_json_line({planned.column.name, planned.clients, run}))) {
    throw HostError(fmt::format("cannot write {}: {}", journal_path_, std::strerror(errno)));
  }
}

void Checkpoint::save() {
  const Clock::time_point start = Clock::now();
  const Result& result = ledger_.result(execution_.shard, execution_.shards);
  write_atomically(*execution_.out, to_json_text(result));
  empty_journal();
  ++saves_;
  const Clock::time_point end = Clock::now();
  next_save_ = end + (end - start) * 9;
}

}  // namespace contend
