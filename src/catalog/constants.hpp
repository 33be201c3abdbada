// PostgreSQL's compile-time constants, which users take for settings.
#pragma once

#include <string>

namespace contend {

// Whether the engine has a counterpart of this constant. The name may be in any letter case.
bool is_known_constant(const std::string& name);

// Whether the name is written as a C macro is.
bool looks_like_constant(const std::string& name);

// Says how to vary the constant in real PostgreSQL, and in the engine if that has a counterpart.
std::string advice_on_constant(const std::string& name);

}  // namespace contend
