// GROUP BY, with and without windows.
#include <numeric>

#include "model/rows.hpp"
#include "sim/stages/attached_windows.hpp"
#include "sim/stages/groups.hpp"

namespace tidemark {
namespace {

class AggregateStage final : public Stage {
 public:
  AggregateStage(const Aggregate& aggregate, const Node& node, Runtime& runtime)
      : Stage(node, runtime), aggregate_(aggregate), aggregator_(aggregate.calls, input_updates()) {}

 private:
  struct Shown {
    Group group;
    Row row;
  };

  void change(std::size_t /*side*/, Op op, const Row& row, const Context& met) override {
    evaluate_into(key_, aggregate_.keys, row, met);
    if (expiry_[0].restarts()) expiry_[0].visit(key_, now_.clock, true);
    const auto [entry, is_new] = groups_.try_emplace(key_);
    Shown& shown = entry->second;
    aggregator_.update(shown.group, op, row, met);
    if (shown.group.rows == 0) return emit(Op::Delete, groups_.extract(entry).mapped().row);
    result_ = key_;
    Aggregator::append_results(shown.group, result_);
    // Under a TTL, Flink repeats an unchanged result, to keep the state above it alive.
    if (!is_new && result_ == shown.row && aggregate_.ttl == 0 &&
        settings().profile.unchanged_results == Profile::Unchanged::Silent)
      return;
    if (!is_new) emit(Op::UpdateBefore, shown.row);
    shown.row.swap(result_);
    emit(is_new ? Op::Insert : Op::UpdateAfter, shown.row);
  }

  void forget(std::size_t /*side*/, const Row& key) override { groups_.erase(key); }
  void describe(OperatorState& state) const override { state.entries = groups_.size(); }

  const Aggregate& aggregate_;
  Aggregator aggregator_;
  ByRow<Shown> groups_;
  Row key_;
  Row result_;
};

using Groups = InOrder<Group>;

template <class Send>
void window_results(Groups& groups, bool is_last_use, std::span<const Value> bounds, Send send) {
  Row result;
  const auto give = [&](const StoredKey& key, const Group& group) {
    if (group.rows == 0) return;
    result.assign(key.begin(), key.end());
    Aggregator::append_results(group, result);
    result.insert(result.end(), bounds.begin(), bounds.end());
    send(result);
  };
  is_last_use ? groups.drain(give) : groups.for_each(give);
}

class AttachedAggregate final : public AttachedWindows<Groups> {
 public:
  AttachedAggregate(const WindowAggregate& aggregate, const Node& node, Runtime& runtime)
      : AttachedWindows(node, runtime, aggregate.window),
        aggregate_(aggregate),
        aggregator_(aggregate.calls, input_updates()) {}

 private:
  void change(std::size_t /*side*/, Op op, const Row& row, const Context& met) override {
    Groups* groups = admit(aggregate_.attached->of(row), row);
    if (groups == nullptr) return;
    evaluate_into(key_, aggregate_.keys, row, met);
    aggregator_.update((*groups)[key_], op, row, met);
  }

  void release(Span span, Groups& groups) override {
    window_results(groups, true, window_columns(window_, span, settings()),
                   [&](const Row& row) { emit(Op::Insert, row); });
  }
  std::size_t entries(const Groups& groups) const override { return groups.size(); }

  const WindowAggregate& aggregate_;
  Aggregator aggregator_;
  Row key_;
};

/// Cuts time into slices that no window divides. A row updates only its slice, and a window is put together
/// from its slices when it closes. Where HOP has many to a window, a row also updates the blocks of 8, 64 and
/// so on that its slice is in, and a window takes the longest that fit.
class SlicedAggregate final : public Stage {
 public:
  SlicedAggregate(const WindowAggregate& aggregate, const Node& node, Runtime& runtime)
      : Stage(node, runtime),
        aggregate_(aggregate),
        window_(aggregate.window),
        slice_length_(std::gcd(window_.size, window_.slide)),
        aggregator_(aggregate.calls, input_updates()) {
    constexpr Millis parts = 8;
    for (Millis length = slice_length_ * parts; window_.kind == Window::Hop && length <= window_.size / 2;
         length *= parts)
      tiers_.insert(tiers_.begin(), {length});
  }

 private:
  struct Slice {
    Groups groups;
    Millis first_closing = 0;  ///< Until then, none of its rows is late.
  };
  struct Tier {
    Millis length = 0;
    std::map<Millis, Groups> blocks;  ///< By start.
  };

  Millis start_of(Millis wall, Millis length) const {
    return wall - floor_mod(wall - window_.offset, length);
  }

  void change(std::size_t /*side*/, Op op, const Row& row, const Context& met) override {
    const Millis wall = wall_time_of(row, *aggregate_.time, window_, met, settings());
    const Millis start = start_of(wall, slice_length_);
    const auto found = slices_.find(start);
    const bool is_on_time = found != slices_.end() && progress(window_, now_) < found->second.first_closing;
    Slice* slice = is_on_time ? &found->second : admit(start, row);
    if (slice == nullptr) return;
    evaluate_into(key_, aggregate_.keys, row, met);
    aggregator_.update(slice->groups[key_], op, row, met);
    for (Tier& tier : tiers_)
      aggregator_.update(tier.blocks[start_of(wall, tier.length)][key_], op, row, met);
  }

  /// The slice for a row whose own one is new or has a closed window; null if all its windows are closed.
  Slice* admit(Millis start, const Row& row) {
    std::vector<Span> missed;
    std::optional<Span> open = first_window(window_, start, start);
    for (; open && is_late(window_, open->end, now_, settings());
         open = first_window(window_, start, open->end))
      missed.push_back(*open);
    if (!missed.empty()) report_late(row, missed, !open);
    if (!open) return nullptr;
    next_closing_ = std::min(next_closing_, closing_time(window_, open->end, settings()));
    return &slice_at(window_.kind == Window::Cumulate && !missed.empty() ? open->start : start);
  }

  Slice& slice_at(Millis start) {
    const auto [slice, is_new] = slices_.try_emplace(start);
    if (is_new)
      slice->second.first_closing =
          closing_time(window_, first_window(window_, start, start)->end, settings());
    return slice->second;
  }

  void finish_step() override {
    if (progress(window_, now_) < next_closing_) return;
    next_closing_ = end_of_time;
    while (!slices_.empty()) {
      const std::optional<Span> span = first_window(window_, slices_.begin()->first, handled_until_);
      if (!span) {
        slices_.erase(slices_.begin());
      } else if (is_closed(window_, span->end, now_, settings())) {
        if (!is_late(window_, span->end, before_, settings())) release(*span);
        handled_until_ = span->end;
      } else {
        next_closing_ = closing_time(window_, span->end, settings());
        return;
      }
    }
  }

  void gather(Groups& groups, Groups& part) const {
    part.for_each([&](const StoredKey& key, const Group& group) { aggregator_.merge(groups[key], group); });
  }

  Groups gathered_for_hop(Span span) {
    for (Tier& tier : tiers_) tier.blocks.erase(tier.blocks.begin(), tier.blocks.lower_bound(span.start));
    Groups groups;
    for (auto slice = slices_.begin(); slice != slices_.end() && slice->first < span.end;) {
      const auto tier = std::ranges::find_if(tiers_, [&](const Tier& each) {
        const Millis start = start_of(slice->first, each.length);
        return span.start <= start && start + each.length <= span.end;
      });
      if (tier == tiers_.end()) {
        gather(groups, slice++->second.groups);
      } else {
        const Millis start = start_of(slice->first, tier->length);
        gather(groups, tier->blocks[start]);
        slice = slices_.lower_bound(start + tier->length);
      }
    }
    return groups;
  }

  /// Only HOP needs its slices apart again. Otherwise the window's first slice takes in the rest.
  Groups& gathered_in_place(Span span) {
    Groups& groups = slice_at(span.start).groups;
    for (auto slice = slices_.upper_bound(span.start); slice != slices_.end() && slice->first < span.end;
         slice = slices_.erase(slice))
      gather(groups, slice->second.groups);
    return groups;
  }

  void release(Span span) {
    Groups gathered;
    Groups& groups =
        window_.kind == Window::Hop ? gathered = gathered_for_hop(span) : gathered_in_place(span);
    window_results(groups, window_.kind != Window::Cumulate, window_columns(window_, span, settings()),
                   [&](const Row& row) { emit(Op::Insert, row); });
    runtime_.observer.closed(node_, span);
  }

  void describe(OperatorState& state) const override {
    Millis listed_until = handled_until_;
    for (const auto& [start, slice] : slices_) {
      state.entries += slice.groups.size();
      for (std::optional<Span> span; (span = first_window(window_, start, listed_until));
           listed_until = span->end)
        if (!is_closed(window_, span->end, now_, settings())) state.open_windows.push_back(*span);
    }
  }

  const WindowAggregate& aggregate_;
  const Window& window_;
  Millis slice_length_;
  Aggregator aggregator_;
  std::map<Millis, Slice> slices_;  ///< By start.
  std::vector<Tier> tiers_;         ///< The longest first.
  Millis handled_until_ = no_watermark;
  Millis next_closing_ = end_of_time;
  Row key_;
};

}  // namespace

StagePointer make_stage(const Aggregate& aggregate, const Node& node, Runtime& runtime) {
  return std::make_unique<AggregateStage>(aggregate, node, runtime);
}

StagePointer make_stage(const WindowAggregate& aggregate, const Node& node, Runtime& runtime) {
  if (aggregate.attached) return std::make_unique<AttachedAggregate>(aggregate, node, runtime);
  if (aggregate.window.kind == Window::Session) return make_session_stage(node, runtime);
  return std::make_unique<SlicedAggregate>(aggregate, node, runtime);
}

}  // namespace tidemark
