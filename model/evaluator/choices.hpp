// What is unspecified is a choice. The model asks for each one, and running a step again under every sequence
// of answers gives all its legal outcomes.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace tidemark {

class Choices {
 public:
  /// A number below `options`. The first sequence of answers is all zeros, which is the oracle's own pick.
  std::size_t pick(std::size_t options) {
    if (options < 2) return 0;
    if (asked_ == picks_.size()) picks_.push_back({0, options});
    return picks_[asked_++].answer;
  }

  /// Lets any item from `first` on that is `tied` with the first take its place.
  template <class Iterator, class Tied>
  void pick_first(const Iterator& first, const Iterator& last, Tied tied) {
    std::vector<Iterator> candidates;
    for (Iterator item = first; item != last && candidates.size() < most_candidates; ++item)
      if (tied(*first, *item) &&
          std::ranges::none_of(candidates, [&](const Iterator& seen) { return *seen == *item; }))
        candidates.push_back(item);
    if (candidates.size() == most_candidates) leave_open("too many rows are tied");
    if (!candidates.empty()) std::iter_swap(first, candidates[pick(candidates.size())]);
  }

  /// Puts the items that are `tied` with each other in any order.
  template <class Items, class Tied>
  void shuffle(Items& items, Tied tied) {
    for (auto item = items.begin(); item != items.end(); ++item) pick_first(item, items.end(), tied);
  }

  /// For outcomes that cannot be listed: from here on, no answer is known to be wrong.
  void leave_open(std::string reason) { open_ = std::move(reason); }
  const std::string& left_open() const { return open_; }

  bool were_asked() const { return !picks_.empty() || !open_.empty(); }

  /// Moves on to the next sequence of answers, if there is one.
  bool next() {
    asked_ = 0;
    while (!picks_.empty() && ++picks_.back().answer == picks_.back().options) picks_.pop_back();
    return !picks_.empty();
  }

 private:
  struct Pick {
    std::size_t answer;
    std::size_t options;
  };
  static constexpr std::size_t most_candidates = 64;

  std::vector<Pick> picks_;
  std::size_t asked_ = 0;
  std::string open_;
};

constexpr auto all_tied = [](const auto& /*a*/, const auto& /*b*/) { return true; };

}  // namespace tidemark
