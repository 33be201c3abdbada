// Files for other tools: folded stacks and timelines.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "profiler/output.hpp"
#include "support/json_text.hpp"

namespace contend::profiler {
namespace {

// A semicolon would start another frame.
std::string frame_name(std::string name) {
  std::replace(name.begin(), name.end(), ';', ',');
  return name;
}

std::string label_of(const Profile& run, const Profiles& profiles) {
  return fmt::format("{} ({})", title_of(run), machine_of(profiles));
}

std::string slice_name(const Slice& slice) {
  if (slice.kind == Slice::Kind::scope) return slice.name;
  if (slice.kind == Slice::Kind::hold) return fmt::format("{} held", slice.name);
  if (slice.state == State::spinning || slice.state == State::asleep)
    return fmt::format("{} on {}", key_of(slice.state), slice.name);
  return slice.state == State::io ? fmt::format("waiting for {}", slice.name) : words_for(slice.state);
}

// The format's unit is the microsecond.
std::string timestamp(Duration time) { return fmt::format("{}.{:03}", time / 1us, (time % 1us).count()); }

class TraceWriter {
 public:
  void add_run(const Profile& run, const std::string& label) {
    ++process_;
    add_name("process_name", process_, label);
    for (std::size_t client = 0; client < run.timelines.size(); ++client) {
      const std::size_t thread = process_ * 1000 + client;
      add_name("thread_name", thread, fmt::format("client {}", client));
      // Slices are recorded as they end, and viewers want an outer one before those inside it.
      std::vector<Slice> slices(run.timelines[client].rbegin(), run.timelines[client].rend());
      std::stable_sort(slices.begin(), slices.end(), [](const Slice& a, const Slice& b) {
        return std::tuple(a.start, b.length) < std::tuple(b.start, a.length);
      });
      for (const Slice& slice : slices) add_slice(slice, thread, client);
    }
  }

  std::string text() const {
    return fmt::format("{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[{}\n]}}\n", events_);
  }

 private:
  void add(char phase, std::size_t thread, const std::string& name, const std::string& rest) {
    events_ += fmt::format(R"({}{{"ph":"{}","pid":{},"tid":{},"name":{},{}}})",
                           events_.empty() ? "\n" : ",\n", phase, process_, thread, json_line(name), rest);
  }

  void add_name(const char* what, std::size_t thread, const std::string& name) {
    add('M', thread, what, fmt::format(R"("args":{{"name":{}}})", json_line(name)));
  }

  // Holds do not nest in scopes or in each other, so they go on tracks of their own, one for each name.
  void add_slice(const Slice& slice, std::size_t thread, std::size_t client) {
    const std::string name = slice_name(slice);
    if (slice.kind == Slice::Kind::hold) {
      const std::string common = fmt::format(R"("cat":"hold","id2":{{"local":"{:#x}"}},"ts":)", ++holds_);
      add('b', thread, name,
          fmt::format(R"({}{},"args":{{"client":{}}})", common, timestamp(slice.start), client));
      add('e', thread, name, common + timestamp(slice.start + slice.length));
      return;
    }
    add('X', thread, name,
        fmt::format(
            R"("cat":"{}","ts":{},"dur":{}{})", slice.kind == Slice::Kind::scope ? "scope" : "wait",
            timestamp(slice.start), timestamp(slice.length),
            slice.holding == nullptr ? "" : R"(,"args":{"holding":)" + json_line(slice.holding) + '}'));
  }

  std::string events_;
  std::size_t process_ = 0;
  std::size_t holds_ = 0;
};

}  // namespace

std::string folded_stacks(const Profiles& profiles) {
  std::string text;
  for (const Profile& run : profiles.runs) {
    if (!run.tps) continue;
    const double microseconds = to_seconds(run.window) * 1e6 * run.clients;
    visit_calls(run.calls, [&](const Call& call, const CallPath& path) {
      std::string stack = frame_name(label_of(run, profiles));
      for (const std::string& name : path) stack += ';' + frame_name(name);
      if (const long long count = std::llround(call.stalled * microseconds); count > 0)
        text += fmt::format("{};[{}] {}\n", stack, kStalledWords, count);
      for (const State state : kStates) {
        const double share = call.self[state] - (state == State::running ? call.stalled : 0);
        const long long count = std::llround(share * microseconds);
        if (count == 0) continue;
        text += state == State::running ? fmt::format("{} {}\n", stack, count)
                                        : fmt::format("{};[{}] {}\n", stack, words_for(state), count);
      }
    });
  }
  return text;
}

std::string trace_events(const Profiles& profiles) {
  TraceWriter writer;
  for (const Profile& run : profiles.runs) writer.add_run(run, label_of(run, profiles));
  return writer.text();
}

}  // namespace contend::profiler
