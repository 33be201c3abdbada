#pragma once

namespace contend {

// How clients are pinned to CPUs.
enum class Affinity {
  none,
  compact,  // fill a core, then its socket, then the next socket
  scatter,  // alternate between sockets, and use every core before any sibling thread
};

}  // namespace contend
