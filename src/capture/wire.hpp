// PostgreSQL's wire protocol, as far as a relay between pgbench and a server needs it. libpq cannot take the
// server's side of a connection.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "postgres/connection.hpp"

namespace contend::postgres {

struct Message {
  char type;  // 0 for the startup message, which has no type byte
  std::string body;
};

// Reads the fields of a message in order. Throws HostError past its end.
class Fields {
 public:
  explicit Fields(const Message& message) : rest_(message.body) {}

  std::string bytes(std::size_t count);
  std::string text();  // up to a zero byte
  std::int32_t integer(std::size_t size);

 private:
  std::string_view rest_;
};

// One end of a connection. Its methods throw HostError and Interrupted.
class Socket {
 public:
  explicit Socket(int descriptor) : descriptor_(descriptor) {}

  // These return nothing if the other end has closed the connection.
  std::optional<Message> receive_opening();
  std::optional<Message> receive();

  void send(const Message& message) const;

 private:
  std::optional<std::string> read(std::size_t count) const;
  std::optional<Message> receive_body(char type) const;

  Descriptor descriptor_;
};

// Returns the descriptor of a new connection.
int connect_to(const Address& address);

// Listens on the Unix socket where a client expects a server with this address.
class Listener {
 public:
  explicit Listener(const Address& address);
  ~Listener();

  // Returns the descriptor of a new connection, or nothing if none comes within a moment.
  std::optional<int> accept() const;

 private:
  Path path_;
  Descriptor descriptor_;
};

}  // namespace contend::postgres
