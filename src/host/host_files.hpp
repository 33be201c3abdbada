// Reads the kernel's files under /proc and /sys. Any of them may be missing, so every result is optional.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace contend {

class HostFiles {
 public:
  // Tests give a folder that holds a made-up /proc and /sys.
  explicit HostFiles(std::string root = "") : root_(std::move(root)) {}

  std::optional<std::string> text(const std::string& path) const;
  std::optional<std::int64_t> number(const std::string& path) const;

  // The paths of what a folder holds, in alphabetical order.
  std::vector<std::string> entries(const std::string& folder) const;

  // What follows `key` on its line in a file such as /proc/meminfo, /proc/cpuinfo or memory.stat.
  std::optional<std::string> field(const std::string& path, std::string_view key) const;
  std::optional<std::int64_t> number_field(const std::string& path, std::string_view key) const;

  // The tightest limits of this process's control groups and their ancestors, under cgroup v1 or v2.
  std::optional<double> cgroup_cpus() const;
  std::optional<std::int64_t> cgroup_free_memory() const;
  std::optional<std::int64_t> cgroup_free_tasks() const;

 private:
  std::vector<std::string> cgroup_folders(const std::string& controller) const;

  std::string root_;
};

}  // namespace contend
