// Finds what an instrumented subject does that the simulated and checking machines cannot see.
#pragma once

#include <string>
#include <vector>

namespace contend::instrument {

// Takes the subject's assembly code, and the symbols that it leaves undefined as `nm -u` lists them. Returns
// warnings about what may be harmless, and throws InputError for synchronization that would be missed.
// `is_rewritten` says that the code will go through instrument_assembly.
std::vector<std::string> find_blind_spots(const std::string& source, std::string_view assembly,
                                          std::string_view symbols, bool is_rewritten);

}  // namespace contend::instrument
