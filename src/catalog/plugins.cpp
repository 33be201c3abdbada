#include "catalog/plugins.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "engine/common/axis.hpp"
#include "instrument/guard.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace contend {

instrument::CompiledFile load_plugin(const std::string& path, const std::string& cxxflags,
                                     const std::string& machine) {
  if (!instrument::is_source_file(path))
    throw InputError(
        fmt::format("--load: '{}' is not a C++ file; its name must end in .cpp", abbreviate(path)));
  // These flags match those that cmake/machines.cmake gives to a file in the tree.
  const std::filesystem::path headers = instrument::include_folder() / "contend";
  std::vector<std::string> flags = {"-g1",
                                    "-fno-omit-frame-pointer",
                                    "-ffp-contract=off",
                                    "-fstack-clash-protection",
                                    "-fno-tree-slp-vectorize",
                                    "-DNDEBUG",
                                    "-ftls-model=initial-exec",
                                    "-fno-plt",
                                    "-fvisibility-inlines-hidden",
                                    "-DON_MACHINE=" + machine,
                                    fmt::format("-DMACHINE_PORT=\"machine/{}/port.hpp\"", machine),
                                    "-I",
                                    headers,

                                    "-include",
                                    "engine/run/workload.hpp"};
  // A variant includes the headers of its axis's folder by their bare names.
  for (const Axis& axis : axes()) flags.insert(flags.end(), {"-idirafter", headers / "variants" / axis.name});
  const instrument::CompiledFile file = instrument::compile_plainly(path, cxxflags, flags);
  const std::string code = read_bytes(file.shared_object);
  const auto calls = [&](const char* function) { return code.find(function) != std::string::npos; };
  if (calls("contend_define_subject")) {
    throw InputError(
        fmt::format("--load takes variants and workloads, and {0} defines subjects; give it in place of the "
                    "experiment, as in `contend sweep {0}`",
                    path));
  }
  if (!calls("register_plugin")) {
    throw InputError(
        fmt::format("--load: {} defines no variant or workload; add a Register object, as "
                    "docs/extending.md shows",
                    path));
  }
  instrument::admit_user_code();
  void* handle = nullptr;
  instrument::run_guarded(fmt::format("while {} was loaded", path).c_str(),
                          [&] { handle = dlopen(file.shared_object.c_str(), RTLD_NOW); });
  if (handle == nullptr) throw InputError(fmt::format("cannot load {}: {}", path, dlerror()));
  require_unique_names();
  return file;
}

}  // namespace contend
