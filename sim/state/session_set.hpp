// The open sessions of one key.
#pragma once

#include <absl/container/btree_map.h>

#include <optional>

#include "model/window.hpp"
#include "sim/state/prefetchable.hpp"

namespace tidemark {

template <class Contents>
struct SessionSet {
  struct Session {
    Millis end = 0;
    Contents contents;
  };
  using ByStart = Prefetchable<absl::btree_map<Millis, Session>>;

  /// The sessions that a row's own window merges with, and what they span together with it.
  struct Reach {
    ByStart::iterator first;
    std::ptrdiff_t count = 0;
    Span merged;
  };

  Reach reach(Span own, const Settings& settings) {
    Reach found{by_start.end(), 0, own};
    const auto take = [&](ByStart::iterator each) {
      const Span span{each->first, each->second.end};
      if (!sessions_merge(span, own, settings)) return false;
      if (found.count++ == 0) found.first = each;
      found.merged = {std::min(found.merged.start, span.start), std::max(found.merged.end, span.end)};
      return true;
    };
    if (by_start.empty()) return found;
    if (const auto last = std::prev(by_start.end()); last->first <= own.start) {
      take(last);
      return found;
    }
    auto later = by_start.upper_bound(own.start);
    if (later != by_start.begin()) take(std::prev(later));
    while (later != by_start.end() && take(later)) ++later;
    return found;
  }

  /// Makes them one. `absorb` adds the contents of each later session to those of the first.
  template <class Absorb>
  Contents& merge(const Reach& reach, Absorb absorb) {
    const auto& [first, count, merged] = reach;
    if (count == 0) return by_start.try_emplace(merged.start, Session{merged.end}).first->second.contents;
    first->second.end = merged.end;
    if (count == 1 && first->first == merged.start) return first->second.contents;
    Session whole = std::move(first->second);
    const auto last = std::next(first, count);
    for (auto other = std::next(first); other != last; ++other)
      absorb(whole.contents, other->second.contents);
    return by_start.try_emplace(by_start.erase(first, last), merged.start, std::move(whole))->second.contents;
  }

  /// Shortens, splits or drops the session of a row that has left. `before` and `after` are the own windows
  /// of the rows that were next to it in time. What remains has fresh contents.
  void part(Span own, std::optional<Span> before, std::optional<Span> after, const Settings& settings) {
    if (before && after && sessions_merge(*before, *after, settings)) return;
    const auto session = std::prev(by_start.upper_bound(own.start));
    const Span whole{session->first, session->second.end};
    by_start.erase(session);
    if (before && before->start >= whole.start) by_start.try_emplace(whole.start, Session{before->end});
    if (after && after->end <= whole.end) by_start.try_emplace(after->start, Session{whole.end});
  }

  ByStart by_start;
};

}  // namespace tidemark
