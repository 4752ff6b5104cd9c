// PERCENTILE.
#include <cmath>

#include "model/aggregates/accumulators.hpp"

namespace tidemark {
namespace {

struct PercentileState {
  /// Where the last result lay, since the next is seldom far from it.
  struct Cursor {
    double fraction = 0;
    Value at;
    Int128 weight_below = 0;
  };

  bool as_array = false;
  mutable std::vector<Cursor> cursors;
  absl::btree_map<Value, Int128> weights;
  Int128 total = 0;

  void add(const Value& value, Int128 weight) {
    const auto entry = weights.try_emplace(value).first;
    if ((entry->second += weight) == 0) weights.erase(entry);
    total += weight;
    for (Cursor& cursor : cursors) cursor.weight_below += value < cursor.at ? weight : 0;
  }
  void update(const Row& arguments, std::int64_t count, std::uint64_t /*arrival*/) {
    const Value frequency = arguments.size() > 2 ? arguments[2] : Value::integer(1);
    if (frequency > Value::integer(0)) add(arguments[0], Int128{frequency.integer()} * count);
  }
  void merge(const PercentileState& other) {
    for (const auto& [value, weight] : other.weights) add(value, weight);
  }

  double value_at(Cursor& cursor, double place) const {
    const Int128 sought = std::min(static_cast<Int128>(place), total - 1);
    auto entry = weights.lower_bound(cursor.at);
    while (cursor.weight_below > sought) cursor.weight_below -= (--entry)->second;
    while (cursor.weight_below + entry->second <= sought) cursor.weight_below += entry++->second;
    cursor.at = entry->first;
    return cursor.at.real();
  }
  /// Interpolates between the two values on either side of the fraction's place.
  Value percentile(Cursor& cursor) const {
    const double place = cursor.fraction * (static_cast<double>(total) - 1);
    const double below = value_at(cursor, std::floor(place));
    const double above = value_at(cursor, std::ceil(place));
    return Value::real(
        below == above ? below : (std::ceil(place) - place) * below + (place - std::floor(place)) * above);
  }
  Value result() const {
    if (total == 0) return {};
    if (!as_array) return percentile(cursors.front());
    Row results;
    for (Cursor& cursor : cursors) results.push_back(percentile(cursor));
    return Value::list(std::move(results));
  }
};

}  // namespace

Start percentile_accumulator(const Row& fractions, bool as_array) {
  PercentileState fresh{as_array};
  for (const Value& fraction : fractions) fresh.cursors.push_back({fraction.real()});
  return [=](bool /*retractable*/) { return keep(fresh); };
}

}  // namespace tidemark
