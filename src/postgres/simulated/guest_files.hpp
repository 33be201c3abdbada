// The files of postgres/guest/, as cmake/guest.cmake builds them into contend.
#pragma once

#include <string_view>

namespace contend::postgres {

// A shared library and two object files. All are empty unless contend was built for x86-64.
std::string_view guest_library();
std::string_view guest_hooks();
std::string_view checked_hooks();  // the same hooks, with frame pointers

std::string_view server_state_source();
std::string_view server_checks_source();

// It changes whenever the source of instrument_assembly does.
std::string_view assembly_rewriter_hash();

}  // namespace contend::postgres
