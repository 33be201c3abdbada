// Names the addresses and values in a subject's trace, in words that do not depend on where it was loaded.
#pragma once

#include "checker/subject_executor.hpp"
#include "instrument/debug_info.hpp"

namespace contend::checking {

class SubjectPlaces {
 public:
  SubjectPlaces(const instrument::CompiledFile& file, SubjectExecutor& executor)
      : executor_(executor), debug_info_(file, executor.image()) {}

  // Such as "my_lock.hpp:17", or empty.
  std::string line_of(instrument::CodeAddress code) {
    return code != nullptr ? debug_info_.line_of(code) : "";
  }

  // Such as "Queue.head", "block2+8" or "A's stack-96". Heap blocks are numbered as they are first named.
  std::string place(const void* address);

  // A number, or a pointer such as "&block2". The halves of 16 bytes are shown apart.
  std::string value(instrument::Word word, std::size_t size);

  // Says where the blocks that `text` names were allocated. Empty if it names none.
  std::string legend(const std::string& text);

 private:
  std::optional<std::string> known_place(const void* address);

  SubjectExecutor& executor_;
  instrument::DebugInfo debug_info_;
  std::vector<const instrument::Heap::Block*> blocks_;
};

}  // namespace contend::checking
