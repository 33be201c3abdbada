// The resources and limits of this host, and the facts about it that a result records.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace contend {

// The CPUs that this process may run on.
std::vector<int> allowed_cpus();

// How many of them it can keep busy under its control group's quota; at least 1.
int usable_cpus();

// The bytes that it can still allocate without swapping or exceeding its control group's limit.
std::uint64_t available_memory();

// The address space to reserve for something that may grow to `wanted` bytes. Under `ulimit -v` it is at most
// one of so many equal parts of the limit.
std::size_t share_of_address_space(std::size_t wanted, int parts);

// How many threads that each reserve this many bytes fit under that limit; at least 1.
int jobs_in_address_space(std::uint64_t bytes);

struct ThreadLimit {
  std::int64_t threads;  // how many more threads or processes can be started
  std::string remedy;    // how to raise the tightest limit, as in "raise `ulimit -u`"
};
ThreadLimit thread_limit();

// Raises the soft limit on open files to the hard one, and returns how many more can be opened.
std::int64_t free_descriptors();

// {"sockets", "cores", "threads"}, for a result's key "topology".
nlohmann::ordered_json topology_facts();

// The facts that `doctor` checks, for a result's key "host". Takes about 50 ms, 20 of them to measure noise.
nlohmann::ordered_json host_facts();

// Times a computation of about 0.1 ms `samples` times, for the key "noise" of the facts.
nlohmann::ordered_json measure_noise(int samples);

}  // namespace contend
