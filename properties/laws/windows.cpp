// The laws about windows.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "model/text.hpp"
#include "properties/features.hpp"
#include "properties/laws/reading.hpp"

namespace tidemark {
namespace {

constexpr Outcome::Kind held = Outcome::Held;

std::string span_text(Span span) {
  return fmt::format("[{}, {})", time_text(span.start), time_text(span.end));
}

/// Where the result shows the columns of its last operator, if that assigns windows in event time.
struct WindowedResult {
  LastOperator last;
  Window window;
  std::optional<std::size_t> start;
  std::optional<std::size_t> end;
  std::optional<std::size_t> time;
  std::optional<Columns> keys;  ///< Of a window aggregate.

  bool has_spans() const { return start && end; }
  /// An engine's NULL bound reads as the epoch, and so breaks the law.
  Span span(const Row& row) const { return {row[*start].millis(), row[*end].millis()}; }
};

std::optional<WindowedResult> windowed_result(const Evidence& evidence) {
  const LastOperator last(evidence.plan);
  const auto* aggregate = last.node->as<WindowAggregate>();
  if (aggregate == nullptr && last.node->as<WindowTable>() == nullptr) return {};
  if (window_in(*last.node)->processing || !in_fixed_offset(evidence)) return {};
  const std::size_t width = last.node->columns.size();
  WindowedResult result{last, *window_in(*last.node), last.shown(width - 3), last.shown(width - 2),
                        last.shown(width - 1)};
  if (aggregate == nullptr) return result;
  Columns keys(aggregate->keys.size());
  std::ranges::iota(keys, 0);
  result.keys = last.shown(keys);
  return result;
}

/// An input row of a window aggregate.
struct Event {
  const InputChange* arrival;
  Row key;
  Millis wall = 0;
  bool behind = false;  ///< It came at or behind the watermark.
};

/// A complete result of a window aggregate of one kind, over a plain append-only input.
struct PlainAggregate : WindowedResult {
  const WindowAggregate* op = nullptr;
  std::vector<InputChange> arrivals;
  std::vector<Event> events;
  std::optional<std::size_t> count;  ///< Where the result shows COUNT(*).
  Bag rows;
};

std::optional<PlainAggregate> plain_aggregate(const Evidence& evidence, Window::Kind kind) try {
  const auto* op = below_row_operators(evidence.plan.root).as<WindowAggregate>();
  if (op == nullptr || op->window.kind != kind || !op->time || !is_complete(evidence)) return {};
  const auto result = windowed_result(evidence);
  if (!result || result->last.node->inputs[0].updating) return {};
  auto arrivals = plain_changes(result->last.node->inputs[0], evidence.plan, evidence.steps);
  if (!arrivals) return {};
  PlainAggregate plain{*result, op, std::move(*arrivals), {}, {}, last_table(evidence.answer)};
  for (const InputChange& arrival : plain.arrivals) {
    const Millis time = arrival.row[*op->time].millis();
    plain.events.push_back({&arrival, evaluate(op->keys, arrival.row, arrival.met),
                            wall_time(op->window, time, evidence.plan.settings),
                            time <= arrival.met.watermark});
  }
  for (std::size_t i = 0; i < op->calls.size() && !plain.count; ++i)
    if (op->calls[i].function == "COUNT" && op->calls[i].arguments.empty() && !op->calls[i].filter)
      plain.count = plain.last.shown(op->keys.size() + i);
  return plain;
} catch (const QueryFailure&) {
  return {};
}

std::int64_t closed_windows(const Event& event, const Window& window, const Settings& settings) {
  return std::ranges::count_if(windows_of(window, event.wall), [&](Span span) {
    return is_closed(window, span.end, event.arrival->met, settings);
  });
}

/// TUMBLE is the HOP whose slide is its size.
Outcome total_count(const Evidence& evidence, Window::Kind kind) {
  const auto plain = plain_aggregate(evidence, kind);
  if (!plain || plain->last.filtered || !plain->count || plain->window.size % plain->window.slide != 0)
    return {};
  std::int64_t due = plain->window.size / plain->window.slide * std::ssize(plain->events);
  for (const Event& event : plain->events)
    due -= closed_windows(event, plain->window, evidence.plan.settings);
  std::int64_t total = 0;
  for (const Row& row : plain->rows) total += row[*plain->count].integer();
  return broken_if(
      total != due,
      fmt::format("the counts sum to {}, but rows were admitted to windows {} times", total, due));
}

/// Whether the call can only grow as rows are added: a count, or a sum of non-negative values that fits.
bool only_grows(const AggregateCall& call, const std::vector<InputChange>& arrivals) {
  if (call.function != "SUM") return call.function == "COUNT";
  const double most = call.type.kind == Type::TinyInt ? 127 : 32767;
  double total = 0;
  for (const InputChange& arrival : arrivals) {
    const Value value = evaluate(call.arguments[0], arrival.row, arrival.met);
    const double number = value.is_null()
                              ? 0
                              : parse_value(to_text(value, call.arguments[0].type), {Type::Double})
                                    .value_or(Value::real(-1))
                                    .real();
    total += number;
    if (!(number >= 0) || total > most) return false;
  }
  return true;
}

}  // namespace

Outcome tumble_count(const Evidence& evidence) { return total_count(evidence, Window::Tumble); }

Outcome hop_count(const Evidence& evidence) { return total_count(evidence, Window::Hop); }

Outcome cumulate_grows(const Evidence& evidence) {
  const auto plain = plain_aggregate(evidence, Window::Cumulate);
  if (!plain || !plain->has_spans() || !plain->keys) return {};
  Outcome outcome;
  for (std::size_t i = 0; i < plain->op->calls.size(); ++i) {
    const auto column = plain->last.shown(plain->op->keys.size() + i);
    if (!column || !only_grows(plain->op->calls[i], plain->arrivals)) continue;
    outcome.kind = held;
    for (const Row& shorter : plain->rows)
      for (const Row& longer : plain->rows)
        if (plain->span(shorter).start == plain->span(longer).start &&
            plain->span(shorter).end < plain->span(longer).end &&
            pick(shorter, *plain->keys) == pick(longer, *plain->keys) && longer[*column] < shorter[*column])
          return {Outcome::Broken,
                  fmt::format("{} falls from {} to {}", evidence.plan.root.columns[*column].name,
                              span_text(plain->span(shorter)), span_text(plain->span(longer)))};
  }
  return outcome;
}

Outcome cumulate_ends_as_tumble(const Evidence& evidence) {
  const auto plain = plain_aggregate(evidence, Window::Cumulate);
  if (!plain || plain->last.filtered || !plain->has_spans() || !plain->count) return {};
  Window tumble = plain->window;
  tumble.kind = Window::Tumble;
  tumble.slide = tumble.size;
  std::map<std::pair<Span, Row>, std::int64_t> surplus;
  for (const Event& event : plain->events)
    if (closed_windows(event, tumble, evidence.plan.settings) == 0)
      --surplus[{windows_of(tumble, event.wall)[0], plain->keys ? event.key : Row()}];
  for (const Row& row : plain->rows)
    if (const Span span = plain->span(row); span.end - span.start == tumble.size)
      surplus[{span, pick(row, plain->keys.value_or(Columns()))}] += row[*plain->count].integer();
  for (const auto& [group, count] : surplus)
    if (count != 0)
      return {Outcome::Broken,
              fmt::format("the count of {} is off by {} from that of TUMBLE", span_text(group.first), count)};
  return {held};
}

Outcome session_bounds(const Evidence& evidence) {
  const auto plain = plain_aggregate(evidence, Window::Session);
  if (!plain || !plain->has_spans() || !plain->keys) return {};
  for (const Row& row : plain->rows) {
    const auto has_row_at = [&](Millis wall) {
      return std::ranges::any_of(plain->events, [&](const Event& event) {
        return event.wall == wall && event.key == pick(row, *plain->keys);
      });
    };
    const Span span = plain->span(row);
    if (!has_row_at(span.start))
      return {Outcome::Broken, fmt::format("the session {} starts at no row of its key", span_text(span))};
    if (!has_row_at(span.end - plain->window.size))
      return {Outcome::Broken,
              fmt::format("the session {} does not end one gap after a row of its key", span_text(span))};
  }
  return {held};
}

Outcome session_splits(const Evidence& evidence) {
  const auto plain = plain_aggregate(evidence, Window::Session);
  if (!plain || plain->last.filtered || !plain->has_spans() || !plain->keys) return {};
  const Millis gap = plain->window.size;
  std::map<Row, std::map<Millis, const Event*>> by_key;  // The first event at each time.
  for (const Event& event : plain->events) by_key[event.key].emplace(event.wall, &event);
  for (const Event& event : plain->events)
    if (event.behind) by_key.erase(event.key);
  for (const auto& [key, events] : by_key) {
    std::vector<Span> due;
    for (const auto& [wall, event] : events) {
      const bool touches = !due.empty() && wall == due.back().end &&
                           sessions_merge(due.back(), {wall, wall + gap}, evidence.plan.settings) &&
                           !is_closed(plain->window, wall, event->arrival->met, evidence.plan.settings);
      if (!touches && (due.empty() || wall >= due.back().end)) due.push_back({wall, wall});
      due.back().end = wall + gap;
    }
    std::vector<Span> given;
    for (const Row& row : plain->rows)
      if (pick(row, *plain->keys) == key) given.push_back(plain->span(row));
    std::ranges::sort(given);
    if (const auto [lacking, other] = std::ranges::mismatch(due, given); due != given)
      return {Outcome::Broken,
              lacking != due.end()
                  ? fmt::format("the gaps make the session {}, which is missing", span_text(*lacking))
                  : fmt::format("the gaps make no session {}", span_text(*other))};
  }
  return {by_key.empty() ? Outcome::Inapplicable : held};
}

Outcome window_time(const Evidence& evidence) {
  const auto result = windowed_result(evidence);
  if (!result || !result->end || !result->time) return {};
  for (const Change& change : evidence.answer.changelog) {
    const Millis end = change.row[*result->end].millis();
    const Millis time = wall_time(result->window, change.row[*result->time].millis(), evidence.plan.settings);
    if (time != result->window.last_millisecond(end))
      return {Outcome::Broken, fmt::format("the window that ends at {} has the window_time {}",
                                           time_text(end), time_text(time))};
  }
  return {held};
}

Outcome window_once(const Evidence& evidence) {
  const auto result = windowed_result(evidence);
  if (!result || !result->has_spans() || !result->keys) return {};
  // Flink runs a continuous aggregate over sessions whose key is no longer selected.
  if (const auto* aggregate = result->last.node->as<WindowAggregate>();
      aggregate != nullptr && aggregate->attached && result->window.kind == Window::Session)
    return {};
  std::set<std::pair<Span, Row>> seen;
  for (const auto& [step, op, row] : evidence.answer.changelog) {
    // In an upsert stream +I and +U mean the same.
    if (evidence.answer.key.empty() ? op != Op::Insert : !adds(op))
      return {Outcome::Broken,
              fmt::format("{} is emitted as {}", span_text(result->span(row)), to_string(op))};
    if (!seen.emplace(result->span(row), pick(row, *result->keys)).second)
      return {Outcome::Broken, fmt::format("{} is emitted twice for one key", span_text(result->span(row)))};
  }
  return {held};
}

Outcome never_early(const Evidence& evidence) {
  const auto result = windowed_result(evidence);
  if (!result || !result->end || evidence.observed != Observed::EveryStep) return {};
  if (result->last.node->as<WindowAggregate>() == nullptr && result->window.kind != Window::Session)
    return {};
  const auto* scan = below_row_operators(result->last.node->inputs[0]).as<Scan>();
  const std::vector<Moment> moments = moments_of(evidence.plan, evidence.steps);
  if (scan == nullptr || moments.size() < evidence.steps.size()) return {};
  Millis watermark = no_watermark;
  std::size_t next = 0;
  for (const Change& change : evidence.answer.changelog) {
    for (; next <= change.step && next < moments.size(); ++next)
      watermark = std::max(watermark, moments[next].watermark);
    if (const Millis end = change.row[*result->end].millis();
        !is_closed(result->window, end, {watermark}, evidence.plan.settings))
      return {Outcome::Broken,
              fmt::format("the window that ends at {} is emitted in step {}, when the watermark is {}",
                          time_text(end), change.step, time_text(watermark))};
  }
  return {held};
}

}  // namespace tidemark
