// State by key.
#pragma once

#include <variant>

#include "model/prefetch.hpp"
#include "sim/state/hash_index.hpp"

namespace tidemark {

using KeyView = std::span<const Value>;

/// The state of so many keys fits the cache.
constexpr std::size_t few_keys = 4096;

/// Gives each key a number, by which other state can refer to it. All its keys must be equally long.
/// A KeyMap<> does no more than that, so do not use its `operator[]`.
template <class Mapped = std::monostate>
class KeyMap {
 public:
  /// Also says whether the key is new.
  std::pair<Number, bool> add(KeyView key) { return add(key, hash_of(key)); }
  std::pair<Number, bool> add(KeyView key, Hash hash) {
    bool is_new = false;
    const Number number = index_.find_or_add(hash, has(key), [&] {
      is_new = true;
      if constexpr (maps) mapped_.take();
      return keys_.take(key);
    });
    return {number, is_new};
  }
  std::optional<Number> find(KeyView key) const { return index_.find(hash_of(key), has(key)); }
  void erase(Number number) {
    index_.erase(hash_of(key(number)), number);
    keys_.give_back(number);
    if constexpr (maps) mapped_.give_back(number);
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

  bool outgrows_cache() const { return size() > few_keys; }
  const HashIndex& index() const { return index_; }
  void prefetch(Number number) const {
    tidemark::prefetch(key(number));
    if constexpr (maps) tidemark::prefetch(&mapped_[number]);
  }
  /// A link that follows `prefetch`.
  void prefetch_erasure(Number number) const {
    index_.prefetch(hash_of(key(number)));
    prefetch_shared(key(number));
  }

 private:
  static constexpr bool maps = !std::is_same_v<Mapped, std::monostate>;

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
template <class Map, class Note = std::monostate>
class KeyPrefetcher {
 public:
  /// `links` take the number of an earlier key, which may have been erased since.
  void expect(const Map& map, Hash hash, auto... links) {
    expect_noting({}, map, hash, [&](Number number, Note /*none*/) { links(number); }...);
  }

  /// These `links` also take the note that came with that key.
  void expect_noting(Note note, const Map& map, Hash hash, auto... links) {
    static_assert((sizeof...(links) + 1) * gap < ring_size);
    map.index().prefetch(hash);
    coming_[++count_ % ring_size] = {&map, hash, note};
    if (Coming& first = behind(1); first.map != nullptr) {
      first.number = first.map->index().guess(first.hash).value_or(no_number);
      if (first.number != no_number) first.map->prefetch(first.number);
    }
    if (const Coming& second = behind(2); second.number != no_number)
      prefetch_shared(second.map->key(second.number));
    [[maybe_unused]] std::size_t gaps = 2;
    (follow(behind(gaps++), links), ...);
  }

  /// Must be called when one of the maps goes.
  void clear() { coming_ = {}; }

  static constexpr std::size_t gap = 8;

 private:
  struct Coming {
    const Map* map = nullptr;
    Hash hash = 0;
    Note note;
    Number number = no_number;
  };

  static constexpr std::size_t ring_size = 4 * gap;

  Coming& behind(std::size_t gaps) { return coming_[(count_ - gaps * gap) % ring_size]; }
  static void follow(const Coming& coming, auto link) {
    if (coming.number != no_number) link(coming.number, coming.note);
  }

  std::array<Coming, ring_size> coming_;
  std::size_t count_ = 0;
};

}  // namespace tidemark
