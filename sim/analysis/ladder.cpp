#include "sim/analysis/ladder.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

#include "model/rows.hpp"
#include "sim/analysis/superstructure.hpp"
#include "sim/state/groups.hpp"

namespace tidemark {
namespace {

class WindowLadder final : public Ladder {
 public:
  WindowLadder(const Plan& query, const Node& node, const std::vector<Millis>& delays)
      : Ladder(query, node),
        query_(query),
        above_(query),
        aggregate_(*node.as<WindowAggregate>()),
        slice_length_(std::gcd(window_.size, window_.slide)),
        aggregator_(aggregate_.calls, Retracts::None),
        delays_(delays),
        rungs_(delays),
        late_(delays.size() + 1),
        dropped_(delays.size() + 1) {
    std::ranges::sort(rungs_);
  }

  void changed(Op op, const Row& row) override {
    const Millis wall = wall_time_of(row, *aggregate_.time, window_, {}, plan_.settings);
    const Millis start = wall - floor_mod(wall - window_.offset, slice_length_);
    Slice& slice = slices_[start];
    if (slice.keyed.size() == 0) {
      slice.windows = windows_of(window_, start);
      slice.opened_under = watermark();
    }
    if (slice.windows.empty()) return;
    evaluate_into(key_, aggregate_.keys, row, {});
    if (need(watermark(), slice.windows.front().end) > 0) note_late(slice.windows, row);
    const auto [group, is_new] = slice.keyed.add(key_);
    // CUMULATE gathers a period's slices as they close, into one group for each key.
    const bool is_gathered =
        is_new && window_.kind == Window::Cumulate && ++periods_[slice.windows.back().end][key_] > 1;
    if (is_new)
      lives_[is_gathered ? slice.windows.front().end : slice.windows.back().end].push_back(groups_++);
    aggregator_.update(slice.keyed.groups, group, op, row, {});
  }

  std::vector<DelayOutcome> finish() override {
    std::vector<DelayOutcome> outcomes(rungs_.size());
    for (const auto& [window, histories] : histories_)
      above_.ranks() ? judge_window(window, histories, outcomes) : judge_groups(window, histories, outcomes);
    std::map<Span, Millis> opened_under;
    for (const auto& [start, slice] : slices_)
      for (const Span window : slice.windows) {
        Millis& least = opened_under.try_emplace(window, end_of_time).first->second;
        least = std::min(least, slice.opened_under);
      }
    for (std::size_t rung = 0; rung < rungs_.size(); ++rung) {
      DelayOutcome& outcome = outcomes[rung];
      outcome.delay = rungs_[rung];
      outcome.late = std::reduce(late_.begin() + 1 + static_cast<std::ptrdiff_t>(rung), late_.end());
      outcome.dropped = std::reduce(dropped_.begin() + 1 + static_cast<std::ptrdiff_t>(rung), dropped_.end());
      outcome.peak_state = peak_state(outcome.delay);
      for (const auto& [window, least] : opened_under)
        if (const Advance* closing = closing_of(window, outcome.delay);
            closing != nullptr && need(least, window.end) <= outcome.delay)
          outcome.add_wait(closing->clock - plan_.settings.zone.instant(window.end));
    }
    std::vector<DelayOutcome> asked;
    asked.reserve(delays_.size());
    for (const Millis delay : delays_) asked.push_back(outcomes[rungs_below(delay)]);
    return asked;
  }

 private:
  struct Slice {
    KeyedGroups<> keyed;
    std::vector<Span> windows;
    Millis opened_under = 0;
  };
  /// Of a window's group that got a late row.
  struct History {
    Number whole = 0;  ///< Its group in `wholes_`.
    /// Each row that it gave before, and up to which rung that is the one given.
    std::vector<std::pair<std::size_t, std::optional<Row>>> versions;

    /// Null if it is complete on that rung.
    const std::optional<Row>* version_on(std::size_t rung) const {
      const auto found =
          std::ranges::partition_point(versions, [&](const auto& each) { return each.first <= rung; });
      return found == versions.end() ? nullptr : &found->second;
    }
  };
  using Histories = KeyMap<History>;
  struct Advance {
    Millis watermark = 0;
    Millis clock = 0;
    std::size_t groups = 0;  ///< How many had been made by then.
  };

  std::size_t rungs_below(Millis delay) const {
    return std::ranges::lower_bound(rungs_, delay) - rungs_.begin();
  }

  void watermark_rose() override { advances_.push_back({watermark(), current_->clock, groups_}); }

  void note_late(const std::vector<Span>& windows, const Row& row) {
    // An UNNEST or a UNION ALL can bring the row of one step several times.
    if (std::exchange(counted_step_, step_) != step_) counted_ = {};
    const auto count = [&](std::vector<std::size_t>& counts, std::size_t& so_far, Span window) {
      const std::size_t rungs = rungs_below(need(watermark(), window.end));
      if (rungs <= so_far) return;
      if (so_far > 0) --counts[so_far];
      ++counts[so_far = rungs];
    };
    count(late_, counted_.first, windows.front());
    count(dropped_, counted_.second, windows.back());
    for (const Span window : windows) {
      const std::size_t rungs = rungs_below(need(watermark(), window.end));
      if (rungs == 0) return;
      auto& [whole, versions] = histories_[window][key_];
      const bool is_new = versions.empty();
      if (is_new) whole = gather(window, key_);
      if (is_new || versions.back().first < rungs)
        versions.emplace_back(rungs, row_of(window, key_, wholes_, whole));
      aggregator_.update(wholes_, whole, Op::Insert, row, {});
    }
  }

  Number gather(Span window, const Row& key) {
    const Number whole = gathered_++;
    aggregator_.reach(wholes_, whole);
    for (auto slice = slices_.lower_bound(window.start); slice != slices_.end() && slice->first < window.end;
         ++slice)
      if (const std::optional<Number> part = slice->second.keyed.find(key))
        aggregator_.merge(wholes_, whole, slice->second.keyed.groups, *part);
    return whole;
  }

  std::optional<Row> row_of(Span window, KeyView key, const Groups& groups, Number group) const {
    if (groups.rows(group) == 0) return {};
    Row row;
    groups.results(group, key, window_columns(window_, window, plan_.settings), row);
    return row;
  }

  void judge_groups(Span window, const Histories& histories, std::vector<DelayOutcome>& outcomes) {
    const auto result_of = [&](const std::optional<Row>& row) {
      if (row) above_.add(*row);
      Bag results = above_.results();
      return results.empty() ? std::nullopt : std::optional(std::move(results.front()));
    };
    for (Number key = 0; key < histories.extent(); ++key) {
      const History& history = histories[key];
      RowPair pair{result_of(row_of(window, histories.key(key), wholes_, history.whole))};
      const auto& [complete, found, is_guess] = pair;
      for (std::size_t rung = 0; const auto& [until, row] : history.versions) {
        pair.found = result_of(row);
        const bool differs = complete && found ? !nearly_equal(*complete, *found) : complete || found;
        for (; rung < until; ++rung)
          if (differs) outcomes[rung].add_difference(pair, query_.root.columns);
      }
    }
  }

  /// A TUMBLE window is one slice.
  void judge_window(Span window, const Histories& histories, std::vector<DelayOutcome>& outcomes) {
    std::vector<std::pair<Row, const History*>> groups;
    const KeyedGroups<>& keyed = slices_.at(window.start).keyed;
    for (Number group = 0; group < keyed.extent(); ++group) {
      const KeyView key = keyed.key(group);
      const std::optional<Number> history = histories.find(key);
      groups.emplace_back(*row_of(window, key, keyed.groups, group),
                          history ? &histories[*history] : nullptr);
    }
    const auto results_on = [&](std::size_t rung) {
      for (const auto& [complete, history] : groups) {
        const std::optional<Row>* version = history == nullptr ? nullptr : history->version_on(rung);
        if (version == nullptr || *version) above_.add(version == nullptr ? complete : **version);
      }
      return above_.results();
    };
    const Bag complete = results_on(rungs_.size());
    const std::vector<std::string> measures = measures_of(query_.root);
    for (std::size_t rung = 0; rung < rungs_.size(); ++rung)
      for (const RowPair& pair : differing_rows(complete, results_on(rung), measures))
        outcomes[rung].add_difference(pair, query_.root.columns);
  }

  /// Null if only the end of input closes it.
  const Advance* closing_of(Span window, Millis delay) const {
    const auto found = std::ranges::partition_point(
        advances_, [&](const Advance& each) { return need(each.watermark, window.end) <= delay; });
    return found == advances_.end() ? nullptr : &*found;
  }

  /// It is reached just before a window closes. A group that is made after its window has closed never
  /// counts.
  std::size_t peak_state(Millis delay) const {
    std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> unborn;
    std::size_t gone = 0;
    std::size_t peak = 0;
    for (const auto& [end, groups] : lives_) {
      const Advance* closing = closing_of({end, end}, delay);
      const std::size_t made = closing != nullptr ? closing->groups : groups_;
      for (; !unborn.empty() && unborn.top() < made; unborn.pop()) ++gone;
      peak = std::max(peak, made - gone);
      const auto first_unborn = std::ranges::lower_bound(groups, made);
      gone += first_unborn - groups.begin();
      std::for_each(first_unborn, groups.end(), [&](std::size_t group) { unborn.push(group); });
    }
    return peak;
  }

  const Plan& query_;
  Superstructure above_;
  const WindowAggregate& aggregate_;
  Millis slice_length_;
  Aggregator aggregator_;
  std::vector<Millis> delays_;
  std::vector<Millis> rungs_;  ///< The delays, sorted.

  std::vector<Advance> advances_;
  std::map<Millis, Slice> slices_;  ///< By start.
  Row key_;

  std::map<Span, Histories> histories_;
  Groups wholes_;
  Number gathered_ = 0;
  std::vector<std::size_t> late_;  ///< Rows, by the number of rungs on which they are.
  std::vector<std::size_t> dropped_;
  std::optional<std::size_t> counted_step_;
  std::pair<std::size_t, std::size_t> counted_;

  std::size_t groups_ = 0;
  std::map<Millis, std::vector<std::size_t>>
      lives_;  ///< Groups by number, under the end of the window that frees them.
  std::map<Millis, KeyMap<std::size_t>> periods_;
};

}  // namespace

std::unique_ptr<Ladder> make_ladder(const Plan& plan, std::vector<Millis> delays) {
  const Node* node = aggregate_under(plan.root);
  if (node == nullptr || !can_feed(plan, *node)) return nullptr;
  delays.push_back(0);
  return std::make_unique<WindowLadder>(plan, *node, delays);
}

}  // namespace tidemark
