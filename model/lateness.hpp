// When a row is too late for an operator, and how long an operator holds one. Windows are in window.hpp.
#pragma once

#include "model/plan.hpp"

namespace tidemark {

/// Processing time cannot be late.
inline bool is_late(const Window& window, Millis end, const Context& now, const Settings& settings) {
  return !window.processing && is_closed(window, end, now, settings);
}

/// The end that decides for a row whose window is `own`, and which would be in the session `merged`.
inline Millis judged_end(Span own, Span merged, const Settings& settings) {
  return settings.profile.late_in_session == Profile::LateInSession::OwnWindow ? own.end : merged.end;
}

inline bool is_late(const Window& window, Span own, Span merged, const Context& now,
                    const Settings& settings) {
  return is_late(window, judged_end(own, merged, settings), now, settings);
}

/// Whether a value of `column` is at or before the watermark. A window's time lies at the very end of its
/// millisecond, so that an open window's result is never late.
inline bool is_reached(const Column& column, Millis time, Millis watermark) {
  return time < watermark || (time == watermark && !column.is_of_window());
}

inline bool waits(const KeepFirst& /*first*/, const Settings& settings) {
  return settings.profile.keep_first == Profile::KeepFirst::OnWatermark;
}

inline bool is_late(const KeepFirst& first, const Node& node, Millis time, Millis watermark,
                    const Settings& settings) {
  return waits(first, settings) ? time < watermark
                                : is_reached(node.inputs[0].columns[first.time], time, watermark);
}

inline bool drops_late_rows(const Join::Interval& interval, const Settings& settings) {
  return settings.profile.late_in_interval_join == Profile::LateInJoin::Dropped && !interval.processing;
}

/// Whether the join drops a row of input `side` unseen.
inline bool is_late(const Join::Interval& interval, const Node& node, std::size_t side, Millis time,
                    Millis watermark, const Settings& settings) {
  return drops_late_rows(interval, settings) &&
         is_reached(node.inputs[side].columns[interval.time[side]], time, watermark);
}

/// `last_released` is the time of the last row that it gave out, or `no_watermark`.
inline bool is_late(const Sort& sort, Millis time, Millis last_released) {
  return sort.time == Column::EventTime && time <= last_released;
}

/// `last_released` is that of the row's partition.
inline bool is_late(const Over& over, const Node& node, Millis time, Millis watermark, Millis last_released) {
  if (over.time != Column::EventTime) return false;
  return over.preceding ? time <= last_released
                        : is_reached(node.inputs[0].columns[over.order[0].column], time, watermark);
}

/// Flink clears a partition of a RANGE frame at some time after the watermark has left its last row behind.
inline bool may_find_history_gone(const Over& over, Millis time, Millis watermark, Millis last_released) {
  if (over.time != Column::EventTime || !over.preceding || over.by_rows || last_released == no_watermark)
    return false;
  return watermark > last_released + *over.preceding && time <= last_released + *over.preceding;
}

/// How far time has come for an operator that holds single rows. The end of input frees them all.
inline Millis progress(Column::Time time, const Context& now) {
  return time == Column::EventTime || now.watermark == end_of_time ? now.watermark : now.clock - 1;
}

/// On processing time, only a frame that is a span of time has to wait for its last peers.
inline bool waits(const Over& over) {
  return over.time == Column::EventTime || (over.preceding && !over.by_rows);
}

inline Millis progress(const Join::Interval& interval, const Context& now) {
  return interval.processing ? now.clock : now.watermark;
}

inline bool within(const Join::Interval& interval, Millis left, Millis right) {
  return interval.lower <= left - right && left - right <= interval.upper;
}

/// The latest time of a partner for a row of input `side`. The row is held until time passes it.
inline Millis last_match(const Join::Interval& interval, std::size_t side, Millis time) {
  return side == 0 ? time - interval.lower : time + interval.upper;
}

/// Whether a row that has just arrived is held. Flink gives up on it a millisecond sooner than on an older
/// one.
inline bool is_held(const Join::Interval& interval, std::size_t side, Millis time, const Context& now,
                    const Settings& settings) {
  const Millis last = last_match(interval, side, time);
  if (drops_late_rows(interval, settings)) return last >= now.watermark;
  return interval.lower <= interval.upper && last > progress(interval, now) - (interval.processing ? 1 : 0);
}

/// The column of input `side` whose event time the operator goes by.
std::optional<std::size_t> event_time_read(const Node& node, std::size_t side);

/// By Node::id, the watermark that each operator goes by before the first step.
std::vector<Millis> first_watermarks(const Plan& plan);

/// The watermark that an operator goes by, given those of its inputs.
template <class WatermarkOf>
Millis input_watermark(const Node& node, WatermarkOf watermark_of) {
  const auto* join = node.as<Join>();
  if (join != nullptr && std::holds_alternative<Join::Lookup>(join->timing))
    return watermark_of(node.inputs.front());
  Millis least = end_of_time;
  for (const Node& input : node.inputs) least = std::min(least, watermark_of(input));
  return least;
}

/// The watermark that an operator passes on. An interval join holds it back, so that the rows it holds are
/// not late for the next one.
inline Millis output_watermark(const Node& node, Millis watermark, const Settings& settings) {
  const auto* join = node.as<Join>();
  const auto* interval = join == nullptr ? nullptr : std::get_if<Join::Interval>(&join->timing);
  if (interval == nullptr || interval->processing || watermark == no_watermark || watermark == end_of_time)
    return watermark;
  const Millis reach = std::max(-interval->lower, interval->upper);
  if (drops_late_rows(*interval, settings)) return std::min(watermark, watermark - reach - 1);
  return interval->lower > interval->upper ? watermark : watermark - reach;
}

}  // namespace tidemark
