#include "instrument/compilation.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "instrument/blind_spots.hpp"
#include "instrument/coverage.hpp"
#include "instrument/included_c.hpp"
#include "instrument/preprocessed.hpp"
#include "instrument/rewriting.hpp"
#include "support/cache.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend::instrument {
namespace {

namespace fs = std::filesystem;

Words compiler_command() {
  const char* named = std::getenv("CXX");
  return split_words("CXX", named != nullptr && *named != '\0' ? named : "g++");
}

std::string as_operand(const std::string& path) { return path.starts_with('-') ? "./" + path : path; }

bool mentions_any(std::string_view assembly, std::initializer_list<const char*> names) {
  return std::ranges::any_of(names, [&](const char* name) { return assembly.find(name) != assembly.npos; });
}

// Without the markers, which name the scratch folder.
std::string hash_of_included_c(std::string_view preprocessed) {
  std::string code;
  for (const Passage& passage : passages_of(preprocessed)) code += passage.text;
  return sha256(code);
}

// The files that the linker has read, by its --trace. Flags alone do not show them all, since a linker script
// or a thin archive names further ones.
Json stamps_of_linked(const std::string& trace, const fs::path& scratch) {
  Json stamps = Json::object();
  for (const std::string& path : split(trace, '\n')) {
    std::error_code unused;
    if (!path.starts_with(scratch.string()) && fs::is_regular_file(path, unused))
      stamps[path] = file_stamp(path);
  }
  return stamps;
}

bool are_unchanged(const Json& stamps) {
  for (const auto& [path, stamp] : stamps.items()) {
    if (!fs::exists(path) || stamp != file_stamp(path)) return false;
  }
  return stamps.is_object();
}

// What is known of a compiled file besides its code. The cache keeps it beside the shared object.
Json facts_of(const CompiledFile& file) {
  return {{"warnings", file.warnings},
          {"remarks", file.remarks},
          {"starts_threads", file.starts_threads},
          {"coverage", file.coverage != nullptr ? file.coverage->saved() : Json()}};
}

void take_facts(CompiledFile& file, const Json& facts) {
  facts.at("warnings").get_to(file.warnings);
  facts.at("remarks").get_to(file.remarks);
  file.starts_threads = facts.at("starts_threads");
  if (!facts.at("coverage").is_null()) file.coverage = std::make_shared<Coverage>(facts.at("coverage"));
}

}  // namespace

Compilation::Compilation(const SourceFile& source, const std::string& cxxflags, Purpose purpose, Flags flags)
    : compiler_(compiler_command()),
      user_(cxxflags),
      purpose_(purpose),
      flags_(std::move(flags)),
      cache_(cache_home()),
      scratch_(cache_ / fmt::format("compiling-{}", getpid())),
      units_{{as_operand(source.name)}},
      file_{.source = source.name, .instrumented = purpose != Purpose::native} {
  if (file_.instrumented) user_.require_instrumentable();
  for (const std::string& path : user_.sources) units_.push_back({path});
  std::error_code error;
  if (fs::create_directories(scratch_, error); error)
    throw HostError(
        fmt::format("cannot make the cache {}: {}; set XDG_CACHE_HOME to a folder that you can write to",
                    cache_.string(), error.message()));
  // The file's name is part of the debug information, so a built-in one always has the same.
  if (source.text) {
    units_[0].path = cache_ / (source.name + ".cpp");
    write_bytes(scratch_ / "source", *source.text);
    fs::rename(scratch_ / "source", units_[0].path);
  }
}

Compilation::~Compilation() {
  std::error_code unused;
  fs::remove_all(scratch_, unused);
}

CompiledFile Compilation::finish() {
  for (Unit& unit : units_) {
    if (access(unit.path.c_str(), R_OK) != 0) read_user_text(unit.path);  // throws, with the cause
    unit.preprocessed = preprocess(unit.path);
  }
  const Words objects = find_objects();
  file_.hash = sha256_of_file(units_[0].path);
  file_.build_hash = hash_inputs(objects);
  file_.shared_object = cache_ / (file_.build_hash + ".so");
  const std::string facts = cache_ / (file_.build_hash + ".json");
  const Json known = Json::parse(read_bytes(facts), nullptr, false);
  // The C that a C++ file includes is found only by compiling, and may read headers that the C++ does not.
  const auto is_unchanged = [&](const Json& c_unit) {
    write_bytes(scratch_ / "included.c", c_unit.at("text").get<std::string>());
    return c_unit.at("hash") == hash_of_included_c(preprocess(scratch_ / "included.c"));
  };
  if (fs::exists(file_.shared_object) && known.is_object() && are_unchanged(known.value("linked", Json())) &&
      std::ranges::all_of(known.at("included_c"), is_unchanged)) {
    take_facts(file_, known);
  } else {
    build(objects, facts);
  }
  return file_;
}

Words Compilation::flags_for(const std::string& path) const {
  const fs::path headers = include_folder();
  // The package's headers lie beside the C library's, which must be searched after those of C++.
  const char* const search = fs::exists(headers / "stdlib.h") ? "-idirafter" : "-isystem";
  const Words language = is_c_file(path) ? Words{"-x", "c", "-std=gnu17"}
                                         : Words{"-std=c++20", "-isystem", headers / "contend/overlay"};
  return language + Words{"-O2", "-pthread", search, headers} + flags_.before +
         user_.for_language(is_c_file(path)) + Words{"-fPIC"} + flags_.after;
}

std::string Compilation::preprocess(const std::string& path, const Words& more) const {
  const fs::path output = scratch_ / "preprocessed";
  run_compiler(flags_for(path) + more + Words{"-E", path, "-o", output});
  return read_bytes(output);
}

// The linker takes a shared library before a static one in the same folder, unless it is told otherwise.
Words Compilation::find_objects() const {
  Words objects = user_.objects;
  for (const std::string& name : user_.library_names) {
    if (is_standard_library(name)) continue;
    for (const std::string& file :
         name.starts_with(':') ? Words{name.substr(1)} : Words{"lib" + name + ".so", "lib" + name + ".a"}) {
      const auto folder = std::ranges::find_if(
          user_.library_folders, [&](const fs::path& place) { return fs::exists(place / file); });
      objects.push_back(folder != user_.library_folders.end() ? (fs::path(*folder) / file).string()
                                                              : run_compiler({"-print-file-name=" + file}));
    }
  }
  std::erase_if(objects, [](const std::string& path) { return !fs::is_regular_file(path); });
  return objects;
}

std::string Compilation::hash_inputs(const Words& objects) const {
  std::string hashes =
      run_compiler({"--version"}) + shell_line(flags_for(units_[0].path) + user_.linking + flags_.link);
  for (const Unit& unit : units_) hashes += sha256(unit.preprocessed);
  for (const std::string& object : objects) {
    hashes += object.ends_with(".S") ? sha256(run_compiler(user_.compiling + Words{"-E", "-P", object}))
                                     : sha256_of_file(object);
  }
  return sha256(file_.instrumented ? hashes + rewriting_version() : hashes);
}

// A header that is meant only for C does not give its functions C's linkage.
std::set<std::string> Compilation::headers_of_c_sources() const {
  std::set<fs::path> read_as_c;
  std::set<std::string> headers;
  for (const bool is_c : {true, false}) {
    for (const Unit& unit : units_) {
      if (is_c_file(unit.path) != is_c || (!is_c && read_as_c.empty())) continue;
      for (const Passage& passage : passages_of(unit.preprocessed)) {
        const std::string& file = passage.files.back();
        if (passage.files.size() == 1 || is_system_file(file)) continue;
        if (is_c && read_bytes(file).find("__cplusplus") == std::string::npos)
          read_as_c.insert(fs::weakly_canonical(file));
        if (!is_c && read_as_c.contains(fs::weakly_canonical(file))) headers.insert(file);
      }
    }
  }
  return headers;
}

ProcessResult Compilation::make_assembly(Unit& unit, const std::string& input, const Words& more) const {
  const fs::path output = scratch_ / "code.s";
  ProcessResult result = try_compiler(flags_for(input) + more + Words{"-S", input, "-o", output});
  unit.assembly = read_bytes(output);
  return result;
}

// Each included file that fails as C++ is tried as C.
void Compilation::compile(std::size_t index) {
  const bool is_c = is_c_file(units_[index].path);
  std::set<std::string> c_files = is_c ? std::set<std::string>() : headers_of_c_sources();
  ProcessResult result{};
  if (c_files.empty() || !compile_with_c(index, c_files, result))
    result = make_assembly(units_[index], units_[index].path);
  while (result.status != 0) {
    const std::size_t known = c_files.size();
    if (!is_c) c_files.merge(c_files_with_errors(units_[index].preprocessed, result.output));
    if (c_files.size() == known || !compile_with_c(index, c_files, result)) reject(result.output);
  }
  if (!result.output.empty()) fmt::print(stderr, "{}\n", result.output);
}

// Returns false if the files are not C either. `result` is that of the C++ part.
bool Compilation::compile_with_c(std::size_t index, const std::set<std::string>& c_files,
                                 ProcessResult& result) {
  const SeparatedC separated =
      separate_c(preprocess(units_[index].path, {"-dD", "-include", "stdatomic.h"}), c_files);
  Unit c_unit{.path = scratch_ / "included.c", .text = separated.c};
  write_bytes(c_unit.path, c_unit.text);
  if (const ProcessResult of_c = make_assembly(c_unit, c_unit.path, {"-w"}); of_c.status != 0) {
    // The messages about a C file that is broken in both languages are clearer in its own.
    if (std::ranges::any_of(c_files, is_c_file)) reject(of_c.output);
    return false;
  }
  write_bytes(scratch_ / "declared.ii", separated.cpp);
  // The C files' macros may convert a void* without a cast.
  result = make_assembly(units_[index], scratch_ / "declared.ii", {"-fpermissive", "-w"});
  if (result.status != 0) return true;
  c_unit.preprocessed = preprocess(c_unit.path);
  units_.push_back(std::move(c_unit));
  return true;
}

std::string Compilation::assemble(const std::string& assembly, const std::string& name) const {
  const fs::path object = scratch_ / (name + ".o");
  write_bytes(scratch_ / "code.s", assembly);
  run_compiler({"-c", scratch_ / "code.s", "-o", object});
  return object;
}

// Returns the objects to link.
Words Compilation::instrument(const Words& objects) {
  BlindSpots spots(file_.source, purpose_, scratch_);
  Rewriting rewriting(purpose_);
  for (const Unit& unit : units_) {
    spots.scan_assembly(unit.assembly);
    rewriting.add_unit(unit.assembly, unit.preprocessed);
  }
  Words ours;
  for (const std::string& assembly : rewriting.finish(file_))
    ours.push_back(assemble(assembly, std::to_string(ours.size())));
  Words theirs = objects;
  for (std::string& path : theirs) {
    if (!to_lower(path).ends_with(".s")) continue;
    const fs::path object = scratch_ / (fs::path(path).filename().string() + ".o");
    run_compiler(user_.compiling + Words{"-c", std::exchange(path, object), "-o", object});
  }
  spots.scan_calls(ours, theirs);
  file_.warnings = spots.warnings();
  return ours;
}

void Compilation::build(const Words& objects, const std::string& facts) {
  fmt::print(stderr, "Compiling {}.\n", file_.source);
  for (std::size_t index = 0, named = units_.size(); index < named; ++index) compile(index);
  Words ours = file_.instrumented ? instrument(objects) : Words();
  Json included_c = Json::array();
  for (const Unit& unit : units_) {
    if (!file_.instrumented) ours.push_back(assemble(unit.assembly, std::to_string(ours.size())));
    if (!unit.text.empty())
      included_c.push_back({{"text", unit.text}, {"hash", hash_of_included_c(unit.preprocessed)}});
    file_.starts_threads |= mentions_any(unit.assembly, {"pthread_create", "thrd_create", "_M_start_thread"});
  }
  // A sanitizer among the user's flags must not bring its library.
  const fs::path linked = scratch_ / "code.so";
  const Words linking = Words{"-shared", "-pthread", "-o", linked} + ours + user_.linking +
                        Words{"-fno-sanitize=all"} + flags_.link;
  const ProcessResult traced = try_compiler(linking + Words{"-Wl,--trace,--trace"});
  if (traced.status != 0) run_compiler(linking);  // for a message without the trace
  Json known = facts_of(file_);
  known["linked"] = stamps_of_linked(traced.output, scratch_);
  known["included_c"] = included_c;
  // Another command may be compiling the same file, so both are written in our own folder first.
  write_bytes(scratch_ / "facts", known.dump(-1, ' ', false, Json::error_handler_t::replace));
  fs::rename(linked, file_.shared_object);
  fs::rename(scratch_ / "facts", facts);
}

ProcessResult Compilation::try_compiler(const Words& arguments) const {
  ProcessResult result = run_to_end({.words = compiler_ + arguments});
  if (result.status == 127)
    throw HostError(
        fmt::format("cannot run the C++ compiler '{}'; install the package g++ (gcc-c++ on Fedora), or "
                    "name another GCC in CXX",
                    shell_line(compiler_)));
  return result;
}

std::string Compilation::run_compiler(const Words& arguments) const {
  const ProcessResult result = try_compiler(arguments);
  if (result.status != 0) reject(result.output);
  return result.output;
}

void Compilation::reject(const std::string& output) const {
  throw InputError(fmt::format("{} does not compile:\n{}", file_.source, trim(output)));
}

}  // namespace contend::instrument
