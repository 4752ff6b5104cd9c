// SESSION, as a table or under an aggregate.
#include <absl/container/btree_set.h>

#include <algorithm>

#include "model/packed_row.hpp"
#include "sim/stages/session_stage.hpp"
#include "sim/state/groups.hpp"

namespace tidemark {
namespace {

/// An aggregate over rows that are never taken back. Each session has the group of its number.
class FoldedSessions final : public SessionStage {
 public:
  using SessionStage::SessionStage;

 private:
  void add(const Visit& visit, const Sessions::Reach& reach) override {
    Number& session = visit.sessions.merge(reach, [&](Number& whole, Number part) {
      if (groups_.rows(whole) < groups_.rows(part)) std::swap(whole, part);  // The smaller one is copied.
      aggregator_.merge(groups_, whole, groups_, part);
      discard(part);
    });
    if (reach.count == 0) session = start();
    aggregator_.update(groups_, session, Op::Insert, visit.row, visit.met);
  }

  void release(Number partition, Span span, Number session) override {
    emit(Op::Insert,
         groups_.results(session, key(partition), window_columns(window_, span, settings()), result_));
    discard(session);
  }

  Number start() {
    if (const std::optional<Number> soon = numbers_.upcoming(); soon && wants_hints())
      groups_.prefetch(*soon);
    return numbers_.take();
  }

  void discard(Number session) {
    numbers_.give_back(session);
    groups_.reset(session);
  }

  void prefetch_contents(Number /*partition*/, Number first_session) const override {
    groups_.prefetch(first_session);
  }

  Aggregator aggregator_{aggregate_->calls, Retracts::None};
  Numbers numbers_;
  Groups groups_;
  Row result_;
};

/// Keeps each partition's rows by time, apart from its sessions, so that no row moves when they merge or
/// split.
class KeptSessions final : public SessionStage {
 public:
  KeptSessions(const Node& node, Runtime& runtime) : SessionStage(node, runtime) {
    if (aggregate_ != nullptr) aggregator_.emplace(aggregate_->calls, Retracts::None);
  }

 private:
  struct Member {
    PackedRow row;
    Context met;
  };
  struct Place {
    Millis wall = 0;
    Hash hash = 0;  ///< Of the row, if it may be taken back.
    std::uint64_t arrival = 0;
    Number member = 0;

    auto operator<=>(const Place&) const = default;
  };
  using Places = Prefetchable<absl::btree_set<Place>>;

  void add(const Visit& visit, const Sessions::Reach& reach) override {
    visit.sessions.merge(reach, [](Number /*whole*/, Number /*part*/) {});
    const Number member = members_.take();
    members_[member] = {PackedRow(visit.row), visit.met};
    if (visit.partition >= places_.size()) places_.resize(visit.partition + 1);
    Places& places = places_[visit.partition];
    places.insert(places.end(),
                  {visit.own.start, input_updates() ? hash_of(visit.row) : 0, ++arrivals_, member});
    places.note_place();
  }

  bool remove(const Visit& visit) override {
    if (visit.sessions.by_start.empty()) return false;
    Places& places = places_[visit.partition];
    const Place sought{visit.own.start, hash_of(visit.row)};
    for (auto each = places.lower_bound(sought);
         each != places.end() && each->wall == sought.wall && each->hash == sought.hash; ++each) {
      if (members_[each->member].row.unpack(member_) != visit.row) continue;
      members_.give_back(each->member);
      const auto next = places.erase(each);
      visit.sessions.part(visit.own, next == places.begin() ? std::nullopt : own_window(*std::prev(next)),
                          next == places.end() ? std::nullopt : own_window(*next), settings());
      return true;
    }
    return false;
  }

  std::optional<Span> own_window(const Place& place) const {
    return Span{place.wall, place.wall + window_.size};
  }

  void release(Number partition, Span span, Number /*session*/) override {
    Places& places = places_[partition];
    const auto last = places.lower_bound({span.end - window_.size + 1});
    released_.assign(places.begin(), last);
    places.erase(places.begin(), last);
    std::ranges::sort(released_, {}, &Place::arrival);

    const std::array bounds = window_columns(window_, span, settings());
    for (const Place& each : released_) {
      const auto& [row, met] = members_[each.member];
      if (table_ != nullptr)
        emit(Op::Insert, member_ = concat(std::move(row.unpack(member_)), bounds));
      else
        aggregator_->update(group_, 0, Op::Insert, row.unpack(member_), met);
      members_.give_back(each.member);
    }
    if (aggregate_ != nullptr) emit(Op::Insert, group_.results(0, key(partition), bounds, member_));
    group_.reset(0);
  }

  void prefetch_contents(Number partition, Number /*first_session*/) const override {
    if (partition < places_.size()) places_[partition].prefetch();
  }

  void describe(OperatorState& state) override {
    SessionStage::describe(state);
    state.entries = members_.size();
  }

  std::vector<Places> places_;  ///< By partition.
  Shelf<Member> members_;
  std::uint64_t arrivals_ = 0;
  std::vector<Place> released_;
  std::optional<Aggregator> aggregator_;
  Groups group_;
  Row member_;
};

}  // namespace

StagePointer make_session_stage(const Node& node, Runtime& runtime) {
  if (node.as<WindowTable>() != nullptr || node.inputs.front().updating)
    return std::make_unique<KeptSessions>(node, runtime);
  return std::make_unique<FoldedSessions>(node, runtime);
}

}  // namespace tidemark
