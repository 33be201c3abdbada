// Names the code and the data of a compiled subject file, from its debug information.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "instrument/image.hpp"

namespace contend::instrument {

// A copy of the text that lasts until the process ends. Equal texts have one address.
const char* lasting_text(const std::string& text);

class DebugInfo {
 public:
  DebugInfo(const CompiledFile& file, Image& image);
  ~DebugInfo();

  // Such as "my_lock.hpp:17". Lines of the C++ standard library are passed over for the line that called
  // them, where they were inlined. It is a lasting_text.
  const char* line_of(CodeAddress code);

  // If `code` lies in a function of the library that was not inlined, this returns the call in the user's
  // code that has led there. Only the task that is at `code` may ask, since this reads its stack.
  CodeAddress users_call(CodeAddress code);

  struct Place {
    std::string object;  // "Readers", a global variable, "heap block from queue.hpp:40", "a thread's stack"
    std::string field;   // "lock.state", "slots[3].next", "+8", or empty

    std::string name() const;
  };

  // `subject` is the object that was built from `definition`.
  Place place_of(const void* address, const abi::Definition& definition, const void* subject);

 private:
  struct Reader;

  std::unique_ptr<Reader> reader_;
};

}  // namespace contend::instrument
