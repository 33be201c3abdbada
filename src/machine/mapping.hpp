#pragma once

#include <cstddef>

namespace contend {

inline constexpr std::size_t kLineSize = 64;

constexpr std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

// Zeroed address space that takes memory only where it is touched.
class Mapping {
 public:
  enum class Pages { small, huge };  // huge: where the host gives them

  Mapping() = default;
  Mapping(std::size_t size, Pages pages);
  Mapping(Mapping&& other) noexcept;
  Mapping& operator=(Mapping&& other) noexcept;
  ~Mapping();

  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }

 private:
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace contend
