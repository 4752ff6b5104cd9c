// Asks for memory before it is needed. A prefetch changes no result, whatever address it is given.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace tidemark {

inline void prefetch_bytes(const void* start, std::size_t size) {
  constexpr std::size_t cache_line = 64;
  const char* bytes = static_cast<const char*>(start);
  if (bytes == nullptr || size == 0) return;
  for (std::size_t at = 0; at < size; at += cache_line) __builtin_prefetch(bytes + at);
  __builtin_prefetch(bytes + size - 1);
  asm volatile("");  // Or else GCC finds that the function does nothing, and drops the call.
}

template <class Object>
void prefetch(const Object* object) {
  prefetch_bytes(object, sizeof(Object));
}

template <class Item>
void prefetch(std::span<Item> items) {
  prefetch_bytes(items.data(), items.size_bytes());
}

/// For a vector that grows by `step` items at a time: the processor loses track when many do so in turn.
template <class Item>
void prefetch_spare(const std::vector<Item>& items, std::size_t step = 1) {
  const std::size_t ahead = std::max(2 * step, 128 / sizeof(Item));
  if (items.size() + ahead + step <= items.capacity())
    prefetch(std::span(items.data() + items.size() + ahead, step));
}

/// A tree or a list hides its nodes: to learn where the first one lies is to wait for it. This one remembers.
template <class Container>
class Prefetchable : public Container {
 public:
  using Container::Container;

  /// Call it after a change.
  void note_place() {
    node_ = this->empty() ? nullptr : reinterpret_cast<const char*>(&*this->begin()) - header;
  }
  void prefetch() const { prefetch_bytes(node_, header + sizeof(typename Container::value_type)); }

 private:
  static constexpr std::size_t header = 2 * sizeof(void*);  ///< Of a node, before its first item.

  const char* node_ = nullptr;
};

}  // namespace tidemark
