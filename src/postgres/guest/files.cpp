// Files and sockets are the host's. The simulator is told what a call costs, and whom it may wake.
#include "postgres/guest/files.hpp"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdarg>
#include <cstring>
#include <span>
#include <utility>

#include "postgres/guest/turn.hpp"
#include "support/random.hpp"

namespace contend::guest {
namespace {

using Type = OpenFile::Type;

std::int64_t key_of(const char* path) {
  std::uint64_t key = 0;
  for (; *path != '\0'; ++path) key = mix(key + static_cast<unsigned char>(*path));
  return static_cast<std::int64_t>(key | 1);
}

ssize_t fill_randomly(void* buffer, std::size_t size) {
  static std::uint64_t drawn = 0;
  for (char& byte : std::span(static_cast<char*>(buffer), size))
    byte = static_cast<char>(mix(mix(board().seed + process.pid) + ++drawn));
  return static_cast<ssize_t>(size);
}

// A vector of buffers is one call, so each further buffer is charged only for its bytes.
ssize_t note_transfer(Kind kind, int descriptor, std::span<const iovec> buffers, ssize_t done) {
  const OpenFile file = open_file(descriptor);
  record_call(Kind::system_call);
  if (file.type != Type::file && file.type != Type::synchronous_file) return done;
  std::size_t left = done > 0 ? done : 0;
  for (const iovec& buffer : buffers) {
    const std::size_t size = std::min(left, buffer.iov_len);
    if (size > 0) record_call(kind, reinterpret_cast<std::uint64_t>(buffer.iov_base), file.key, size);
    left -= size;
  }
  if (kind == Kind::write_file && file.type == Type::synchronous_file)
    request_call(Kind::sync_file, 0, file.key);
  return done;
}

ssize_t note_transfer(Kind kind, int descriptor, const void* buffer, ssize_t done) {
  const iovec whole{const_cast<void*>(buffer), static_cast<std::size_t>(done)};
  return note_transfer(kind, descriptor, {&whole, 1}, done);
}

template <class Result>
Result charged(Result result) {
  record_call(Kind::system_call);
  return result;
}

std::int64_t connection_end(int descriptor) {
  return open_file(descriptor).type == Type::connection ? open_file(descriptor).key : 0;
}

}  // namespace

OpenFile& open_file(int descriptor) {
  static std::array<OpenFile, 1 << 17> files;
  static OpenFile none;
  return static_cast<std::size_t>(descriptor) < files.size() ? files[descriptor] : none = {};
}

// Syncing takes virtual time, so the host is not asked to.
REPLACES int open(const char* path, int flags, ...) {
  va_list more;
  va_start(more, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(more, mode_t) : 0;
  va_end(more);
  if ((flags & O_DIRECT) != 0) refuse("direct I/O");
  const auto descriptor = static_cast<int>(host(SYS_open, path, flags & ~O_SYNC, mode));
  const Type type = (flags & O_DSYNC) != 0 ? Type::synchronous_file : Type::file;
  open_file(descriptor) = {std::strcmp(path, "/dev/urandom") == 0 ? Type::random_bytes : type, key_of(path)};
  return charged(descriptor);
}

REPLACES int close(int descriptor) {
  const std::int64_t end = connection_end(descriptor);
  open_file(descriptor) = {};
  const auto result = static_cast<int>(host(SYS_close, descriptor));
  record_call(end != 0 ? Kind::close : Kind::system_call, 0, end);
  return result;
}

REPLACES int unlink(const char* path) noexcept {
  const auto result = static_cast<int>(host(SYS_unlink, path));
  record_call(Kind::remove_file, 0, key_of(path));
  return result;
}

REPLACES ssize_t getrandom(void* buffer, std::size_t size, unsigned /*flags*/) {
  return fill_randomly(buffer, size);
}

REPLACES ssize_t read(int descriptor, void* buffer, std::size_t size) {
  if (open_file(descriptor).type == Type::random_bytes) return fill_randomly(buffer, size);
  return note_transfer(Kind::read_file, descriptor, buffer, host(SYS_read, descriptor, buffer, size));
}

REPLACES ssize_t write(int descriptor, const void* buffer, std::size_t size) {
  return note_transfer(Kind::write_file, descriptor, buffer, host(SYS_write, descriptor, buffer, size));
}

REPLACES ssize_t pread(int descriptor, void* buffer, std::size_t size, off_t offset) {
  return note_transfer(Kind::read_file, descriptor, buffer,
                       host(SYS_pread64, descriptor, buffer, size, offset));
}

REPLACES ssize_t pwrite(int descriptor, const void* buffer, std::size_t size, off_t offset) {
  return note_transfer(Kind::write_file, descriptor, buffer,
                       host(SYS_pwrite64, descriptor, buffer, size, offset));
}

REPLACES ssize_t preadv(int descriptor, const iovec* buffers, int count, off_t offset) {
  return note_transfer(Kind::read_file, descriptor, std::span(buffers, count),
                       host(SYS_preadv, descriptor, buffers, count, offset, 0));
}

REPLACES ssize_t pwritev(int descriptor, const iovec* buffers, int count, off_t offset) {
  return note_transfer(Kind::write_file, descriptor, std::span(buffers, count),
                       host(SYS_pwritev, descriptor, buffers, count, offset, 0));
}

REPLACES off_t lseek(int descriptor, off_t offset, int from) noexcept {
  return charged(host(SYS_lseek, descriptor, offset, from));
}

REPLACES int ftruncate(int descriptor, off_t size) noexcept {
  return charged(static_cast<int>(host(SYS_ftruncate, descriptor, size)));
}

REPLACES int fsync(int descriptor) {
  request_call(Kind::sync_file, 0, open_file(descriptor).key);
  return 0;
}

REPLACES int fdatasync(int descriptor) { return fsync(descriptor); }

// These only start I/O, for which nobody waits.
REPLACES int sync_file_range(int /*descriptor*/, off_t /*offset*/, off_t /*size*/, unsigned /*flags*/) {
  return charged(0);
}
REPLACES int posix_fadvise(int /*descriptor*/, off_t /*offset*/, off_t /*size*/, int /*advice*/) noexcept {
  return charged(0);
}

// Up to release 14, statistics go through a UDP socket that is connected to itself.
REPLACES int connect(int descriptor, const sockaddr* address, socklen_t size) {
  int type = 0;
  socklen_t type_size = sizeof type;
  getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &type_size);
  if (type == SOCK_STREAM && address->sa_family != AF_UNIX) refuse("a connection over the network");
  // Both ends are numbered in the order of the host's queue, so no turn may end between this and the request.
  const auto result = static_cast<int>(host(SYS_connect, descriptor, address, size));
  if (result == 0 && type == SOCK_STREAM)
    open_file(descriptor) = {Type::connection, request_call(Kind::connect).value};
  return result;
}

REPLACES int accept(int listener, sockaddr* address, socklen_t* size) {
  const auto descriptor = static_cast<int>(host(SYS_accept, listener, address, size));
  if (descriptor >= 0) open_file(descriptor) = {Type::connection, request_call(Kind::accept).value};
  return descriptor;
}

REPLACES ssize_t send(int descriptor, const void* buffer, std::size_t size, int flags) {
  if (std::exchange(me.is_between_transactions, false)) request_call(Kind::begin_transaction);
  const ssize_t sent = host(SYS_sendto, descriptor, buffer, size, flags, nullptr, 0);
  record_call(Kind::send, sent != static_cast<ssize_t>(size), connection_end(descriptor),
              std::max<ssize_t>(sent, 0));
  return sent;
}

REPLACES ssize_t recv(int descriptor, void* buffer, std::size_t size, int flags) {
  const ssize_t received = host(SYS_recvfrom, descriptor, buffer, size, flags, nullptr, nullptr);
  record_call(Kind::receive, 0, connection_end(descriptor), std::max<ssize_t>(received, 0));
  return received;
}

}  // namespace contend::guest
