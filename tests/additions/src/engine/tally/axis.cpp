#include "engine/common/axis.hpp"

namespace contend {
namespace {

const RegisterAxis registration({.name = "tally",
                                 .summary = "how statements are counted",
                                 .oldest = {"shared"}});

}  // namespace
}  // namespace contend
