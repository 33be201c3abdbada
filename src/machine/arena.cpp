#include "machine/arena.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "support/errors.hpp"

namespace contend {

Arena::Arena(std::size_t capacity) : memory_(capacity, Mapping::Pages::huge) {}

Arena::~Arena() = default;

Strided<std::byte> Arena::allocate(const char* name, std::size_t count, std::size_t stride) {
  const std::size_t offset = used_;
  const std::size_t size = round_up(std::max<std::size_t>(1, count * stride), 2 * kLineSize);
  if (size > capacity() - offset) {
    throw HostError(fmt::format(
        "the shared arena of {} MB has no room for {} ({} x {} bytes); allocate less shared memory",
        capacity() >> 20, name, count, stride));
  }
  used_ += size;
  regions_.push_back({name, offset, count, stride, {}});
  return {base() + offset, count, stride};
}

std::byte* Arena::allocate_private(std::size_t size) {
  constexpr std::size_t kWorthAMapping = 64 << 10;
  if (size < kWorthAMapping) return &allocate("private", 1, size)[0];
  return private_.emplace_back(size, Mapping::Pages::small).data();
}

void Arena::name_field(const void* address, std::size_t size, const char* name) {
  if (regions_.empty()) return;
  Region& region = regions_.back();
  const auto offset =
      static_cast<std::size_t>(static_cast<const std::byte*>(address) - base()) - region.offset;
  if (offset < region.stride) region.fields.push_back({name, offset, size});
}

void Arena::add_field(const void* address, std::size_t size, const char* name) {
  auto& region = const_cast<Region&>(*region_of(address));
  region.fields.push_back(
      {name, (static_cast<const std::byte*>(address) - base() - region.offset) % region.stride, size});
}

const Arena::Field* Arena::Region::field_at(std::size_t inside) const {
  const auto found =
      std::ranges::find_if(fields, [&](const Field& field) { return inside - field.offset < field.size; });
  return found != fields.end() ? &*found : nullptr;
}

void Arena::reset() {
  std::memset(base(), 0, used_);
  used_ = 0;
  regions_.clear();
  private_.clear();
}

const Arena::Region* Arena::region_of(const void* address) const {
  const auto offset = static_cast<std::size_t>(static_cast<const std::byte*>(address) - base());
  const auto after = std::ranges::upper_bound(regions_, offset, {}, &Region::offset);
  if (after == regions_.begin()) return nullptr;
  const Region& region = *(after - 1);
  return offset - region.offset < region.count * region.stride ? &region : nullptr;
}

std::string Arena::describe(const void* address) const {
  const Region* region = region_of(address);
  if (region == nullptr) return "(outside the arena)";
  const auto offset =
      static_cast<std::size_t>(static_cast<const std::byte*>(address) - base()) - region->offset;
  std::string text = region->name;
  if (region->count > 1) text += fmt::format("[{}]", offset / region->stride);
  const Field* field = region->field_at(offset % region->stride);
  return field != nullptr ? text + '.' + field->name : text;
}

}  // namespace contend
