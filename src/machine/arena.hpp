// The one block of memory that holds all shared state, so that a cache line is an offset divided by 64 on
// every host, and every address has a name. Nothing in it is ever freed or destroyed.
#pragma once

#include <cstddef>
#include <deque>
#include <new>
#include <string>
#include <vector>

#include "machine/mapping.hpp"

namespace contend {

// Elements that lie `stride` bytes apart.
template <class T>
class Strided {
 public:
  Strided() = default;
  Strided(std::byte* first, std::size_t count, std::size_t stride)
      : first_(first), count_(count), stride_(stride) {}

  T& operator[](std::size_t index) const { return *reinterpret_cast<T*>(first_ + index * stride_); }
  std::size_t size() const { return count_; }
  std::size_t stride() const { return stride_; }

 private:
  std::byte* first_ = nullptr;
  std::size_t count_ = 0;
  std::size_t stride_ = 0;
};

class Arena {
 public:
  struct Field {
    const char* name;
    std::size_t offset;  // inside an element
    std::size_t size;
  };

  struct Region {
    const char* name;
    std::size_t offset;
    std::size_t count;
    std::size_t stride;
    std::vector<Field> fields;

    // Null if no field lies at this offset of an element.
    const Field* field_at(std::size_t inside) const;
  };

  explicit Arena(std::size_t capacity);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // Returns zeroed bytes. A region starts on a 128-byte boundary, so two regions never share a cache line or
  // an aligned pair of cache lines.
  Strided<std::byte> allocate(const char* name, std::size_t count, std::size_t stride);

  template <class T>
  T& make(const char* name) {
    return array<T>(name, 1)[0];
  }

  template <class T>
  Strided<T> array(const char* name, std::size_t count, std::size_t stride = sizeof(T)) {
    const Strided<std::byte> bytes = allocate(name, count, stride);
    for (std::size_t i = 0; i < count; ++i) new (&bytes[i]) T();
    return {&bytes[0], count, stride};
  }

  // For a type that starts as all zeroes: an element takes memory only when it is first used.
  template <class T>
  Strided<T> zeroed_array(const char* name, std::size_t count) {
    const Strided<std::byte> bytes = allocate(name, count, sizeof(T));
    if (count > 0) new (&bytes[0]) T();
    return {&bytes[0], count, sizeof(T)};
  }

  // Zeroed memory that only one client will use, and that takes memory only when touched.
  std::byte* allocate_private(std::size_t size);

  // Records a field's name. Only those of a region's first element are kept.
  void name_field(const void* address, std::size_t size, const char* name);

  // The same for a region that is not the last one allocated.
  void add_field(const void* address, std::size_t size, const char* name);

  // Forgets everything and zeroes what was used, for a machine that builds many small engines.
  void reset();

  std::byte* base() const { return memory_.data(); }
  std::size_t capacity() const { return memory_.size(); }
  std::size_t used() const { return used_; }

  // Null for an address outside every region.
  const Region* region_of(const void* address) const;

  // Such as "BufferDescriptors[17].state".
  std::string describe(const void* address) const;

 private:
  Mapping memory_;
  std::size_t used_ = 0;
  std::deque<Region> regions_;  // in order of address
  std::vector<Mapping> private_;
};

}  // namespace contend
