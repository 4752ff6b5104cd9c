// Which windows a time falls in, and when they close.
//
// Windows lie on the wall clock and watermarks are instants; the two differ only for TIMESTAMP_LTZ. With
// HOP windows of 10 minutes every 5, 09:07 is in [09:00, 09:10) and [09:05, 09:15), and the first closes
// when the watermark reaches 09:09:59.999.
#pragma once

#include <array>
#include <vector>

#include "model/expr.hpp"

namespace tidemark {

/// Half-open: the start belongs to it, and the end does not.
struct Span {
  Millis start = 0;
  Millis end = 0;

  auto operator<=>(const Span&) const = default;
};

struct Window {
  enum Kind { Tumble, Hop, Cumulate, Session };

  Kind kind = Tumble;
  Millis size = 0;   ///< For SESSION, the gap.
  Millis slide = 0;  ///< From one window's end to the next: HOP's slide, CUMULATE's step, TUMBLE's size.
  Millis offset = 0;
  bool zoned = false;       ///< Over TIMESTAMP_LTZ.
  bool processing = false;  ///< Over processing time.
  /// A SESSION over a window_time that lies late in its millisecond ends as late in the one that it prints.
  bool overhangs = false;
  /// To Flink, a window with an offset of 0 is not the same as one without.
  bool states_offset = false;

  Millis last_millisecond(Millis end) const { return overhangs ? end : end - 1; }
  bool operator==(const Window&) const = default;
};

/// A row may fall in at most this many windows.
constexpr Millis max_windows_per_row = 1'000'000;

std::string to_string(Window::Kind kind);

/// Where a value of the time column lies on the windows' clock.
inline Millis wall_time(const Window& window, Millis time, const Settings& settings) {
  return window.zoned ? settings.zone.wall_clock(time) : time;
}

/// The windows that hold `wall`, by their ends. For SESSION, the row's own window before any merging.
std::vector<Span> windows_of(const Window& window, Millis wall);

/// The first of them that ends after `ending_after`. Not for SESSION.
std::optional<Span> first_window(const Window& window, Millis wall, Millis ending_after);

/// The values of window_start, window_end and window_time.
std::array<Value, 3> window_columns(const Window& window, Span span, const Settings& settings);

/// How far the time of `window` has come: the watermark, or the last millisecond that the clock has left.
inline Millis progress(const Window& window, const Context& now) {
  return window.processing ? now.clock - 1 : now.watermark;
}

/// The progress that closes a window with this end. It never falls as `end` grows.
Millis closing_time(const Window& window, Millis end, const Settings& settings);

inline bool is_closed(const Window& window, Millis end, const Context& now, const Settings& settings) {
  return closing_time(window, end, settings) <= progress(window, now);
}

/// Whether two open sessions become one.
inline bool sessions_merge(Span a, Span b, const Settings& settings) {
  const Millis overlap = std::min(a.end, b.end) - std::max(a.start, b.start);
  return overlap > 0 ||
         (overlap == 0 && settings.profile.touching_sessions == Profile::TouchingSessions::Merge);
}

}  // namespace tidemark
