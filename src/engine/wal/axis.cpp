// The `wal` axis and the WAL's settings.
#include "engine/wal/axis.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "engine/common/axis.hpp"
#include "engine/storage/page.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"

namespace contend {
namespace {

const RegisterAxis kWalAxis(
    {.name = "wal",
     .summary = "how backends get their records into the WAL buffers",
     .oldest = {"single-lock"},
     .companions = {{"slots", 2}, {"single-lock"}},
     .bugs = {
         {"WAL-1", "slots", "reconstructed", "a segment switch waits for its own slot"},
         {"WAL-2", "slots", "constructed", "an inserter that needs a page does not advertise its position"},
         {"WAL-3", "slots", "constructed", "a flusher waits for insertions while it holds WALWriteLock"},
         {"WAL-4", "slots", "historical", "an inserter advertises its page's start, behind a flusher"},
         {"WAL-5", "slots", "review", "no fence between finding a page prepared and copying into it"},
         {"WAL-6", "slots", "constructed", "space is reserved before a slot is taken"},
         {"WAL-7", "slots", "constructed", "a flusher takes a held slot without a position for idle"},
         {"WAL-9", "parallel-init", "historical",
          "a WAL buffer is reused before Ready has passed its old page"},
         {"WAL-11", "early-pages", "constructed",
          "a page is prepared early over one that is not yet written"}}});

struct Directory {
  using Value = std::string;

  static Value parse(const std::string& name, const std::string& text) {
    if (access((text + "/.").c_str(), W_OK | X_OK) == 0) return text;
    throw InputError(fmt::format("{}: '{}' is not a directory that you can write to; name one that is", name,
                                 abbreviate(text)));
  }
  static std::string format(const Value& path) { return path; }
};

struct Bandwidth : Size {
  Value parse(const std::string& name, const std::string& text) const {
    return Size::parse(name, text.ends_with("/s") ? text.substr(0, text.size() - 2) : text);
  }
};

// PostgreSQL's commit_delay is a plain number of microseconds.
struct Microseconds : Time {
  Duration parse(const std::string& name, const std::string& text) const {
    const bool bare = !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
    return Time::parse(name, bare ? text + "us" : text);
  }
};

const Setting kBuffers("wal_buffers", Size{16 << 10, 1 << 30, kPageSize}, &WalConfig::ring_pages,
                       "the size of the WAL buffers; by default a 32nd of the pool, within 64kB and 16MB",
                       Default::derived);
const Setting kDirectory("wal_directory", Directory(), ".",
                         "where wal_sink=file writes; by default the current directory", Default::derived);
const Setting kLatency("wal_latency", Time{0s, 1s}, &WalConfig::sync_latency,
                       "the time of a sync with wal_sink=device; by default the machine's, or 100us",
                       Default::derived);
const Setting kBandwidth("wal_bandwidth", Bandwidth{{1 << 20, 1ULL << 40}}, &WalConfig::bytes_per_second,
                         "the bytes a second of wal_sink=device; by default the machine's, or about 1GB",
                         Default::derived);
const Setting kRetained("wal_retained", Size{64 << 10, 4ULL << 30}, &WalConfig::retained_bytes,
                        "how much of the end of the log is kept, for the audit to read back");
const Setting kSynchronousCommit("synchronous_commit", OnOff(), &WalConfig::synchronous_commit,
                                 "whether a commit waits for its flush");
const Setting kCommitDelay("commit_delay", Microseconds{{0s, 100ms}}, &WalConfig::commit_delay,
                           "how long a flush waits for more commits; a bare number is microseconds");
const Setting kCommitSiblings("commit_siblings", Integer{0, 1000}, &WalConfig::commit_siblings,
                              "commit_delay applies only if at least this many other transactions are open");
const Setting kFullPageWrites("full_page_writes", OnOff(), &WalConfig::full_page_writes,
                              "whether a page's first change after a checkpoint logs its image");
const Setting kWriterDelay("wal_writer_delay", Time{10us, 24h}, &WalConfig::writer_delay,
                           "the time between the WAL writer's rounds, unless a commit wakes it");
const Setting kCheckpointTimeout("checkpoint_timeout", Time{0s, 24h}, &WalConfig::checkpoint_timeout,
                                 "the time between checkpoints, or 0 for none");
const Setting kArchiveTimeout("archive_timeout", Time{0s, 24h}, &WalConfig::archive_timeout,
                              "the time between forced segment switches, or 0 for none");

}  // namespace

const Setting<OneOf<WalSink>> kWalSink(
    "wal_sink", {{"memory", "file", "device"}}, WalSink::memory,
    "where the log goes: memory (native default), file, or device (simulated default)", Default::derived);

const Setting<Size> kWalWriterWakeAfter(
    "wal_writer_wake_after", {kPageSize, 1 << 30, kPageSize}, 1,
    "an asynchronous commit wakes the WAL writer once this much WAL, in completed pages, is unflushed");

WalSink wal_sink_of(const Settings& settings, WalSink otherwise) {
  std::optional<WalSink> sink;
  if (settings.has(kWalSink)) sink = settings[kWalSink];
  const auto imply = [&](const AnySetting& setting, WalSink needed) {
    if (!settings.has(setting)) return;
    if (sink.value_or(needed) != needed)
      throw InputError(fmt::format("{} is only for wal_sink={}; drop one of the two", setting.name,
                                   kWalSink.type.format(needed)));
    sink = needed;
  };
  imply(kBandwidth, WalSink::device);
  imply(kLatency, WalSink::device);
  imply(kDirectory, WalSink::file);
  return sink.value_or(otherwise);
}

void complete_wal_config(EngineConfig& config, WalSink sink, Duration latency,
                         std::uint64_t bytes_per_second) {
  WalConfig& wal = config.wal;
  wal.retained_bytes -= wal.retained_bytes % kPageSize;
  if (!config.settings.has(kBuffers)) wal.ring_pages = std::clamp(config.buffers / 32, 8U, 2048U);
  if (sink == WalSink::file) wal.directory = config[kDirectory];
  if (sink != WalSink::device) return;
  if (!config.settings.has(kLatency)) wal.sync_latency = latency;
  if (!config.settings.has(kBandwidth)) wal.bytes_per_second = bytes_per_second;
}

}  // namespace contend
