// PERCENTILE.
#include <absl/container/inlined_vector.h>

#include <cmath>

#include "model/aggregates/accumulators.hpp"

namespace tidemark {
namespace {

struct NanLast {
  bool operator()(double a, double b) const { return a < b || (std::isnan(b) && !std::isnan(a)); }
};

struct PercentileState {
  /// It wraps, but is read only while the total fits.
  using Weight = std::uint64_t;
  /// Where the last result lay, since the next is seldom far from it.
  struct Cursor {
    double fraction = 0;
    double at = -HUGE_VAL;
    Weight below = 0;
  };

  bool as_array = false;
  mutable absl::InlinedVector<Cursor, 1> cursors;
  absl::btree_map<double, Weight, NanLast> weights;
  Int128 total = 0;

  void add(double value, Weight weight) {
    const auto entry = weights.try_emplace(value).first;
    entry->second += weight;
    if (entry->second == 0) weights.erase(entry);
    for (Cursor& cursor : cursors) cursor.below += NanLast()(value, cursor.at) ? weight : 0;
  }
  void update(const Row& arguments, std::int64_t count, std::uint64_t /*arrival*/) {
    const Value frequency = arguments.size() > 2 ? arguments[2] : Value::integer(1);
    if (frequency <= Value::integer(0)) return;
    const std::int64_t weight = frequency.integer() * count;
    add(arguments[0].real(), weight);
    total += weight;
  }
  void merge(const PercentileState& other) {
    for (const auto& [value, weight] : other.weights) add(value, weight);
    total += other.total;
  }

  double value_at(Cursor& cursor, double place) const {
    const Weight sought = std::min(static_cast<Weight>(place), static_cast<Weight>(total - 1));
    auto entry = weights.lower_bound(cursor.at);
    while (cursor.below > sought) cursor.below -= (--entry)->second;
    while (cursor.below + entry->second <= sought) cursor.below += entry++->second;
    return cursor.at = entry->first;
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
    if (total > std::numeric_limits<std::int64_t>::max())
      throw NotModelled("a PERCENTILE whose frequencies add up to more than a BIGINT is not modelled");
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
  return [=](Retracts /*retracts*/) { return keep(fresh); };
}

}  // namespace tidemark
