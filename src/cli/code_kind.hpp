// The kinds of code that `sweep`, `profile` and `check` take, and the choice among them.
//
// A new kind implements CodeKind and joins the list in code_kind.cpp. The three commands do not change.
#pragma once

#include <memory>

#include "checker/check.hpp"
#include "cli/command.hpp"
#include "measure/sweep.hpp"
#include "profiler/target.hpp"

namespace contend::cli {

enum class Question { sweep, profile, check };

// The options that several kinds of code may take. A kind returns those that it does take among its own.
struct SharedOptions {
  Option machine_option();
  Option affinity_option();
  Option exact_option();
  Option match_option();

  std::string experiment;  // the first argument, which `check` may leave out
  std::string machine = "native";
  std::string affinity = "none";
  bool exact = false;
  std::optional<std::string> match;
  std::optional<int> jobs;
};

// A kind that cannot answer a question throws an InputError that says so.
class CodeKind {
 public:
  virtual ~CodeKind() = default;

  // What messages call it, such as "the engine".
  virtual std::string name() const = 0;

  // Whether the command's first argument asks for this kind.
  virtual bool is_named_by(const std::string& argument) const = 0;

  // The options that this kind takes beyond the command's own. If two kinds return an option of the same
  // name, it must have the same target.
  virtual std::vector<Option> options(Question question) = 0;

  virtual std::unique_ptr<Sweep> sweep(const SweepRequest& request) = 0;
  virtual std::unique_ptr<profiler::Target> profile(const SweepRequest& request) = 0;

  // These first add the kind's own options to the request, since the report describes the search by it.
  virtual CheckReport check(CheckRequest& request) = 0;
  virtual std::vector<WeakenedLine> weaken_each_fence(CheckRequest& request);
};

class CodeChoice {
 public:
  explicit CodeChoice(Question question);
  CodeChoice(const CodeChoice&) = delete;
  CodeChoice& operator=(const CodeChoice&) = delete;

  // The options of every kind, each of them once.
  std::vector<Option> options();

  // Returns the kind that the first argument names. Throws InputError if one of the given options is only for
  // other kinds.
  CodeKind& choose(const std::set<std::string>& given_options);

  SharedOptions shared;

 private:
  Question question_;
  std::vector<std::unique_ptr<CodeKind>> kinds_;
};

}  // namespace contend::cli
