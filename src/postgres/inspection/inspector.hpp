// Looks into one process of a simulated server, between two of its turns.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "postgres/simulated/kernel.hpp"

namespace contend::postgres {

// It keeps the private memory that it has read, so make a new one after the guest's next turn. A process that
// has died gives empty answers.
class Inspector {
 public:
  Inspector(const Turns& turns, const Guest& guest) : turns_(turns), guest_(guest) {}

  int pid() const { return guest_.pid; }

  // What cannot be read comes as zeroes.
  void read(std::uint64_t address, void* to, std::size_t size) const;
  std::uint64_t word(std::uint64_t address) const;

  // Return addresses, the innermost first.
  std::vector<std::uint64_t> stack() const;

  struct Mapping {
    std::uint64_t base;
    std::uint64_t end;
    std::string path;
  };

  // The program comes first.
  std::vector<Mapping> modules() const;

  // Such as "LWLock:BufferMapping".
  std::string tranche_name(std::uint64_t tranche) const;

 private:
  std::string ask(guest::Inquiry::Kind kind, std::uint64_t argument = 0, std::uint32_t size = 0) const;

  const Turns& turns_;
  const Guest& guest_;
  mutable std::unordered_map<std::uint64_t, std::string> pages_;
};

}  // namespace contend::postgres
