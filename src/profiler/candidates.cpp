// The table here only chooses what to try. Whether it helps is always measured.
#include "profiler/candidates.hpp"

#include <algorithm>

#include "catalog/combination.hpp"
#include "engine/common/axis.hpp"

namespace contend::profiler {
namespace {

struct Tuning {
  std::string setting;
  std::string value;
  std::string settable_in{};  // the first release in which a user can set it, if any
  std::string caveat{};
};

// The axes and settings that affect the locks whose names start with one of `prefixes`.
struct Bearing {
  std::vector<std::string_view> prefixes;
  std::vector<std::string> axes;
  std::vector<Tuning> tunings;
};

std::vector<Bearing> bearings(const RunConfig& run) {
  const std::string always = releases().front().name;
  const std::uint64_t buffers = run.settings[kSharedBuffers];
  const Tuning pool{kSharedBuffers.name, kSharedBuffers.type.format(4 * buffers), always};
  const Tuning padding{"lock_stride", "128"};
  const Tuning asynchronous{"synchronous_commit", "off", always, "A crash can lose the last commits."};
  const Tuning slots{"fast_path_slots", "1024", "pg18",
                     "PostgreSQL derives it from max_locks_per_transaction."};
  return {
      {{"buffer_strategy_lock", "BufFreelistLock", "no unpinned buffers"}, {"clock"}, {pool}},
      {{"BufferMapping"},
       {"retag", "lwlock"},
       {pool, padding, {"buffer_partitions", "128"}, {"buffer_partitions", "1024"}}},
      {{"buf_hdr_lock", "BufferPin"}, {"pin"}, {{"align_descriptors", "on"}}},
      {{"BufferContent"}, {"pin", "lwlock"}, {{"content_lock", "inside"}}},
      {{"LWLock."}, {"lwlock"}, {padding, {"linear_dequeue", "off"}}},
      {{"freeList.", "ShmemLock"}, {"freelist", "retag"}, {pool, slots}},
      {{"LockManager", "LockFastPath", "FastPathStrongRelationLocks"},
       {"freelist", "lwlock"},
       {padding, slots, {"lock_partitions", "128"}}},
      {{"ProcArray", "XidGen", "ProcStructLock"}, {"snapshot", "lwlock"}, {padding, {"group_clear", "on"}}},
      {{"WAL", "insertpos_lck", "info_lck", "InitializedUpToCondVar"},
       {"wal"},
       {asynchronous, {"wal_buffers", "256MB", always}, {"commit_delay", "50us", always}}},
      {{"Xact"}, {"slru"}, {{"group_status", "on"}, {"transaction_buffers", "16MB", "pg17"}}},
      {{"Subtrans"}, {"slru"}, {{"subtransaction_buffers", "16MB", "pg17"}}},
      {{"Lock/extend"}, {"extend"}, {pool}},
      {{"Lock/transactionid", "Lock/tuple", "Lock/relation"}, {"wal"}, {asynchronous}},
      {{"pg_stat_statements", "pgss"}, {"statements"}, {{"max_statements", "50000", always}}}};
}

Bearing bearing_on(const std::string& lock, const RunConfig& run) {
  for (const Bearing& bearing : bearings(run)) {
    if (std::ranges::any_of(bearing.prefixes,
                            [&](std::string_view prefix) { return lock.starts_with(prefix); }))
      return bearing;
  }
  return {};
}

bool has_choice(const Choices& choices, const std::string& key, const std::string& value) {
  return choices.contains(key) && choices.at(key) == value;
}

Choices missing_from(const Choices& present, Choices wanted) {
  std::erase_if(wanted, [&](const auto& choice) { return has_choice(present, choice.first, choice.second); });
  return wanted;
}

std::string first_release_with(Choices Release::*part, const std::string& key, const std::string& value) {
  for (const Release& release : releases()) {
    if (major_of(release) > 0 && has_choice(release.*part, key, value)) return release.name;
  }
  return "";
}

// An upgrade leaves the axes of extensions alone, because loading one does not depend on the release.
Candidate upgrade_to(const Release& release, const Column& column, const std::vector<std::string>& fixed) {
  Candidate upgrade{{release.name, "release", major_of(release) > 0 ? release.name : ""},
                    missing_from(column.variants, release.variants),
                    missing_from(column.settings, release.settings)};
  std::erase_if(upgrade.variants, [](const auto& choice) { return axis_named(choice.first).is_extension; });
  for (const std::string& key : fixed) {
    upgrade.variants.erase(key);
    upgrade.settings.erase(key);
  }
  return upgrade;
}

// A column need not be a release, so "later" counts from the release that it differs least from. Of the later
// ones, the newest is always tried, and any other if it is the first with some change that affects the lock.
std::vector<Candidate> later_releases(const Bearing& bearing, const Column& column,
                                      const std::vector<std::string>& fixed) {
  std::vector<Candidate> upgrades;
  for (const Release& release : releases()) upgrades.push_back(upgrade_to(release, column, fixed));
  const auto changes = [](const Candidate& upgrade) {
    return upgrade.variants.size() + upgrade.settings.size();
  };
  const auto bearing_part = [&](const Candidate& upgrade) {
    Choices part = changed(upgrade.variants, upgrade.settings);
    std::erase_if(part, [&](const auto& choice) {
      return !bearing.axes.empty() && std::ranges::count(bearing.axes, choice.first) == 0 &&
             std::ranges::count(bearing.tunings, choice.first, &Tuning::setting) == 0;
    });
    return part;
  };
  // A release inherits its base's settings, and so one that lacks some of the column's is an earlier one.
  const auto nearest = std::ranges::min_element(upgrades.rbegin(), upgrades.rend(), {}, changes).base() - 1;
  std::vector<Candidate> chosen;
  Choices last_part;
  for (auto upgrade = nearest; upgrade != upgrades.end(); ++upgrade) {
    const Choices part = bearing_part(*upgrade);
    const bool is_newest = upgrade + 1 == upgrades.end() || upgrade[1].remedy.released_in.empty();
    if (changes(*upgrade) > 0 && (part != last_part || is_newest)) chosen.push_back(*upgrade);
    last_part = part;
  }
  return chosen;
}

}  // namespace

std::vector<Candidate> candidates_for(const std::string& lock, const Column& column, const RunConfig& run,
                                      const std::vector<std::string>& fixed) {
  const Bearing bearing = bearing_on(lock, run);
  std::vector<Candidate> candidates = later_releases(bearing, column, fixed);
  for (const std::string& axis : bearing.axes) {
    for (const VariantInfo& info : axis_named(axis).variants) {
      const std::string variant = spelling_of({info.name, info.default_parameter});
      if (!info.unsafe.empty() || variant == spelling_of(run.variants.at(axis))) continue;
      candidates.push_back(
          {{axis + "=" + variant, "variant", first_release_with(&Release::variants, axis, variant)},
           {{axis, variant}}});
    }
  }
  for (const auto& [setting, value, settable_in, caveat] : bearing.tunings) {
    const Choices current =
        changed({{setting, all_settings().at(setting)->format_default()}}, column.settings);
    if (has_choice(current, setting, value)) continue;
    const std::string release =
        settable_in.empty() ? first_release_with(&Release::settings, setting, value) : settable_in;
    candidates.push_back({{setting + "=" + value, "setting", release, caveat}, {}, {{setting, value}}});
  }
  return candidates;
}

}  // namespace contend::profiler
