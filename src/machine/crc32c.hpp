#pragma once

#include <isa-l/crc.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace contend {

// A running CRC-32C. ISA-L uses the processor's instruction for it.
class Crc32c {
 public:
  void add(std::span<const std::byte> bytes) {
    auto* data = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data()));
    state_ = crc32_iscsi(data, static_cast<int>(bytes.size()), state_);
  }

  std::uint32_t value() const { return ~state_; }

 private:
  std::uint32_t state_ = ~0U;
};

}  // namespace contend
