// Many sets of ranges, in which those that overlap another range are found without a look at the rest.
#pragma once

#include "model/value.hpp"
#include "sim/state/shelf.hpp"

namespace tidemark {

/// It includes both ends. A NULL end is open.
struct ValueRange {
  Value low;
  Value high;

  static bool reaches(const Value& high, const Value& low) { return high.is_null() || low <= high; }
  static void raise(Value& high, const Value& other) {
    if (other.is_null() || !reaches(high, other)) high = other;
  }

  bool overlaps(const ValueRange& other) const {
    return reaches(high, other.low) && reaches(other.high, low);
  }
  bool is_unlimited() const { return low.is_null() && high.is_null(); }
  bool covers(const ValueRange& other) const {
    return low <= other.low && (high.is_null() || (!other.high.is_null() && other.high <= high));
  }
  void cover(const ValueRange& other) {
    if (other.low < low) low = other.low;
    raise(high, other.high);
  }
};

/// Sets are known by number, and start empty. The caller numbers the ranges, across all sets. Each set is an
/// interval tree, balanced as a treap.
class RangeSets {
 public:
  struct Member {
    std::uint64_t arrival = 0;  ///< It grows with each `add`.
    Number number = 0;
  };

  bool is_empty(Number set) const { return set >= roots_.size() || roots_[set] == no_number; }
  void add(Number set, Number number, ValueRange range);
  /// It must be there.
  void erase(Number set, Number number);

  /// Visits the members that start by the end of `sought`, and end no sooner than it starts,
  /// until `visit` gives false.
  void for_each_overlap(Number set, const ValueRange& sought, auto visit) const {
    if (!is_empty(set)) search(roots_[set], sought, visit);
  }

 private:
  struct TreeNode {
    ValueRange range;
    Value furthest;  ///< The highest end here and below.
    Member member;
    std::array<Number, 2> children{no_number, no_number};
  };

  bool search(Number top, const ValueRange& sought, auto& visit) const {
    if (top == no_number || !ValueRange::reaches(nodes_[top].furthest, sought.low)) return true;
    const auto& [range, furthest, member, children] = nodes_[top];
    if (!search(children[0], sought, visit)) return false;
    if (!ValueRange::reaches(sought.high, range.low)) return true;
    return (!ValueRange::reaches(range.high, sought.low) || visit(member)) &&
           search(children[1], sought, visit);
  }

  /// These take the top of a tree, and give its new one.
  Number with(Number top, Number node);
  Number without(Number top, Number node);
  Number united(Number earlier, Number later);
  Number adopting(Number top, std::size_t side, Number child);

  std::uint64_t arrival(Number node) const { return nodes_[node].member.arrival; }
  std::size_t side_for(Number top, Number node) const;
  bool lies_above(Number a, Number b) const;

  Shelf<TreeNode> nodes_;
  std::vector<Number> roots_;    ///< By set.
  std::vector<Number> node_of_;  ///< By number.
  std::uint64_t arrivals_ = 0;
};

}  // namespace tidemark
