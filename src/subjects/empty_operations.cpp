#include "subjects/empty_operations.hpp"

#include <future>

namespace contend::subjects {
namespace {

// Whether a function returns at once. Its first instruction may mark it as the target of a call.
bool only_returns(const void* function) {
#ifdef __x86_64__
  constexpr std::string_view kTarget = "\xf3\x0f\x1e\xfa", kReturn = "\xc3";  // endbr64 and ret
#else
  constexpr std::string_view kTarget = "\x5f\x24\x03\xd5", kReturn = "\xc0\x03\x5f\xd6";  // bti c and ret
#endif
  std::string_view code(static_cast<const char*>(function), kTarget.size() + kReturn.size());
  if (code.starts_with(kTarget)) code.remove_prefix(kTarget.size());
  return code.starts_with(kReturn);
}

std::set<std::string> empty_subjects_of(const instrument::CompiledFile& file) {
  const instrument::Image image(file);
  std::set<std::string> subjects;
  for (const abi::Definition* definition : image.definitions()) {
    if (has_empty_operation(*definition)) subjects.insert(definition->name);
  }
  return subjects;
}

}  // namespace

bool has_empty_operation(const abi::Definition& definition) {
  return only_returns(reinterpret_cast<const void*>(definition.lone_operation));
}

bool EmptyOperations::contains(const std::string& subject) {
  const std::lock_guard lock(compiling_);
  // The caller's thread has an image already, and can have only one.
  if (!subjects_) subjects_ = std::async(std::launch::async, empty_subjects_of, compile_plainly_()).get();
  return subjects_->contains(subject);
}

}  // namespace contend::subjects
