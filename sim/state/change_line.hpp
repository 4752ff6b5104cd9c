// Changes of keyed state that need not show at once, as those of an open window need not.
#pragma once

#include <functional>

#include "sim/state/key_map.hpp"

namespace tidemark {

/// Each change waits in line for a few more, while the state of its key is fetched.
template <class Map, class Change>
class ChangeLine {
 public:
  using Apply = std::function<void(Map&, Number key, const Change&)>;

  explicit ChangeLine(Apply apply) : apply_(std::move(apply)) {}

  /// `write` overwrites an earlier key and its change.
  void push(Map& map, const auto& write) {
    Waiting& last = line_[pushed_ % line_.size()];
    write(last.key, last.change);
    last.map = &map;
    last.hash = hash_of(last.key);
    if (map.outgrows_cache()) prefetcher_.expect(map, last.hash);
    if (++pushed_ - applied_ == line_.size()) apply_first();
  }

  bool is_empty() const { return applied_ == pushed_; }

  /// Applies all. Call it before a map is moved or destroyed, or must show every change.
  void flush() {
    while (!is_empty()) apply_first();
    prefetcher_.clear();
  }

 private:
  struct Waiting {
    Map* map = nullptr;
    Row key;
    Hash hash = 0;
    Change change;
  };

  void apply_first() {
    const Waiting& first = line_[applied_++ % line_.size()];
    apply_(*first.map, first.map->add(first.key, first.hash).first, first.change);
  }

  Apply apply_;
  std::array<Waiting, 3 * KeyPrefetcher<Map>::gap> line_;
  std::size_t pushed_ = 0;
  std::size_t applied_ = 0;
  KeyPrefetcher<Map> prefetcher_;
};

}  // namespace tidemark
