// The rows that a join holds of its two inputs, by their keys.
#pragma once

#include <algorithm>
#include <array>

#include "sim/state/key_map.hpp"
#include "sim/state/row_sets.hpp"

namespace tidemark {

/// As `paired`, into a row that is used again.
inline void pair_into(Row& pair, std::size_t side, const Row& row, const Row& other) {
  const Row& left = side == 0 ? row : other;
  const Row& right = side == 0 ? other : row;
  pair.resize(left.size() + right.size());
  std::ranges::copy(right, std::ranges::copy(left, pair.begin()).out);
}

struct JoinRows {
  struct Held {
    std::size_t copies = 0;
    std::size_t matches = 0;    ///< How many distinct rows of the other input it is paired with.
    std::size_t unmatched = 0;  ///< Copies without a match: all or none, unless partners have expired.
  };

  /// It must be there.
  Number find(std::size_t side, Number key, const Row& row) { return sides[side].find(key, row).value(); }

  Number add(std::size_t side, Number key, const Row& row) {
    const Number number = sides[side].add(key, row);
    ++sides[side][number].copies;
    return number;
  }

  /// Removes one copy, or `all` of them, and says whether the row is gone.
  bool remove(std::size_t side, Number key, Number row, bool all = false) {
    Held& held = sides[side][row];
    held.unmatched = std::min(held.unmatched, --held.copies);
    if (held.copies > 0 && !all) return false;
    sides[side].erase(row);
    if (sides[0].is_empty(key) && sides[1].is_empty(key)) keys.erase(key);
    return true;
  }

  std::size_t size() const { return sides[0].size() + sides[1].size(); }

  KeyMap<> keys;
  std::array<RowSets<Held>, 2> sides;  ///< Each key has the set of its number.
};

}  // namespace tidemark
