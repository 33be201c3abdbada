// What a guest knows about its open descriptors.
#pragma once

#include <cstdint>

namespace contend::guest {

struct OpenFile {
  enum class Type : std::uint8_t { other, file, synchronous_file, random_bytes, connection };

  Type type;
  std::int64_t key;  // a hash of the file's path, or the number of this end of the connection
};

// A descriptor that the guest library has not seen opened is of the type `other`.
OpenFile& open_file(int descriptor);

}  // namespace contend::guest
