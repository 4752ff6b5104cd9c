// A tree hides its nodes: to learn where the first one lies is to wait for it.
#pragma once

#include <algorithm>

#include "model/prefetch.hpp"

namespace tidemark {

/// The container, and where its first node was at the last `note_place`.
template <class Container>
class Prefetchable : public Container {
 public:
  using Container::Container;

  void note_place() {
    node_ = this->empty() ? nullptr : reinterpret_cast<const char*>(&*this->begin()) - header;
  }
  void prefetch() const {
    prefetch_bytes(node_,
                   std::min(header + this->size() * sizeof(typename Container::value_type), node_size));
  }

 private:
  static constexpr std::size_t header = 2 * sizeof(void*);  ///< Of a node, before its first item.
  static constexpr std::size_t node_size = 256;             ///< Of a full one in a B-tree.

  const char* node_ = nullptr;
};

}  // namespace tidemark
