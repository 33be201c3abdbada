// Finds the lines of the user's code that no schedule has run.
//
// Each statement in the compiler's x86-64 output gets an instruction that sets a byte, its mark. The marks
// lie behind the image's global variables, so they outlast a schedule.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "support/json.hpp"

namespace contend::instrument {

class Coverage {
 public:
  Coverage() = default;
  explicit Coverage(const Json& saved);
  Json saved() const;

  // Returns one unit's assembly with its marks, which are the bytes of the array `contend_marks`.
  std::string add_marks(std::string_view assembly);
  std::size_t marks() const { return marks_.size(); }

  // Takes the marks of an image that has ended. Several threads may call it at once.
  void add_run(std::span<const std::uint8_t> marks);

  // Such as "queue.hpp:17-19, 40", one for each file. Code that belongs only to a subject that has not been
  // run is left out.
  std::vector<std::string> unrun_lines() const;

 private:
  struct Mark {
    std::string function;
    std::string file;  // empty for the entry of one of the harness's functions
    int line;
  };

  std::set<std::string> reachable_from(std::vector<std::string> symbols) const;

  std::vector<Mark> marks_;
  std::map<std::string, std::set<std::string>> references_;  // of each function and variable to others
  std::mutex mutex_;
  std::set<std::size_t> reached_;
};

}  // namespace contend::instrument
