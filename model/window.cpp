#include "model/window.hpp"

namespace tidemark {

std::string to_string(Window::Kind kind) {
  switch (kind) {
    case Window::Tumble: return "TUMBLE";
    case Window::Hop: return "HOP";
    case Window::Cumulate: return "CUMULATE";
    case Window::Session: break;
  }
  return "SESSION";
}

std::optional<Span> first_window(const Window& window, Millis wall, Millis ending_after) {
  // Ends are a slide apart, and one of them is a whole size after the offset.
  const Millis after = std::max(wall, ending_after);
  const Millis end = after - floor_mod(after - window.offset - window.size, window.slide) + window.slide;
  const Millis start = window.kind == Window::Cumulate
                           ? end - 1 - floor_mod(end - 1 - window.offset, window.size)
                           : end - window.size;
  return start <= wall ? std::optional(Span{start, end}) : std::nullopt;
}

std::vector<Span> windows_of(const Window& window, Millis wall) {
  if (window.kind == Window::Session) return {{wall, wall + window.size}};
  std::vector<Span> spans;
  for (auto span = first_window(window, wall, wall); span; span = first_window(window, wall, span->end))
    spans.push_back(*span);
  return spans;
}

std::array<Value, 3> window_columns(const Window& window, Span span, const Settings& settings) {
  const Millis wall = window.last_millisecond(span.end);
  const Millis last = window.zoned ? settings.zone.instant(wall) : wall;
  return {Value::timestamp(span.start), Value::timestamp(span.end),
          window.processing ? Value() : Value::timestamp(last)};
}

Millis closing_time(const Window& window, Millis end, const Settings& settings) {
  const Millis wall = window.last_millisecond(end);
  const Millis last = window.zoned ? settings.zone.last_instant(wall) : wall;
  return settings.profile.window_closes == Profile::WindowCloses::End && !window.processing ? last + 1 : last;
}

}  // namespace tidemark
