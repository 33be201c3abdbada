// What a profile means, in plain words, and how two of them differ.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "profiler/profile.hpp"

namespace contend::profiler {

// One use of client time in two profiles. The uses do not overlap, so their changes add up to the change in
// a transaction's latency.
struct Change {
  std::string what;
  double share_before = 0;
  double share_after = 0;
  double microseconds_before = 0;  // for each transaction
  double microseconds_after = 0;

  double microseconds() const { return microseconds_after - microseconds_before; }
};

// The largest first.
std::vector<Change> changes_between(const Profile& before, const Profile& after);

// Such as "the lock WALInsert". It is empty if no one cause is large enough.
std::string bottleneck_of(const Profile& profile);

// Sentences, the most important first.
std::vector<std::string> findings_of(const Profile& profile);
std::string finding_between(const Profile& before, const Profile& after);

// The comparison with the profile's baseline, if `all` has it, and then its own findings.
std::vector<std::string> findings_among(const Profile& profile, const std::vector<Profile>& all);

// The lock that costs most, or the one that its holders spin on. It is empty if none is worth naming.
std::string leading_lock(const Profile& profile);

// "61.0%", "0.03%", "<0.01%".
std::string percent_text(double share);

// The same in a table, where 0 is a dash.
inline std::string share_cell(double share) { return share == 0 ? "-" : percent_text(share); }

inline constexpr std::size_t kRowsShown = 8;
inline constexpr std::size_t kLongTableRows = 12;

template <class Item>
std::span<const Item> first_of(const std::vector<Item>& items, std::size_t limit = kRowsShown) {
  return {items.data(), std::min(items.size(), limit)};
}

// "38 ns", "1.25 µs", "14.0 ms".
std::string time_text(double microseconds);

}  // namespace contend::profiler
