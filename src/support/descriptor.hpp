#pragma once

#include <unistd.h>

#include <cerrno>
#include <string_view>

namespace contend {

// An open file, or a failure to open one.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int number() const { return number_; }

  // Writes all of `bytes` and waits for the disk. On failure errno says why.
  [[nodiscard]] bool write_durably(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = write(number_, bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) return false;
      if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
    }
    return fdatasync(number_) == 0 || errno == EINVAL;
  }

 private:
  int number_;
};

}  // namespace contend
