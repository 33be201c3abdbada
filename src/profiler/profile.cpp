#include "profiler/profile.hpp"

#include <algorithm>

namespace contend::profiler {
namespace {

void visit_from(const Call& call, CallPath& path,
                const std::function<void(const Call&, const CallPath&)>& visit) {
  visit(call, path);
  for (const Call& child : call.children) {
    path.push_back(child.name);
    visit_from(child, path, visit);
    path.pop_back();
  }
}

}  // namespace

const char* key_of(State state) {
  constexpr ByState<const char*> kKeys{
      {"running", "spinning", "asleep", "waiting_for_cpu", "waiting_for_io", "waiting_for_client"}};
  return kKeys[state];
}

const char* words_for(State state) {
  constexpr ByState<const char*> kWords{{"running", "spinning", "asleep on a lock", "waiting for a CPU",
                                         "waiting for I/O", "waiting for the client"}};
  return kWords[state];
}

Shares Call::total() const {
  Shares sum = self;
  for (const Call& child : children) sum += child.total();
  return sum;
}

void visit_calls(const Call& root, const std::function<void(const Call&, const CallPath&)>& visit) {
  CallPath path;
  visit_from(root, path, visit);
}

void sort_calls(Call& call) {
  for (Call& child : call.children) sort_calls(child);
  std::sort(call.children.begin(), call.children.end(), [](const Call& a, const Call& b) {
    return std::tuple(b.total().in_engine(), a.name) < std::tuple(a.total().in_engine(), b.name);
  });
}

std::vector<Part> largest_parts(const std::map<std::string, double>& amounts) {
  constexpr std::size_t kMaxParts = 8;
  double sum = 0;
  for (const auto& [name, amount] : amounts) sum += amount;
  std::vector<Part> parts;
  for (const auto& [name, amount] : amounts) {
    if (amount > 0) parts.push_back({name, amount / sum});
  }
  std::ranges::stable_sort(parts, std::greater(), &Part::part);
  parts.resize(std::min(parts.size(), kMaxParts));
  return parts;
}

const Profile* baseline_of(const Profile& profile, const std::vector<Profile>& all) {
  const auto found = std::find_if(all.begin(), all.end(), [&](const Profile& other) {
    return other.variant == profile.baseline && other.clients == profile.clients && other.tps;
  });
  return profile.tps && found != all.end() ? &*found : nullptr;
}

}  // namespace contend::profiler
