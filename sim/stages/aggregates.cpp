// GROUP BY, with and without windows.
#include <numeric>

#include "model/rows.hpp"
#include "sim/stages/attached_windows.hpp"
#include "sim/state/change_line.hpp"
#include "sim/state/groups.hpp"

namespace tidemark {
namespace {

Retracts retractions(bool input_updates) { return input_updates ? Retracts::Any : Retracts::None; }

class AggregateStage final : public Stage {
 public:
  AggregateStage(const Aggregate& aggregate, const Node& node, Runtime& runtime)
      : Stage(node, runtime),
        aggregate_(aggregate),
        aggregator_(aggregate.calls, retractions(input_updates())) {}

  bool wants_hints() const override { return keyed_.outgrows_cache(); }
  void expect(std::size_t /*side*/, const Row& row) override {
    evaluate_into(key_, aggregate_.keys, row, now_);
    const auto prefetch_shown = [&](Number group) { prefetch(shown_.run(group)); };
    const auto hint_retraction = [&](Number group) {
      if (consumer_wants_hints() && keyed_.groups.rows(group) != 0) hint(shown_row(group));
    };
    prefetcher_.expect(keyed_, hash_of(key_), prefetch_shown, hint_retraction);
  }

 private:
  [[gnu::flatten]] void change(std::size_t /*side*/, Op op, const Row& row, const Context& met) override {
    evaluate_into(key_, aggregate_.keys, row, met);
    if (expiry_[0].restarts()) expiry_[0].visit(key_, now_.clock, true);
    const auto [group, is_new] = keyed_.add(key_);
    aggregator_.update(keyed_.groups, group, op, row, met);
    if (keyed_.groups.rows(group) == 0) {
      emit(Op::Delete, shown_row(group));
      return erase(group);
    }
    keyed_.groups.results(group, keyed_.key(group), {}, result_);
    const std::span<Value> results = std::span(result_).subspan(key_.size());
    const std::span<Value> shown = shown_.run(is_new ? shown_.take(results) : group);
    if (is_new) return emit(Op::Insert, result_);
    // Under a TTL, Flink repeats an unchanged result, to keep the state above it alive.
    if (std::ranges::equal(results, shown) && aggregate_.ttl == 0 &&
        settings().profile.unchanged_results == Profile::Unchanged::Silent)
      return;
    std::ranges::swap_ranges(results, shown);
    emit(Op::UpdateBefore, result_);
    std::ranges::copy(shown, results.begin());
    emit(Op::UpdateAfter, result_);
  }

  const Row& shown_row(Number group) {
    result_.assign_range(keyed_.key(group));
    result_.append_range(shown_.run(group));
    return result_;
  }

  void erase(Number group) {
    keyed_.groups.reset(group);
    keyed_.erase(group);
    shown_.give_back(group);
  }

  void forget(std::size_t /*side*/, const Row& key) override {
    if (const std::optional<Number> group = keyed_.find(key)) erase(*group);
  }
  void describe(OperatorState& state) override { state.entries = keyed_.size(); }

  const Aggregate& aggregate_;
  Aggregator aggregator_;
  KeyedGroups<> keyed_;
  Shelf<Value> shown_;  ///< By group: the results that were last emitted.
  KeyPrefetcher<KeyedGroups<>> prefetcher_;
  Row key_;
  Row result_;
};

using WindowGroups = KeyedGroups<>;

/// The expressions of a row are evaluated at once, since they may fail. Its group is updated a little later.
class WindowAggregator : public Aggregator {
 public:
  WindowAggregator(const WindowAggregate& aggregate, Retracts retracts)
      : Aggregator(aggregate.calls, retracts),
        keys_(aggregate.keys),
        line_([this](WindowGroups& keyed, Number group, const Update& update) {
          apply(keyed.groups, group, update);
        }) {}

  void push(WindowGroups& groups, Op op, const Row& row, const Context& met) {
    line_.push(groups, [&](Row& key, Update& update) {
      evaluate_into(key, keys_, row, met);
      prepare(update, op, row, met);
    });
  }
  void flush() { line_.flush(); }

 private:
  const std::vector<Expr>& keys_;
  ChangeLine<WindowGroups, Update> line_;
};

void window_results(const WindowGroups& keyed, std::span<const Value> bounds, auto send) {
  Row result;
  for (Number group = 0; group < keyed.extent(); ++group)
    if (keyed.groups.rows(group) != 0) send(keyed.groups.results(group, keyed.key(group), bounds, result));
}

class AttachedAggregate final : public AttachedWindows<WindowGroups> {
 public:
  AttachedAggregate(const WindowAggregate& aggregate, const Node& node, Runtime& runtime)
      : AttachedWindows(node, runtime, aggregate.window),
        aggregate_(aggregate),
        aggregator_(aggregate, retractions(input_updates())) {}

 private:
  void change(std::size_t /*side*/, Op op, const Row& row, const Context& met) override {
    if (WindowGroups* groups = admit(aggregate_.attached->of(row), row))
      aggregator_.push(*groups, op, row, met);
  }

  void release(Span span, WindowGroups& groups) override {
    aggregator_.flush();
    window_results(groups, window_columns(window_, span, settings()),
                   [&](const Row& row) { emit(Op::Insert, row); });
  }
  std::size_t entries(const WindowGroups& groups) override {
    aggregator_.flush();
    return groups.size();
  }

  const WindowAggregate& aggregate_;
  WindowAggregator aggregator_;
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
        aggregator_(aggregate, retractions(input_updates())) {
    constexpr Millis parts = 8;
    for (Millis length = slice_length_ * parts; window_.kind == Window::Hop && length <= window_.size / 2;
         length *= parts)
      tiers_.insert(tiers_.begin(), {length});
  }

 private:
  struct Slice {
    WindowGroups keyed;
    Millis first_closing = 0;  ///< Until then, none of its rows is late.
  };
  struct Tier {
    Millis length = 0;
    std::map<Millis, WindowGroups> blocks;  ///< By start.
  };

  Millis start_of(Millis wall, Millis length) const {
    return wall - floor_mod(wall - window_.offset, length);
  }

  void change(std::size_t /*side*/, Op op, const Row& row, const Context& met) override {
    const Millis wall = wall_time_of(row, *aggregate_.time, window_, met, settings());
    const auto found = slices_.upper_bound(wall - slice_length_);  // This spares a division.
    const bool is_on_time = found != slices_.end() && found->first <= wall &&
                            progress(window_, now_) < found->second.first_closing;
    Slice* slice = is_on_time ? &found->second : admit(start_of(wall, slice_length_), row);
    if (slice == nullptr) return;
    aggregator_.push(slice->keyed, op, row, met);
    for (Tier& tier : tiers_) aggregator_.push(tier.blocks[start_of(wall, tier.length)], op, row, met);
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
    aggregator_.flush();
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

  WindowGroups gathered_for_hop(Span span) {
    for (Tier& tier : tiers_) tier.blocks.erase(tier.blocks.begin(), tier.blocks.lower_bound(span.start));
    WindowGroups groups;
    for (auto slice = slices_.begin(); slice != slices_.end() && slice->first < span.end;) {
      const auto tier = std::ranges::find_if(tiers_, [&](const Tier& each) {
        const Millis start = start_of(slice->first, each.length);
        return span.start <= start && start + each.length <= span.end;
      });
      if (tier == tiers_.end() && groups.size() == 0 && slice->first < span.start + window_.slide) {
        groups = std::move(slice->second.keyed);  // No later window needs it.
        slice = slices_.erase(slice);
      } else if (tier == tiers_.end()) {
        aggregator_.merge(groups, slice++->second.keyed);
      } else {
        const Millis start = start_of(slice->first, tier->length);
        aggregator_.merge(groups, tier->blocks[start]);
        slice = slices_.lower_bound(start + tier->length);
      }
    }
    return groups;
  }

  /// Only HOP needs its slices apart again. Otherwise the window's first slice takes in the rest.
  const WindowGroups& gathered_in_place(Span span) {
    WindowGroups& groups = slice_at(span.start).keyed;
    for (auto slice = slices_.upper_bound(span.start); slice != slices_.end() && slice->first < span.end;
         slice = slices_.erase(slice))
      aggregator_.merge(groups, slice->second.keyed);
    return groups;
  }

  void release(Span span) {
    WindowGroups gathered;
    window_results(window_.kind == Window::Hop ? gathered = gathered_for_hop(span) : gathered_in_place(span),
                   window_columns(window_, span, settings()), [&](const Row& row) { emit(Op::Insert, row); });
    runtime_.observer.closed(node_, span);
  }

  void describe(OperatorState& state) override {
    aggregator_.flush();
    Millis listed_until = handled_until_;
    for (const auto& [start, slice] : slices_) {
      state.entries += slice.keyed.size();
      for (std::optional<Span> span; (span = first_window(window_, start, listed_until));
           listed_until = span->end)
        if (!is_closed(window_, span->end, now_, settings())) state.open_windows.push_back(*span);
    }
  }

  const WindowAggregate& aggregate_;
  const Window& window_;
  Millis slice_length_;
  WindowAggregator aggregator_;
  std::map<Millis, Slice> slices_;  ///< By start.
  std::vector<Tier> tiers_;         ///< The longest first.
  Millis handled_until_ = no_watermark;
  Millis next_closing_ = end_of_time;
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
