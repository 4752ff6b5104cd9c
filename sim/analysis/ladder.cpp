#include "sim/analysis/ladder.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

#include "model/rows.hpp"
#include "sim/stages/groups.hpp"

namespace tidemark {
namespace {

/// The window aggregate under `node`, if only filters and projections lie between.
const Node* aggregate_under(const Node& node) {
  if (reads_context(node)) return nullptr;
  if (node.as<Filter>() != nullptr || node.as<Project>() != nullptr)
    return aggregate_under(node.inputs.front());
  const auto* aggregate = node.as<WindowAggregate>();
  return aggregate != nullptr && aggregate->time && holds_fixed_windows(node) ? &node : nullptr;
}

/// What the query makes of a row of its window aggregate.
std::optional<Row> query_row(const Node& node, Row row) {
  if (node.as<WindowAggregate>() != nullptr) return row;
  std::optional<Row> input = query_row(node.inputs.front(), std::move(row));
  if (!input) return {};
  if (const auto* filter = node.as<Filter>())
    return evaluate(filter->condition, *input, {}).is_true() ? input : std::nullopt;
  return evaluate(node.as<Project>()->values, *input, {});
}

class WindowLadder final : public Ladder {
 public:
  WindowLadder(const Plan& query, const Node& node, const std::vector<Millis>& delays)
      : Ladder(query, node),
        query_(query),
        aggregate_(*node.as<WindowAggregate>()),
        slice_length_(std::gcd(window_.size, window_.slide)),
        aggregator_(aggregate_.calls, false),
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
    if (slice.groups.empty()) {
      slice.windows = windows_of(window_, start);
      slice.opened_under = watermark();
    }
    if (slice.windows.empty()) return;
    evaluate_into(key_, aggregate_.keys, row, {});
    if (need(watermark(), slice.windows.front().end) > 0) note_late(slice.windows);
    const auto [entry, is_new] = slice.groups.try_emplace(key_);
    // CUMULATE gathers a period's slices as they close, into one group for each key.
    const bool is_gathered =
        is_new && window_.kind == Window::Cumulate && ++periods_[slice.windows.back().end][key_] > 1;
    if (is_new)
      lives_[is_gathered ? slice.windows.front().end : slice.windows.back().end].push_back(groups_++);
    aggregator_.update(entry->second, op, row, {});
  }

  std::vector<DelayOutcome> finish() override {
    std::vector<DelayOutcome> outcomes(rungs_.size());
    for (const auto& [place, versions] : versions_) {
      const std::optional<Row> complete = result_of(place.first, place.second);
      std::size_t rung = 0;
      for (const auto& [until, found] : versions) {
        const RowPair pair{complete, found};
        const bool differs = complete && found ? !nearly_equal(*complete, *found) : complete || found;
        for (; rung < until; ++rung)
          if (differs) outcomes[rung].add_difference(pair, query_.root.columns);
      }
    }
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
    ByRow<Group> groups;
    std::vector<Span> windows;
    Millis opened_under = 0;
  };
  struct Advance {
    Millis watermark = 0;
    Millis clock = 0;
    std::size_t groups = 0;  ///< How many had been made by then.
  };

  std::size_t rungs_below(Millis delay) const {
    return std::ranges::lower_bound(rungs_, delay) - rungs_.begin();
  }

  void watermark_rose() override { advances_.push_back({watermark(), current_->clock, groups_}); }

  void note_late(const std::vector<Span>& windows) {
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
      auto& versions = versions_[{window, key_}];
      if (versions.empty() || versions.back().first < rungs)
        versions.emplace_back(rungs, result_of(window, key_));
    }
  }

  std::optional<Row> result_of(Span window, Row key) const {
    Group whole;
    for (auto slice = slices_.lower_bound(window.start); slice != slices_.end() && slice->first < window.end;
         ++slice)
      if (const auto group = slice->second.groups.find(key); group != slice->second.groups.end())
        aggregator_.merge(whole, group->second);
    if (whole.rows == 0) return {};
    Aggregator::append_results(whole, key);
    for (const Value& bound : window_columns(window_, window, plan_.settings)) key.push_back(bound);
    return query_row(query_.root, std::move(key));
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
  const WindowAggregate& aggregate_;
  Millis slice_length_;
  Aggregator aggregator_;
  std::vector<Millis> delays_;
  std::vector<Millis> rungs_;  ///< The delays, sorted.

  std::vector<Advance> advances_;
  std::map<Millis, Slice> slices_;  ///< By start.
  Row key_;

  /// For a window's group: each result that it had, and up to which rung that is the one given.
  std::map<std::pair<Span, Row>, std::vector<std::pair<std::size_t, std::optional<Row>>>> versions_;
  std::vector<std::size_t> late_;  ///< Rows, by the number of rungs on which they are.
  std::vector<std::size_t> dropped_;
  std::optional<std::size_t> counted_step_;
  std::pair<std::size_t, std::size_t> counted_;

  std::size_t groups_ = 0;
  std::map<Millis, std::vector<std::size_t>>
      lives_;  ///< Groups by number, under the end of the window that frees them.
  std::map<Millis, ByRow<std::size_t>> periods_;
};

}  // namespace

std::unique_ptr<Ladder> make_ladder(const Plan& plan, std::vector<Millis> delays) {
  const Node* node = aggregate_under(plan.root);
  if (node == nullptr || !can_feed(plan, *node)) return nullptr;
  delays.push_back(0);
  return std::make_unique<WindowLadder>(plan, *node, delays);
}

}  // namespace tidemark
