// State by key.
#pragma once

#include <variant>

#include "model/prefetch.hpp"
#include "sim/state/hash_index.hpp"

namespace tidemark {

using KeyView = std::span<const Value>;

/// Gives each key a number, by which other state can refer to it. All its keys must be equally long.
template <class Mapped = std::monostate>
class KeyMap {
 public:
  /// Also says whether the key is new.
  std::pair<Number, bool> add(KeyView key) { return add(key, hash_of(key)); }
  std::pair<Number, bool> add(KeyView key, Hash hash) {
    bool is_new = false;
    const Number number = index_.find_or_add(hash, has(key), [&] {
      is_new = true;
      mapped_.take();
      return keys_.take(key);
    });
    return {number, is_new};
  }
  std::optional<Number> find(KeyView key) const { return index_.find(hash_of(key), has(key)); }
  void erase(Number number) {
    index_.erase(hash_of(key(number)), number);
    keys_.give_back(number);
    mapped_.give_back(number);
  }
  void erase(KeyView key) {
    if (const std::optional<Number> number = find(key)) erase(*number);
  }

  KeyView key(Number number) const { return keys_.run(number); }
  const Mapped& operator[](Number number) const { return mapped_[number]; }
  Mapped& operator[](Number number) { return mapped_[number]; }
  Mapped& operator[](KeyView key) { return mapped_[add(key).first]; }

  std::size_t size() const { return keys_.size(); }
  /// In the order in which the keys came, until one is erased. Its number then maps to a default value.
  Number extent() const { return keys_.extent(); }

  bool outgrows_cache() const { return size() > 4096; }
  const HashIndex& index() const { return index_; }
  void prefetch(Number number) const {
    tidemark::prefetch(key(number));
    if constexpr (!std::is_empty_v<Mapped>) tidemark::prefetch(&mapped_[number]);
  }
  /// A link that follows `prefetch`.
  void prefetch_erasure(Number number) const {
    index_.prefetch(hash_of(key(number)));
    prefetch_shared(key(number));
  }

 private:
  auto has(KeyView sought) const {
    return [this, sought](Number number) { return std::ranges::equal(key(number), sought); };
  }

  HashIndex index_;
  Shelf<Value> keys_;
  Shelf<Mapped> mapped_;
};

/// Brings the state of keys that are soon to come into the cache. That takes several links, each found
/// through the one before: the index, the map's entry, and what that points to. Each is asked for a few keys
/// later than the last, so that nothing waits for memory.
template <class Map>
class KeyPrefetcher {
 public:
  /// `links` take the number of an earlier key, which may have been erased since.
  void expect(const Map& map, Hash hash, auto... links) {
    map.index().prefetch(hash);
    coming_[++count_ % coming_.size()] = {&map, hash};
    std::size_t behind = gap;
    const auto earlier = [&]() -> Coming& { return coming_[(count_ - behind) % coming_.size()]; };
    if (Coming& next = earlier(); next.map != nullptr) {
      next.number = next.map->index().find(next.hash, [](Number /*any*/) { return true; });
      if (next.number) next.map->prefetch(*next.number);
    }
    if (const Coming& next = coming_[(count_ - 2 * gap) % coming_.size()]; next.number)
      prefetch_shared(next.map->key(*next.number));
    ((behind += gap, earlier().number ? links(*earlier().number) : void()), ...);
  }

  /// Must be called when one of the maps goes.
  void clear() { coming_ = {}; }

  static constexpr std::size_t gap = 8;

 private:
  struct Coming {
    const Map* map = nullptr;
    Hash hash = 0;
    std::optional<Number> number;
  };

  std::array<Coming, 32> coming_;
  std::size_t count_ = 0;
};

}  // namespace tidemark
