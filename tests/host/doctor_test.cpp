#include "host/doctor.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "host/host.hpp"

namespace contend {
namespace {

// This host's facts, so that every key is the real one, changed into those of an ideal host.
Json ideal_host() {
  Json facts = host_facts();
  facts.update(Json::parse(R"({
    "topology": {"threads": 64}, "cpus": {"quota": null}, "governor": "performance", "turbo": false,
    "virtual_machine": false, "clock_source": "tsc", "load_average": 0.1,
    "counters": {"hardware": true, "software": true, "kernel": false, "perf_event_paranoid": 1},
    "memory": {"available_bytes": 1e11}, "huge_pages": {"transparent": "madvise", "free": 0},
    "limits": {"open_files": 524288, "threads": 30000}, "noise": {"spread": 0.001, "lost_share": 0.001}})"),
               /*merge_objects=*/true);
  return facts;
}

std::vector<std::string> warnings_after(const char* change) {
  Json facts = ideal_host();
  facts.update(Json::parse(change), /*merge_objects=*/true);
  std::vector<std::string> names;
  for (const HostCheck& check : examine_host(facts)) {
    EXPECT_EQ(check.warning.empty(), check.remedy.empty()) << check.name;
    if (!check.warning.empty()) names.push_back(check.name);
  }
  return names;
}

TEST(Doctor, FindsNothingOnAnIdealHostOrInFactsThatAreUnknown) {
  EXPECT_THAT(warnings_after("{}"), testing::IsEmpty());
  EXPECT_THAT(warnings_after(R"({"governor": null, "turbo": null, "clock_source": null, "load_average": null,
                                 "huge_pages": {"transparent": null, "free": null}, "cpus": {"quota": 64.0},
                                 "counters": {"perf_event_paranoid": null}})"),
              testing::IsEmpty());
}

TEST(Doctor, GivesEachFaultItsOwnWarning) {
  const std::map<std::string, const char*> faults{
      {"CPU set", R"({"topology": {"threads": 2}})"},
      {"CPU quota", R"({"cpus": {"quota": 1.5}})"},
      {"governor", R"({"governor": "powersave"})"},
      {"turbo", R"({"turbo": true})"},
      {"virtualization", R"({"virtual_machine": true})"},
      {"clock source", R"({"clock_source": "hpet"})"},
      {"counters", R"({"counters": {"hardware": false}})"},
      {"perf_event_paranoid", R"({"counters": {"perf_event_paranoid": 2}})"},
      {"memory", R"({"memory": {"available_bytes": 1e9}})"},
      {"huge pages", R"({"huge_pages": {"transparent": "never"}})"},
      {"open files", R"({"limits": {"open_files": 1024}})"},
      {"threads", R"({"limits": {"threads": 500}})"},
      {"load average", R"({"load_average": 3.5})"},
      {"noise", R"({"noise": {"lost_share": 0.3}})"}};
  for (const auto& [name, change] : faults) EXPECT_THAT(warnings_after(change), testing::ElementsAre(name));
}

}  // namespace
}  // namespace contend
