// Narrows the rows of one input of a join on a range to those that a row of the other input may match.
#pragma once

#include "model/plan.hpp"
#include "sim/stages/join_rows.hpp"
#include "sim/state/range_sets.hpp"

namespace tidemark {

/// Each key has a hull around the ranges of its rows. Ranges tend to move on with time, so a new row often
/// lies outside it. A key with many rows gets an interval tree once a row lies inside.
class RangeIndex {
 public:
  RangeIndex(const Join::Extent& extent, const RowSets<JoinRows::Held>& rows)
      : extent_(extent), rows_(rows) {}

  /// If that fails, the row is tested with every other, and the query fails where the model's does.
  ValueRange range_of(const Row& row) const {
    const auto end = [&](const Expr& expr) {
      Value value = evaluate(expr, row, {});
      return value.is_nan() ? Value() : value;
    };
    try {
      return {end(extent_.low), end(extent_.high)};
    } catch (const QueryFailure&) {
      return {};
    }
  }

  /// Call it once the row is among the rows.
  void add(Number key, Number row, const ValueRange& range) {
    while (key >= hulls_.extent()) hulls_.take();
    if (row == rows_.first(key))
      hulls_[key] = range;
    else
      hulls_[key].cover(range);
    if (!trees_.is_empty(key)) trees_.add(key, row, range);
  }
  void erase(Number key, Number row) {
    if (!trees_.is_empty(key)) trees_.erase(key, row);
  }

  /// Stops when `visit` gives false. If it `needs_all`, they come in the order of their arrival.
  /// If not, one may come twice.
  void for_each_candidate(Number key, const ValueRange& sought, bool needs_all, auto visit) {
    if (rows_.is_empty(key) || !hulls_[key].overlaps(sought)) return;
    if (trees_.is_empty(key)) {
      if (rows_.size(key) <= few) return void(rows_.for_each(key, visit));
      if (!needs_all && stops_among_first(key, visit)) return;
      plant(key);
    }
    overlapping_.clear();
    trees_.for_each_overlap(key, sought, [&](RangeSets::Member member) {
      if (!needs_all) return visit(member.number);
      overlapping_.push_back(member);
      return true;
    });
    std::ranges::sort(overlapping_, {}, &RangeSets::Member::arrival);
    for (const RangeSets::Member member : overlapping_) visit(member.number);
  }

  /// The key must have rows.
  const ValueRange& hull(Number key) const { return hulls_[key]; }

  void prefetch(Number key) const {
    if (key < hulls_.extent()) tidemark::prefetch(&hulls_[key]);
  }

 private:
  static constexpr std::size_t few = 8;  ///< So many rows are tested sooner one by one.

  bool stops_among_first(Number key, auto visit) const {
    std::size_t passed = 0;
    rows_.for_each(key, [&](Number row) { return visit(row) && ++passed < few; });
    return passed < few;
  }

  void plant(Number key) {
    rows_.for_each(key, [&](Number row) {
      trees_.add(key, row, range_of(rows_.row(row).unpack(row_)));
      return true;
    });
  }

  const Join::Extent& extent_;
  const RowSets<JoinRows::Held>& rows_;
  Shelf<ValueRange> hulls_;  ///< By key. One does not shrink until its key has no rows.
  RangeSets trees_;          ///< Of all of a key's rows, or of none.
  std::vector<RangeSets::Member> overlapping_;
  Row row_;
};

}  // namespace tidemark
