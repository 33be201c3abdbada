// pg_stat_statements is not loaded, as in every release by default. Nothing is counted or shared.
#include "engine/statements/statements.hpp"

namespace contend::ON_MACHINE {
namespace {

class Off final : public StatementsVariant {
 public:
  explicit Off(Engine& /*engine*/) {}
};

const Register<Off> kOffVariant({.name = "off", .summary = "pg_stat_statements is not loaded"});

}  // namespace
}  // namespace contend::ON_MACHINE
