// One client's caller tree while it is recorded: fixed in size, and taking memory only as far as it is used.
#pragma once

#include <memory>

#include "profiler/profile.hpp"

namespace contend::profiler {

class ClientTree {
 public:
  using Index = std::uint16_t;
  static constexpr Index kRoot = 0;
  static constexpr Index kMaxNodes = 512;

  // Names are compared by address. Nodes with equal names are combined when the clients' trees are merged.
  struct Node {
    const char* name;
    Index first_child;  // kRoot for none
    Index next_sibling;
    bool is_wait;
    std::uint32_t waits;
    std::uint32_t spin_delays;
    std::uint32_t samples;  // of running
    ByState<Duration> time;
  };

  ClientTree() : nodes_(std::make_unique_for_overwrite<Node[]>(kMaxNodes)) { nodes_[kRoot] = {}; }

  Node& operator[](Index index) { return nodes_[index]; }
  const Node& operator[](Index index) const { return nodes_[index]; }

  // In a full tree, a new child's time stays with its parent.
  Index child(Index parent, const char* name, bool is_wait) {
    for (Index at = nodes_[parent].first_child; at != kRoot; at = nodes_[at].next_sibling) {
      if (nodes_[at].name == name && nodes_[at].is_wait == is_wait) return at;
    }
    if (size_ == kMaxNodes) return parent;
    nodes_[size_] = {.name = name, .next_sibling = nodes_[parent].first_child, .is_wait = is_wait};
    return nodes_[parent].first_child = size_++;
  }

 private:
  std::unique_ptr<Node[]> nodes_;
  Index size_ = 1;
};

}  // namespace contend::profiler
