// The base of the stages whose rows come with their windows.
#pragma once

#include <algorithm>
#include <map>

#include "model/lateness.hpp"
#include "sim/stages/stage.hpp"

namespace tidemark {

/// Keeps `Contents` for each open window.
template <class Contents>
class AttachedWindows : public Stage {
 protected:
  AttachedWindows(const Node& node, Runtime& runtime, const Window& window)
      : Stage(node, runtime), window_(window) {}

  virtual void release(Span span, Contents& contents) = 0;
  virtual std::size_t entries(const Contents& contents) = 0;

  /// Null if the row is late.
  Contents* admit(Span span, const Row& row) {
    const auto late = [&](Span each) { return is_late(window_, each.end, now_, settings()); };
    if (!late(span)) return &open_[{span.end, span.start}];
    // A row comes once for each of its windows, and is reported with the last that it misses.
    const Runtime::Copying* copying = runtime_.copying;
    std::vector<Span> all;
    if (copying != nullptr && *copying->window == window_) all = windows_of(window_, copying->wall);
    if (!std::ranges::binary_search(all, span)) all = {span};
    const auto first_open = std::ranges::partition_point(all, late);
    if (*std::prev(first_open) == span) report_late(row, {all.begin(), first_open}, first_open == all.end());
    return nullptr;
  }

  const Window& window_;

 private:
  void finish_step() override {
    while (!open_.empty() && is_closed(window_, open_.begin()->first.first, now_, settings())) {
      auto closed = open_.extract(open_.begin());
      const Span span{closed.key().second, closed.key().first};
      release(span, closed.mapped());
      runtime_.observer.closed(node_, span);
    }
  }

  void describe(OperatorState& state) override {
    for (const auto& [bounds, contents] : open_) {
      state.open_windows.push_back({bounds.second, bounds.first});
      state.entries += entries(contents);
    }
  }

  std::map<std::pair<Millis, Millis>, Contents> open_;  ///< By end, then start.
};

}  // namespace tidemark
