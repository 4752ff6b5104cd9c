// The rows of one input of a join, by their keys.
#pragma once

#include <absl/container/btree_map.h>

#include <algorithm>
#include <utility>

#include "sim/stages/stage.hpp"

namespace tidemark {

/// As `paired`, into a row that is used again.
inline void pair_into(Row& pair, std::size_t side, const Row& row, const Row& other) {
  const Row& left = side == 0 ? row : other;
  const Row& right = side == 0 ? other : row;
  pair.resize(left.size() + right.size());
  std::ranges::copy(right, std::ranges::copy(left, pair.begin()).out);
}

class JoinSide {
 public:
  struct Held {
    std::size_t copies = 0;
    std::size_t matches = 0;    ///< How many distinct rows of the other input it is paired with.
    std::size_t unmatched = 0;  ///< Copies without a match: all or none, unless partners have expired.
  };
  using Rows = absl::btree_map<Row, Held>;

  Rows& at(const Row& key) {
    const auto found = by_key_.find(key);
    return found == by_key_.end() ? none_ : found->second;
  }

  std::size_t copies(const Row& key, const Row& row) {
    const Rows& rows = at(key);
    const auto found = rows.find(row);
    return found == rows.end() ? 0 : found->second.copies;
  }

  Held& add(const Row& key, const Row& row) {
    Held& held = by_key_[key][row];
    ++held.copies;
    return held;
  }

  /// Removes one copy, or `all` of them.
  void remove(const Row& key, const Row& row, bool all = false) {
    Rows& rows = by_key_.at(key);
    Held& held = rows.at(row);
    held.unmatched = std::min(held.unmatched, --held.copies);
    if (held.copies == 0 || all) rows.erase(row);
    if (rows.empty()) by_key_.erase(key);
  }

  std::size_t size() const {
    std::size_t rows = 0;
    for (const auto& [key, each] : by_key_) rows += each.size();
    return rows;
  }

 private:
  ByRow<Rows> by_key_;
  Rows none_;
};

}  // namespace tidemark
