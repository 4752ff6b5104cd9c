// OVER ordered by an ordinary column: a change revises the results of the rows after it.
#include <absl/container/btree_set.h>

#include <algorithm>

#include "model/packed_row.hpp"
#include "sim/stages/frame_aggregator.hpp"
#include "sim/stages/stage.hpp"
#include "sim/state/prefetchable.hpp"

namespace tidemark {
namespace {

/// How many rows back the call looks one by one.
std::size_t rows_back(const AggregateCall& call) {
  if (call.function != "LAG") return 0;
  return call.arguments.size() > 1 ? constant_value(call.arguments[1])->integer() : 1;
}

bool is_one_of(const AggregateCall& call, std::initializer_list<std::string_view> functions) {
  return !call.distinct && std::ranges::count(functions, call.function) > 0;
}

/// Where such a call gives a row the result that it had, it does so for all rows that are `rows_back` further
/// on.
bool settles(const AggregateCall& call) {
  return needs_over(call.function) || is_one_of(call, {"COUNT", "MIN", "MAX", "FIRST_VALUE", "LAST_VALUE"}) ||
         (is_one_of(call, {"SUM"}) && call.type.is_integer());
}

bool has_small_state(const AggregateCall& call) {
  return (settles(call) && rows_back(call) <= 16) ||
         is_one_of(call,
                   {"SUM", "AVG", "VAR_POP", "VAR_SAMP", "VARIANCE", "STDDEV_POP", "STDDEV_SAMP", "STDDEV"});
}

/// The last of the rows that sort equal keeps its frame, for the rows after it to go on from. Where a frame
/// is too large to copy it is handed on, so a change before the end starts from the first row again.
class RevisingOver final : public Stage {
 public:
  RevisingOver(const Node& node, Runtime& runtime)
      : Stage(node, runtime),
        over_(*node.as<Over>()),
        order_(over_.order.front()),
        width_(node.inputs.front().columns.size()),
        aggregator_(over_),
        copies_frames_(std::ranges::all_of(over_.calls, has_small_state)) {
    for (const AggregateCall& call : over_.calls)
      reach_ = std::max(reach_, copies_frames_ && settles(call) ? rows_back(call) : SIZE_MAX);
  }

  bool wants_hints() const override { return partitions_.outgrows_cache(); }
  void expect(std::size_t /*side*/, const Row& row) override {
    pick_into(key_, row, over_.partition);
    prefetcher_.expect(
        partitions_, hash_of(key_), [&](Number number) { partitions_[number].prefetch(); },
        [&](Number number) {
          if (!partitions_[number].empty()) prefetch(&members_[partitions_[number].rbegin()->member]);
        });
  }

 private:
  struct Member {
    PackedRow row;  ///< With its results, once they are emitted.
    Context met;
    Number frame = no_number;
  };
  struct Place {
    Value value;
    Number member = 0;
  };
  struct Before {
    const SortKey* order = nullptr;

    bool operator()(const Place& a, const Place& b) const { return order->compare(a.value, b.value) < 0; }
  };
  using Places = Prefetchable<absl::btree_multiset<Place, Before>>;

  void change(std::size_t /*side*/, Op op, const Row& row, const Context& met) override {
    pick_into(key_, row, over_.partition);
    const auto [partition, is_new] = partitions_.add(key_);
    Places& places = partitions_[partition];
    if (is_new) places = Places(Before{&order_});
    Place place{row[order_.column]};
    if (adds(op)) {
      members_[place.member = members_.take()] = {PackedRow(row), met};
      places.insert(place);
    } else {
      remove(places, place, row);
    }
    revise(places, place);
    places.note_place();
    if (places.empty()) partitions_.erase(partition);
  }

  void remove(Places& places, const Place& place, const Row& row) {
    const auto leaving = std::find_if(places.lower_bound(place), places.end(), [&](const Place& each) {
      return std::ranges::equal(row, std::span(members_[each.member].row.unpack(shown_)).first(width_));
    });
    emit(Op::Delete, shown_);
    drop_frame(members_[leaving->member]);
    members_.give_back(leaving->member);
    places.erase(leaving);
  }

  void revise(const Places& places, const Place& changed) {
    auto first = places.lower_bound(changed);
    while (first != places.begin() && members_[std::prev(first)->member].frame == no_number) --first;
    for (std::size_t passed = 0; first != places.end();) {
      const Number frame =
          first == places.begin() ? numbers_.take() : go_on_from(members_[std::prev(first)->member]);
      auto last = first;
      for (; last != places.end() && last->value == first->value; ++last) {
        const Member& member = members_[last->member];
        aggregator_.announce(frames_, frame, member.row.unpack(shown_), member.met);
      }
      if (first->value != changed.value) passed += std::distance(first, last);
      bool is_revised = false;
      for (; first != last; ++first) is_revised = show(members_[first->member], frame);
      members_[std::prev(last)->member].frame = frame;
      if (!is_revised && passed > reach_) return;
    }
  }

  Number go_on_from(Member& member) {
    if (!copies_frames_) return std::exchange(member.frame, no_number);
    const Number frame = numbers_.take();
    aggregator_.merge(frames_, frame, frames_, member.frame);
    return frame;
  }

  /// Says whether the results are new.
  bool show(Member& member, Number frame) {
    drop_frame(member);
    aggregator_.complete(frames_, frame, member.row.unpack(shown_), member.met);
    if (frames_.results(frame, std::span(shown_).first(width_), {}, result_) == shown_) return false;
    const bool is_new = shown_.size() == width_;
    if (!is_new) emit(Op::UpdateBefore, shown_);
    emit(is_new ? Op::Insert : Op::UpdateAfter, result_);
    member.row = PackedRow(result_);
    return true;
  }

  void drop_frame(Member& member) {
    if (member.frame == no_number) return;
    frames_.reset(member.frame);
    numbers_.give_back(std::exchange(member.frame, no_number));
  }

  void describe(OperatorState& state) override { state.entries = members_.size(); }

  const Over& over_;
  const SortKey& order_;
  std::size_t width_;
  FrameAggregator aggregator_;
  bool copies_frames_;
  std::size_t reach_ = 0;  ///< So many rows past a change, one that keeps its results is the last to look at.
  KeyMap<Places> partitions_;
  KeyPrefetcher<KeyMap<Places>> prefetcher_;
  Shelf<Member> members_;
  Numbers numbers_;
  Groups frames_;
  Row key_;
  Row shown_;
  Row result_;
};

}  // namespace

StagePointer make_revising_over(const Node& node, Runtime& runtime) {
  return std::make_unique<RevisingOver>(node, runtime);
}

}  // namespace tidemark
