// `contend check FILE.cpp`: searches each subject of a user's file.
#pragma once

#include "checker/check.hpp"

namespace contend {

// The axis of a subject's rows in a report.
inline constexpr const char* kSubjectAxis = "subject";

// The request's experiment names the file, and its variants choose among the subjects. The file's warnings go
// to standard error at once, and into the remarks. Throws an InputError for a request that makes no sense.
CheckReport check_subjects(const CheckRequest& request, const std::string& cxxflags);

}  // namespace contend
