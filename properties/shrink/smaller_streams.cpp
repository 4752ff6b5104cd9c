// Candidates that keep the query and change the stream.
#include <rapidcheck/shrink/Shrink.h>

#include <algorithm>
#include <bit>
#include <set>

#include "properties/generate/rows.hpp"
#include "properties/shrink/smaller.hpp"
#include "properties/timeline.hpp"

namespace tidemark {
namespace {

using Steps = std::vector<Step>;

std::vector<Millis> times_in(const Steps& steps) {
  std::set<Millis> times;
  retimed(steps, [&](Millis time) { return *times.insert(time).first; });
  return {times.begin(), times.end()};
}

/// Calls `visit(value, type, place)` for each value of each row. A place is a table and a column.
template <class SomeSteps, class Visit>
void each_value(SomeSteps& steps, const Plan& plan, Visit visit) {
  for (auto& step : steps)
    for (std::size_t i = 0; i < step.row.size(); ++i)
      visit(step.row[i], plan.tables[step.table].columns[i].type, std::pair(step.table, i));
}

/// How much there is to take in when reading the stream.
std::uint64_t clutter(const Sample& sample) {
  std::uint64_t total = 0;
  for (const Millis time : times_in(sample.steps))
    total += (time % one_second == 0 ? 0 : 8) +
             std::bit_width(static_cast<std::uint64_t>(std::abs(time - usual_origin) / one_second));
  each_value(sample.steps, *sample.plan, [&](const Value& value, const Type& type, auto /*place*/) {
    const std::vector<Value> plain = plain_values(type);
    total += value.kind() == Value::Kind::List ? value.list().size()
                                               : std::ranges::find(plain, value) - plain.begin();
  });
  return total + (sample.situations.has(Situation::OutOfOrder) ? 16 : 0);
}

/// Collects changed streams, of which only the smaller count.
class StreamEdits {
 public:
  enum Aim { FewerSteps, FewerSituations, LessClutter };

  StreamEdits(const Sample& sample, Aim aim) : sample_(std::make_shared<const Sample>(sample)), aim_(aim) {}

  void add(Steps steps) {
    if (steps == sample_->steps) return;
    candidates.emplace_back([old = sample_, aim = aim_, steps = std::move(steps)]() -> std::optional<Sample> {
      Sample next = with_steps(*old, playable(*old->plan, steps));
      const Situations was = old->situations.telling();
      const Situations is = next.situations.telling();
      if (aim == FewerSteps)
        return next.steps.size() < old->steps.size() ? std::optional(next) : std::nullopt;
      if (next.steps.size() > old->steps.size() || (is & ~was).any()) return {};
      return (aim == FewerSituations ? is != was : clutter(next) < clutter(*old)) ? std::optional(next)
                                                                                  : std::nullopt;
    });
  }

  void move_time(Millis from, Millis to) {
    add(retimed(sample_->steps, [&](Millis time) { return time == from ? to : time; }));
  }

  void shift_from(Millis first, Millis by) {
    add(retimed(sample_->steps, [&](Millis time) { return time >= first ? time + by : time; }));
  }

  /// Replaces the values for which `replacement(value, type, place)` gives one.
  template <class Replacement>
  void replace(Replacement replacement) {
    Steps steps = sample_->steps;
    each_value(steps, *sample_->plan, [&](Value& value, const Type& type, auto place) {
      value = replacement(value, type, place).value_or(value);
    });
    add(std::move(steps));
  }

  Candidates candidates;

 private:
  std::shared_ptr<const Sample> sample_;
  Aim aim_;
};

std::optional<Value> plain_value(const Type& type, std::size_t rank) {
  const std::vector<Value> plain = plain_values(type);
  if (type.kind == Type::Array) return Value::list({});
  return rank < plain.size() ? std::optional(plain[rank]) : std::nullopt;
}

void add_swaps(StreamEdits& edits, const Steps& steps) {
  for (std::size_t i = 0; i + 2 < steps.size(); ++i) {
    Steps swapped = steps;
    std::swap(swapped[i], swapped[i + 1]);
    edits.add(std::move(swapped));
  }
}

}  // namespace

std::vector<Step> retimed(std::vector<Step> steps, const std::function<Millis(Millis)>& replacement) {
  const auto moved = [&](this const auto& self, const Value& value) -> Value {
    if (value.kind() == Value::Kind::Timestamp) return Value::timestamp(replacement(value.millis()));
    if (value.kind() != Value::Kind::List) return value;
    Row items;
    for (const Value& item : value.list()) items.push_back(self(item));
    return Value::list(std::move(items));
  };
  for (Step& step : steps) {
    if (step.kind == Step::Watermark || step.kind == Step::Clock) step.time = replacement(step.time);
    std::ranges::transform(step.row, step.row.begin(), moved);
  }
  return steps;
}

Candidates fewer_steps(const Sample& sample) {
  StreamEdits edits(sample, StreamEdits::FewerSteps);
  const Steps& steps = sample.steps;
  const auto without = [&](auto is_dropped) {
    Steps kept;
    for (std::size_t i = 0; i < steps.size(); ++i)
      if (steps[i].kind == Step::End || !is_dropped(i)) kept.push_back(steps[i]);
    edits.add(std::move(kept));
  };
  // Runs of steps, from all of them down to one, and from the last to the first.
  const std::size_t count = std::max<std::size_t>(steps.size(), 1) - 1;
  for (auto kept = rc::shrink::towards<std::size_t>(count, 0); const auto left = kept.next();)
    for (std::size_t length = count - *left, end = count; end > 0; end -= std::min(end, length))
      without([&](std::size_t i) { return i < end && i + length >= end; });
  // A row together with its retraction, which leaves the row that replaced it.
  for (const Step& step : steps)
    if (!adds(step.op))
      without([&](std::size_t i) { return steps[i].table == step.table && steps[i].row == step.row; });
  return std::move(edits.candidates);
}

Candidates fewer_situations(const Sample& sample) {
  StreamEdits edits(sample, StreamEdits::FewerSituations);
  const std::vector<Millis> times = times_in(sample.steps);
  for (const std::size_t rank : {0, 1, 3})
    edits.replace([&](const Value& value, const Type& type, auto /*place*/) {
      return value.is_null() ? plain_value(type, rank) : std::nullopt;
    });
  if (times.empty()) return std::move(edits.candidates);
  edits.shift_from(times[0], usual_origin + one_day - (times[0] - floor_mod(times[0], one_day)));
  const Millis shortest = std::ranges::min(edges_of(*sample.plan).lengths());
  const Millis nudge = shortest > 2 * one_second ? one_second : shortest > 500 ? 250 : 1;
  for (const Millis by : {nudge, -nudge}) {
    for (const Millis time : times) edits.shift_from(time, by);
    for (const Millis time : times) edits.move_time(time, time + by);
    // Of rows with equal times, one moves on.
    for (std::size_t i = 0; i < sample.steps.size(); ++i) {
      Steps steps = sample.steps;
      steps[i] = retimed({steps[i]}, [&](Millis time) { return time + by; })[0];
      edits.add(std::move(steps));
    }
  }
  add_swaps(edits, sample.steps);
  return std::move(edits.candidates);
}

Candidates plainer_values(const Sample& sample) {
  StreamEdits edits(sample, StreamEdits::LessClutter);
  const std::vector<Millis> times = times_in(sample.steps);
  const Millis longest = std::ranges::max(edges_of(*sample.plan).lengths());
  for (std::size_t i = 0; i < times.size(); ++i) {
    const Millis space = times[i] - (i == 0 ? usual_origin : times[i - 1]);
    for (const Millis unit : {one_day, longest, one_second})
      for (const Millis by : {space, space / 2}) edits.shift_from(times[i], -(by / unit * unit));
    const Millis second = times[i] - floor_mod(times[i], one_second);
    if (second != times[i])
      for (const Millis round : {second, second + one_second}) edits.move_time(times[i], round);
  }
  std::set<std::pair<std::size_t, std::size_t>> places;
  std::set<Value> values;
  each_value(sample.steps, *sample.plan, [&](const Value& value, const Type& type, auto place) {
    if (type.is_timestamp() || value.is_null()) return;
    places.insert(place);
    values.insert(value);
  });
  for (const auto& column : places)
    edits.replace([&](const Value& /*value*/, const Type& type, auto place) {
      return place == column ? plain_value(type, 0) : std::nullopt;
    });
  for (const Value& old : values)
    for (const std::size_t rank : {0, 1, 3})
      edits.replace([&](const Value& value, const Type& type, auto /*place*/) {
        return value == old ? plain_value(type, rank) : std::nullopt;
      });
  add_swaps(edits, sample.steps);
  return std::move(edits.candidates);
}

}  // namespace tidemark
