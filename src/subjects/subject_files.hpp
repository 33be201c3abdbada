// The files of subjects: a user's own, and those that are built in.
#pragma once

#include "instrument/compiler.hpp"

namespace contend::subjects {

// A file of workloads/subjects/. Its summary is its first line.
struct BuiltInSubjects {
  std::string name;
  std::string summary;
};

std::vector<BuiltInSubjects> built_in_subjects();

// Whether the argument is a C or C++ file, or the name of a built-in file of subjects.
bool names_subjects(const std::string& argument);

// Throws as instrument::compile_image does.
instrument::CompiledFile compile_subjects(const std::string& argument, const std::string& cxxflags,
                                          instrument::Purpose purpose);

}  // namespace contend::subjects
