#include "engine/common/axis.hpp"

namespace contend {
namespace {

const RegisterAxis registration(
    {.name = "extend",
     .summary = "what is done under a table's extension lock, and for how many pages",
     .oldest = {"one-page"},
     .companions = {{"one-page"}, {"victims-first"}},
     .bugs = {
         {"EXT-1", "victims-first", "constructed", "the file's length is read before the extension lock"}}});

}  // namespace
}  // namespace contend
