// Asks for memory before it is needed. A prefetch changes no result, whatever address it is given.
#pragma once

#include "model/value.hpp"

namespace tidemark {

/// Inlined, several requests lie close enough together for their addresses to be translated at once.
template <bool to_write = false>
[[gnu::always_inline]] inline void prefetch_bytes(const void* start, std::size_t size) {
  constexpr std::size_t cache_line = 64;
  const char* bytes = static_cast<const char*>(start);
  if (bytes == nullptr || size == 0) return;
  for (std::size_t at = 0; at < size; at += cache_line) __builtin_prefetch(bytes + at, to_write);
  __builtin_prefetch(bytes + size - 1, to_write);
  asm volatile("");  // Or else GCC finds that the function does nothing, and drops the call.
}

template <bool to_write = false, class Object>
void prefetch(const Object* object) {
  prefetch_bytes<to_write>(object, sizeof(Object));
}

template <bool to_write = false, class Item>
void prefetch(std::span<Item> items) {
  prefetch_bytes<to_write>(items.data(), items.size_bytes());
}

/// What long strings point to. This does read the values themselves.
template <bool to_write = false>
void prefetch_shared(std::span<const Value> values) {
  for (const Value& value : values) prefetch_bytes<to_write>(value.shared_memory(), 48);
}

}  // namespace tidemark
