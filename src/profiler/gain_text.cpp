#include "profiler/gain_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "profiler/findings.hpp"
#include "profiler/output.hpp"
#include "support/text.hpp"
#include "view/narrow_text.hpp"

namespace contend::profiler {
namespace {

constexpr const char* kGainNote =
    "A gain is a ratio of throughputs. Its interval is over the repeats, and its model range is where it "
    "would lie on the real machine. ~ marks a gain for which either reaches across 1.";

bool helps(const Gain& gain) { return gain.is_significant && gain.ratio > 1; }

std::string range_cell(const std::optional<Interval>& range) {
  return range ? fmt::format("{:.2f} to {:.2f}", range->low, range->high) : "-";
}

void append_gain(const Gain& gain, std::vector<std::string>& row) {
  row.insert(row.end(), {fmt::format("{:.2f}{}", gain.ratio, gain.is_significant ? "  " : " ~"),
                         range_cell(gain.interval), range_cell(gain.model_range)});
}

void describe_what_if(const Profile& profile, std::vector<std::string>& sentences) {
  const std::vector<WhatIf>& tried = *profile.what_if;
  if (tried.empty()) {
    sentences.emplace_back("There is no what-if, because no lock was seen being taken and released.");
  } else if (const WhatIf& best = tried.front(); helps(best.gain)) {
    sentences.push_back(fmt::format("Holding {} half as long would give {:.2f} times the throughput.",
                                    best.lock, best.gain.ratio));
  } else {
    sentences.push_back(fmt::format(
        "No lock that was tried clearly gains from being held half as long; the best is {}, at {:.2f} times.",
        best.lock, best.gain.ratio));
  }
  if (tried.empty() || leading_lock(profile).empty()) return;
  const std::string& costliest = profile.locks.front().name;
  const auto own = std::ranges::find(tried, costliest, &WhatIf::lock);
  if (own == tried.end()) {
    sentences.push_back(fmt::format("{} was not tried, because its holds are not recorded.", costliest));
  } else if (helps(tried.front().gain) && own->gain.ratio - 1 < (tried.front().gain.ratio - 1) / 2) {
    sentences.push_back(
        fmt::format("The waiting for {} is more a symptom than a cause: halving it gives {:.2f} times.",
                    costliest, own->gain.ratio));
  }
}

void describe_advice(const Advice& advice, std::vector<std::string>& sentences) {
  const std::string tried = counted(advice.tried.size(), "change") + " tried" +
                            (advice.lock.empty() ? "" : " against " + advice.lock);
  const auto best = std::ranges::find_if(advice.remedies, helps, &Remedy::gain);
  if (best == advice.remedies.end()) {
    sentences.push_back(fmt::format("Of {}, none clearly helps.", tried));
    return;
  }
  std::string sentence = fmt::format("Of {}, {} helps most, with {:.2f} times the throughput.", tried,
                                     best->change, best->gain.ratio);
  const auto released = std::ranges::find_if(advice.remedies, [](const Remedy& remedy) {
    return helps(remedy.gain) && !remedy.released_in.empty();
  });
  if (released == advice.remedies.end()) {
    sentence += " No released PostgreSQL has a change that clearly helps.";
  } else if (released != best) {
    sentence += fmt::format(" The best that a released PostgreSQL has is {}, with {:.2f} times.",
                            released->change, released->gain.ratio);
  }
  sentences.push_back(sentence);
}

TextTable what_if_table(const Profile& profile) {
  TextTable table{.title = title_of(profile) + ": if a lock were held half as long",
                  .headings = {"lock", "lost", "gain", "95% interval", kModelRangeHeading},
                  .footnotes = {kGainNote}};
  for (const auto& [lock, gain] : *profile.what_if) {
    const auto measured = std::ranges::find(profile.locks, lock, &LockStatistics::name);
    auto& row = table.rows.emplace_back();
    row = {lock, measured == profile.locks.end() ? "-" : percent_text(measured->time.lost())};
    append_gain(gain, row);
  }
  return table;
}

TextTable advice_table(const Profile& profile) {
  const Advice& advice = *profile.advice;
  TextTable table{.title = title_of(profile) + ": changes that help",
                  .headings = {"change", "released in", "gain", "95% interval", kModelRangeHeading},
                  .footnotes = {kGainNote}};
  std::vector<std::string> others = advice.tried;
  for (const Remedy& remedy : advice.remedies) {
    auto& row = table.rows.emplace_back();
    row = {remedy.change, remedy.released_in.empty() ? "none" : remedy.released_in};
    append_gain(remedy.gain, row);
    if (!remedy.caveat.empty()) table.footnotes.push_back(remedy.change + ": " + remedy.caveat);
    std::erase(others, remedy.change);
  }
  if (advice.remedies.empty()) table.rows.push_back({"(none)"});
  if (!others.empty())
    table.footnotes.push_back(fmt::format("These did not help: {}.", fmt::join(others, ", ")));
  return table;
}

}  // namespace

std::vector<std::string> findings_on_gains(const Profile& profile) {
  std::vector<std::string> sentences;
  if (profile.what_if) describe_what_if(profile, sentences);
  if (profile.advice) describe_advice(*profile.advice, sentences);
  return sentences;
}

std::vector<TextTable> gain_tables(const Profile& profile) {
  std::vector<TextTable> tables;
  if (profile.what_if && !profile.what_if->empty()) tables.push_back(what_if_table(profile));
  if (profile.advice) tables.push_back(advice_table(profile));
  return tables;
}

}  // namespace contend::profiler
