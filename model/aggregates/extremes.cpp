// MIN, MAX, FIRST_VALUE and LAST_VALUE.
//
// Over changing rows they must keep every value. Most changes do not touch the result, so those are only
// noted, and settled many at a time: a search for each would wait for memory.
#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "model/aggregates/accumulators.hpp"
#include "model/packed_row.hpp"

namespace tidemark {
namespace {

struct ValueHash {
  std::size_t operator()(const Value& value) const { return value.hash(); }
};
template <class Mapped>
using ByValue = absl::flat_hash_map<Value, Mapped, ValueHash>;

/// Visits items whose values are sought in `table`, which is told of each a little earlier.
void for_each_sought(const auto& table, auto&& items, auto value_of, auto visit) {
  constexpr std::size_t ahead = 12;
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (at + ahead < items.size()) table.prefetch(std::invoke(value_of, items[at + ahead]));
    visit(items[at]);
  }
}

bool beats(bool highest, std::weak_ordering order) { return highest ? order > 0 : order < 0; }

/// The one value that wins so far. It cannot retract.
struct ExtremeState {
  bool highest = false;
  bool by_arrival = false;
  Value best;
  std::uint64_t best_arrival = 0;

  void offer(const Value& value, std::uint64_t arrival) {
    const std::weak_ordering order = by_arrival ? arrival <=> best_arrival : value <=> best;
    if (!best.is_null() && !beats(highest, order)) return;
    best = value;
    best_arrival = arrival;
  }
  void update(const Row& arguments, std::int64_t /*count*/, std::uint64_t arrival) {
    offer(arguments.front(), arrival);
  }
  void merge(const ExtremeState& other) {
    if (!other.best.is_null()) offer(other.best, other.best_arrival);
  }
  Value result() const { return best; }
};

/// Over a frame that retracts its oldest row. MIN and MAX keep only the values that no newer one beats, so
/// the oldest wins.
class SlidingExtreme {
 public:
  SlidingExtreme(bool highest, bool by_arrival) : highest_(highest), by_arrival_(by_arrival) {}

  void update(const Row& arguments, std::int64_t count, std::uint64_t /*arrival*/) {
    if (count > 0)
      take_in(arguments.front());
    else if (by_arrival_ || values_.oldest() == arguments.front())
      values_.pop_oldest();
  }
  /// The other's rows are the newer.
  void merge(SlidingExtreme other) {
    while (!other.values_.empty()) take_in(other.values_.pop_oldest());
  }
  Value result() const {
    if (values_.empty()) return {};
    return by_arrival_ && highest_ ? values_.newest() : values_.oldest();
  }
  void prefetch_contents() const { values_.prefetch_ends(); }

 private:
  void take_in(const Value& value) {
    while (!by_arrival_ && !values_.empty() && beats(highest_, value <=> values_.newest()))
      values_.drop_newest();
    values_.push(value);
  }

  bool highest_;
  bool by_arrival_;
  PackedQueue values_{};  ///< Without the braces, GCC warns when it is copied empty.
};

/// MIN or MAX. It keeps the changes themselves. Those of one value cancel when the result is sought among
/// them, or when their number has doubled.
class ChangingExtreme {
 public:
  explicit ChangingExtreme(bool highest) : best_{highest} {}

  void update(const Row& arguments, std::int64_t count, std::uint64_t /*arrival*/) {
    changes_.push_back({arguments.front(), count});
    if (count > 0)
      best_.offer(arguments.front(), 0);
    else if (arguments.front() == best_.best)
      seek_best();
    sum_up_if_long();
  }
  void merge(const ChangingExtreme& other) {
    changes_.append_range(other.changes_);
    best_.merge(other.best_);
    sum_up_if_long();
  }
  Value result() const { return best_.result(); }

 private:
  struct Change {
    Value value;
    std::int64_t count = 0;
  };

  void seek_best() {
    // A value's retractions lie above its additions, so an addition on top has none.
    const auto lies_below = [&](const Change& a, const Change& b) {
      const std::weak_ordering order = a.value <=> b.value;
      return order == 0 ? a.count > 0 && b.count < 0 : !beats(best_.highest, order);
    };
    const auto extend_heap = [&] {
      while (in_heap_ < changes_.size())
        std::ranges::push_heap(std::span(changes_).first(++in_heap_), lies_below);
    };
    const auto pop = [&] {
      std::ranges::pop_heap(changes_, lies_below);
      Change top = std::move(changes_.back());
      changes_.resize(--in_heap_);
      return top;
    };
    for (extend_heap(); !changes_.empty() && changes_.front().count < 0; extend_heap()) {
      Change top = pop();
      while (top.count < 0 && !changes_.empty() && changes_.front().value == top.value)
        top.count += pop().count;
      if (top.count > 0) changes_.push_back(std::move(top));
    }
    best_.best = changes_.empty() ? Value() : changes_.front().value;
  }

  void sum_up_if_long() {
    if (changes_.size() <= limit_) return;
    ByValue<std::size_t> places(changes_.size() / 2);
    for_each_sought(places, changes_, &Change::value, [&](Change& each) {
      const auto [place, is_new] = places.try_emplace(each.value, places.size());
      if (is_new)
        changes_[place->second] = std::move(each);
      else
        changes_[place->second].count += each.count;
    });
    changes_.resize(places.size());
    std::erase_if(changes_, [](const Change& each) { return each.count == 0; });
    in_heap_ = 0;
    limit_ = 2 * changes_.size() + least_limit;
  }

  static constexpr std::size_t least_limit = 7;

  ExtremeState best_;
  std::vector<Change> changes_;
  std::size_t in_heap_ = 0;  ///< So many of the first changes form a heap, with the best value on top.
  std::size_t limit_ = least_limit;
};

/// FIRST_VALUE or LAST_VALUE. Of equal values the oldest is retracted first. A retracted value stays until it
/// comes to the end that is shown, or half of all are retracted.
class ChangingEnd {
 public:
  explicit ChangingEnd(bool last) : last_(last) {}

  void update(const Row& arguments, std::int64_t count, std::uint64_t arrival) {
    if (count > 0) return take_in(std::array{Arrived{arguments.front(), arrival}});
    uncounted_retractions_.push_back(arguments.front());
    if (2 * ++retractions_ > values_.size())
      purge();
    else if (arguments.front() == result())
      last_ ? trim_back() : trim_front();
  }
  void merge(ChangingEnd other) {
    other.purge();
    if (!other.values_.empty()) take_in(other.values_);
  }
  Value result() const {
    return first_ == values_.size() ? Value() : (last_ ? values_.back() : values_[first_]).value;
  }

 private:
  struct Arrived {
    Value value;
    std::uint64_t arrival = 0;
  };
  struct Copies {
    std::size_t added = 0;
    std::size_t retracted = 0;
  };

  void take_in(std::span<const Arrived> more) {
    if (values_.empty() || values_.back().arrival < more.front().arrival) return values_.append_range(more);
    purge();
    const auto middle = values_.insert_range(values_.end(), more);
    std::ranges::inplace_merge(values_, middle, {}, &Arrived::arrival);
  }

  void count_retractions() {
    for_each_sought(copies_, uncounted_retractions_, std::identity(),
                    [&](const Value& value) { ++copies_[value].retracted; });
    uncounted_retractions_.clear();
  }

  /// Uses up one of its retractions, if there is any.
  bool cancels(const Arrived& oldest) {
    const auto found = copies_.find(oldest.value);
    if (found == copies_.end() || found->second.retracted == 0) return false;
    --found->second.retracted;
    return true;
  }

  void trim_front() {
    count_retractions();
    while (first_ < values_.size() && cancels(values_[first_])) ++first_;
  }

  /// The newest copy of a value is gone only if all are.
  void trim_back() {
    count_retractions();
    for_each_sought(copies_, std::span(values_).subspan(counted_), &Arrived::value,
                    [&](const Arrived& each) { ++copies_[each.value].added; });
    for (counted_ = values_.size(); !values_.empty(); values_.pop_back(), --counted_) {
      auto& [added, retracted] = copies_[values_.back().value];
      if (retracted < added) return;
      --added;
      --retracted;
    }
  }

  void purge() {
    if (retractions_ == 0) return;
    count_retractions();
    std::size_t kept = 0;
    for_each_sought(copies_, std::span(values_).subspan(first_), &Arrived::value, [&](Arrived& each) {
      if (!cancels(each)) values_[kept++] = std::move(each);
    });
    values_.resize(kept);
    copies_.clear();
    first_ = counted_ = retractions_ = 0;
  }

  bool last_;
  std::vector<Arrived> values_;  ///< By arrival.
  std::size_t first_ = 0;        ///< The values before it are gone.
  std::size_t counted_ = 0;      ///< So many values are in `copies_`.
  std::size_t retractions_ = 0;  ///< Since the last purge.
  Row uncounted_retractions_;
  ByValue<Copies> copies_;
};

}  // namespace

Start extreme_accumulator(bool highest, bool by_arrival) {
  return [=](Retracts retracts) {
    if (retracts == Retracts::None) return keep(ExtremeState{highest, by_arrival});
    if (retracts == Retracts::Oldest) return keep(SlidingExtreme(highest, by_arrival));
    return by_arrival ? keep(ChangingEnd(highest)) : keep(ChangingExtreme(highest));
  };
}

}  // namespace tidemark
