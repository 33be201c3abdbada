// The compilation of a user's file and the sources that its flags name, in a scratch folder inside the cache.
#pragma once

#include <set>

#include "instrument/compiler.hpp"
#include "instrument/user_flags.hpp"
#include "support/process.hpp"

namespace contend::instrument {

class Compilation {
 public:
  struct Flags {
    Words before;      // The user's flags override these,
    Words after = {};  // and these override the user's.
    Words link = {};
  };

  Compilation(const SourceFile& source, const std::string& cxxflags, Purpose purpose, Flags flags);
  Compilation(const Compilation&) = delete;
  Compilation& operator=(const Compilation&) = delete;
  ~Compilation();

  // Builds the shared object, unless the cache has it.
  CompiledFile finish();

 private:
  struct Unit {
    std::string path;
    std::string text{};  // if it is the C that another unit includes
    std::string preprocessed{};
    std::string assembly{};
  };

  Words flags_for(const std::string& path) const;
  std::string preprocess(const std::string& path, const Words& more = {}) const;
  Words find_objects() const;
  std::string hash_inputs(const Words& objects) const;
  std::set<std::string> headers_of_c_sources() const;
  ProcessResult make_assembly(Unit& unit, const std::string& input, const Words& more = {}) const;
  void compile(std::size_t index);
  bool compile_with_c(std::size_t index, const std::set<std::string>& c_files, ProcessResult& result);
  Words instrument(const Words& objects);
  std::string assemble(const std::string& assembly, const std::string& name) const;
  void build(const Words& objects, const std::string& facts);
  ProcessResult try_compiler(const Words& arguments) const;
  std::string run_compiler(const Words& arguments) const;
  [[noreturn]] void reject(const std::string& output) const;

  Words compiler_;
  UserFlags user_;
  Purpose purpose_;
  Flags flags_;
  std::filesystem::path cache_;
  std::filesystem::path scratch_;
  std::vector<Unit> units_;
  CompiledFile file_;
};

}  // namespace contend::instrument
