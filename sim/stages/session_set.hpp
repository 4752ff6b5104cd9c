// The open sessions of one key.
#pragma once

#include <absl/container/btree_map.h>

#include "model/window.hpp"

namespace tidemark {

template <class Contents>
struct SessionSet {
  struct Session {
    Millis end = 0;
    Contents contents;
  };
  using ByStart = absl::btree_map<Millis, Session>;

  /// The sessions that a row's own window merges with, and what they span together with it.
  struct Reach {
    ByStart::iterator first;
    ByStart::iterator last;
    Span merged;
  };

  Reach reach(Span own, const Settings& settings) {
    const auto merges = [&](ByStart::iterator each) {
      return sessions_merge({each->first, each->second.end}, own, settings);
    };
    const bool is_latest = by_start.empty() || by_start.rbegin()->first <= own.start;
    auto first = is_latest ? by_start.end() : by_start.upper_bound(own.start);
    if (first != by_start.begin() && merges(std::prev(first))) --first;
    auto last = first;
    Span merged = own;
    for (; last != by_start.end() && merges(last); ++last)
      merged = {std::min(merged.start, last->first), std::max(merged.end, last->second.end)};
    return {first, last, merged};
  }

  /// Makes them one. `absorb` adds the contents of each later session to those of the first.
  template <class Absorb>
  Contents& merge(const Reach& reach, Absorb absorb) {
    const auto& [first, last, merged] = reach;
    if (first == last) return by_start.try_emplace(last, merged.start, Session{merged.end})->second.contents;
    first->second.end = merged.end;
    if (first->first == merged.start && std::next(first) == last) return first->second.contents;
    Session whole = std::move(first->second);
    for (auto other = std::next(first); other != last; ++other)
      absorb(whole.contents, other->second.contents);
    return by_start.try_emplace(by_start.erase(first, last), merged.start, std::move(whole))->second.contents;
  }

  ByStart by_start;
};

}  // namespace tidemark
