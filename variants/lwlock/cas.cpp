// PostgreSQL's LWLock from 9.5: one word, changed by compare-and-swap. one_word.hpp has the protocol.
#include "one_word.hpp"

namespace contend::ON_MACHINE {
namespace {

class Cas final : public OneWordLWLock<Cas> {
 public:
  explicit Cas(Core& /*core*/) {}
};

const Register<Cas> kCasVariant({.name = "cas", .summary = "one word, changed by compare-and-swap (9.5)"});

}  // namespace
}  // namespace contend::ON_MACHINE
