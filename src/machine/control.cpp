#include "machine/control.hpp"

namespace contend {

std::map<std::string, std::uint64_t> Machine::event_counts() const { return {}; }

}  // namespace contend
