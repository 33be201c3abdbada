#include "host/host_files.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/text.hpp"

namespace contend {
namespace {

// cgroup v1 writes "no limit" as a number near 2^63.
constexpr std::int64_t kNoMemoryLimit = std::int64_t{1} << 60;

std::optional<std::int64_t> leading_number(const std::optional<std::string>& text) {
  std::int64_t number = 0;
  if (!text || std::from_chars(text->data(), text->data() + text->size(), number).ec != std::errc())
    return {};
  return number;
}

template <class Number>
void tighten(std::optional<Number>& limit, Number bound) {
  limit = std::max<Number>(0, std::min(limit.value_or(bound), bound));
}

}  // namespace

std::optional<std::string> HostFiles::text(const std::string& path) const {
  const std::ifstream file(root_ + path);
  std::ostringstream contents;
  if (!file || !(contents << file.rdbuf())) return {};
  return std::string(trim(contents.view()));
}

std::optional<std::int64_t> HostFiles::number(const std::string& path) const {
  return leading_number(text(path));
}

std::vector<std::string> HostFiles::entries(const std::string& folder) const {
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(root_ + folder, error); !error && entry != end(entry);
       entry.increment(error))
    paths.push_back(folder + "/" + entry->path().filename().string());
  std::ranges::sort(paths);
  return paths;
}

std::optional<std::string> HostFiles::field(const std::string& path, std::string_view key) const {
  std::ifstream file(root_ + path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(key) || line.find_first_of(": \t", key.size()) != key.size()) continue;
    return line.substr(std::min(line.size(), line.find_first_not_of(": \t", key.size())));
  }
  return {};
}

std::optional<std::int64_t> HostFiles::number_field(const std::string& path, std::string_view key) const {
  return leading_number(field(path, key));
}

// A line of /proc/self/cgroup is ID:CONTROLLERS:PATH, without controllers in version 2. In a container the
// mount may begin partway down that path: the folders that are then missing just have no files.
std::vector<std::string> HostFiles::cgroup_folders(const std::string& controller) const {
  std::vector<std::string> folders;
  for (const std::string& line : split(text("/proc/self/cgroup").value_or(""), '\n')) {
    const std::vector<std::string> parts = split(line, ':');
    if (parts.size() < 3 || (!parts[1].empty() && std::ranges::count(split(parts[1], ','), controller) == 0))
      continue;
    const std::string mount = parts[1].empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/" + controller;
    std::string path = line.substr(parts[0].size() + parts[1].size() + 2);
    for (; path.size() > 1 && path.starts_with('/'); path.erase(path.rfind('/')))
      folders.push_back(mount + path);
    folders.push_back(mount);
  }
  return folders;
}

std::optional<double> HostFiles::cgroup_cpus() const {
  std::optional<double> cpus;
  for (const std::string& folder : cgroup_folders("cpu")) {
    std::optional<std::int64_t> quota = number(folder + "/cpu.cfs_quota_us");
    std::optional<std::int64_t> period = number(folder + "/cpu.cfs_period_us");
    if (const std::optional<std::string> both = text(folder + "/cpu.max")) {
      quota = leading_number(both);
      period = leading_number(split(*both, ' ').back());
    }
    if (quota > 0 && period > 0) tighten(cpus, static_cast<double>(*quota) / static_cast<double>(*period));
  }
  return cpus;
}

std::optional<std::int64_t> HostFiles::cgroup_free_memory() const {
  std::optional<std::int64_t> bytes;
  for (const std::string& folder : cgroup_folders("memory")) {
    const bool v2 = text(folder + "/memory.max").has_value();
    std::optional<std::int64_t> limit = number(folder + (v2 ? "/memory.max" : "/memory.limit_in_bytes"));
    // Above memory.high nothing is killed, but the kernel throttles the group until it has all but stopped.
    if (const std::optional<std::int64_t> high = number(folder + "/memory.high")) tighten(limit, *high);
    if (!limit || *limit >= kNoMemoryLimit) continue;
    std::int64_t used = number(folder + (v2 ? "/memory.current" : "/memory.usage_in_bytes")).value_or(0);
    // Cached files count as used, but the kernel reclaims them on demand.
    for (const std::string cache : {"active_file", "inactive_file"}) {
      used -= number_field(folder + "/memory.stat", v2 ? cache : "total_" + cache).value_or(0);
    }
    tighten(bytes, *limit - std::max<std::int64_t>(0, used));
  }
  return bytes;
}

std::optional<std::int64_t> HostFiles::cgroup_free_tasks() const {
  std::optional<std::int64_t> tasks;
  for (const std::string& folder : cgroup_folders("pids")) {
    const std::optional<std::int64_t> limit = number(folder + "/pids.max");
    if (limit) tighten(tasks, *limit - number(folder + "/pids.current").value_or(0));
  }
  return tasks;
}

}  // namespace contend
