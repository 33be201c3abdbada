#include "capture/wire.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>

#include "support/errors.hpp"

namespace contend::postgres {
namespace {

constexpr Duration kTimeToAnswer = 10min;

[[noreturn]] void fail(const char* action) {
  throw HostError(
      fmt::format("cannot {} the socket between pgbench and the server: {}", action, std::strerror(errno)));
}

Path socket_path(const Address& address) {
  return address.sockets / fmt::format(".s.PGSQL.{}", address.port);
}

// Calls bind or connect. The workspace has chosen a folder whose path is short enough.
template <class Function>
bool call_with_path(Function function, int descriptor, const Path& path) {
  sockaddr_un name{.sun_family = AF_UNIX, .sun_path = {}};
  path.string().copy(name.sun_path, sizeof name.sun_path - 1);
  return function(descriptor, reinterpret_cast<const sockaddr*>(&name), sizeof name) == 0;
}

bool becomes_readable(int descriptor) {
  pollfd wanted{descriptor, POLLIN, 0};
  return poll(&wanted, 1, 50) > 0;
}

}  // namespace

std::string Fields::bytes(std::size_t count) {
  if (count > rest_.size()) throw HostError("a message between pgbench and the server is malformed");
  std::string taken(rest_.substr(0, count));
  rest_.remove_prefix(count);
  return taken;
}

std::string Fields::text() {
  std::string taken = bytes(rest_.find('\0'));
  bytes(1);
  return taken;
}

std::int32_t Fields::integer(std::size_t size) {
  std::uint32_t value = 0;
  for (const char byte : bytes(size)) value = value << 8 | static_cast<unsigned char>(byte);
  return static_cast<std::int32_t>(value);
}

std::optional<std::string> Socket::read(std::size_t count) const {
  std::string bytes(count, '\0');
  for (std::size_t done = 0; done < count;) {
    if (!wait_until([&] { return becomes_readable(descriptor_.number()); }, kTimeToAnswer, 0s))
      throw HostError("the script made no progress for 10 minutes; shorten its statements and sleeps");
    const ssize_t got = recv(descriptor_.number(), &bytes[done], count - done, 0);
    if (got == 0 || (got < 0 && errno == ECONNRESET)) return {};
    if (got < 0 && errno != EINTR) fail("read");
    done += static_cast<std::size_t>(std::max<ssize_t>(got, 0));
  }
  return bytes;
}

// The length counts its own four bytes.
std::optional<Message> Socket::receive_body(char type) const {
  const std::optional<std::string> length = read(4);
  if (!length) return {};
  const Message header{type, *length};
  std::optional<std::string> body =
      read(static_cast<std::size_t>(std::max(Fields(header).integer(4), 4) - 4));
  if (!body) return {};
  return Message{type, std::move(*body)};
}

std::optional<Message> Socket::receive_opening() { return receive_body(0); }

std::optional<Message> Socket::receive() {
  const std::optional<std::string> type = read(1);
  return type ? receive_body(type->front()) : std::nullopt;
}

void Socket::send(const Message& message) const {
  const std::uint32_t length = htonl(static_cast<std::uint32_t>(message.body.size() + 4));
  std::string bytes(message.type != 0 ? 1 : 0, message.type);
  bytes.append(reinterpret_cast<const char*>(&length), sizeof length).append(message.body);
  for (std::string_view left = bytes; !left.empty();) {
    const ssize_t sent = ::send(descriptor_.number(), left.data(), left.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0) {
      left.remove_prefix(static_cast<std::size_t>(sent));
      continue;
    }
    if (errno != EAGAIN && errno != EINTR) fail("write to");
    pollfd wanted{descriptor_.number(), POLLOUT, 0};
    if (!wait_until([&] { return poll(&wanted, 1, 50) > 0; }, 1min, 0s))
      throw HostError(
          "the server takes no more requests before its answers are read; shorten the script's pipeline");
  }
}

int connect_to(const Address& address) {
  const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (call_with_path(connect, descriptor, socket_path(address))) return descriptor;
  const Descriptor closed_on_failure(descriptor);
  fail("connect");
}

Listener::Listener(const Address& address)
    : path_(socket_path(address)), descriptor_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  if (!call_with_path(bind, descriptor_.number(), path_) || listen(descriptor_.number(), 1) != 0)
    fail("open");
}

Listener::~Listener() { unlink(path_.c_str()); }

std::optional<int> Listener::accept() const {
  if (!becomes_readable(descriptor_.number())) return {};
  const int accepted = accept4(descriptor_.number(), nullptr, nullptr, SOCK_CLOEXEC);
  if (accepted < 0) fail("accept on");
  return accepted;
}

}  // namespace contend::postgres
