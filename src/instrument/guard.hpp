// Keeps a user's code, which runs in contend's own process, from ending it or from spoiling its output.
#pragma once

#include <functional>
#include <string>

namespace contend::instrument {

// Runs the user's code outside any task, and throws a Finding if that fails or crashes.
void run_guarded(const char* when, const std::function<void()>& code);

// From now until admit_no_more_user_code, whatever is written to standard output goes to standard error, and
// a call of exit is a failure.
void admit_user_code();

// Call this before the results are printed or written. It undoes any change of the working folder.
void admit_no_more_user_code();

// The path in a form that holds even if the user's code changes the working folder.
std::string anchored(const std::string& path);

// False in a process that the user's code has forked.
bool is_contends_process();

}  // namespace contend::instrument
