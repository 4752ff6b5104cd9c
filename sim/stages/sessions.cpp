// SESSION, as a table or under an aggregate.
#include <algorithm>
#include <deque>

#include "model/lateness.hpp"
#include "model/rows.hpp"
#include "sim/stages/stage.hpp"
#include "sim/state/groups.hpp"
#include "sim/state/packed_row.hpp"
#include "sim/state/session_set.hpp"
#include "sim/state/time_queue.hpp"

namespace tidemark {
namespace {

class SessionStage final : public Stage {
 public:
  SessionStage(const Node& node, Runtime& runtime)
      : Stage(node, runtime),
        table_(node.as<WindowTable>()),
        aggregate_(node.as<WindowAggregate>()),
        window_(table_ != nullptr ? table_->window : aggregate_->window),
        time_(table_ != nullptr ? table_->time : *aggregate_->time),
        keeps_rows_(table_ != nullptr || input_updates()) {
    if (aggregate_ != nullptr) aggregator_.emplace(aggregate_->calls, false);
  }

  bool wants_hints() const override { return partitions_.outgrows_cache(); }
  void expect(std::size_t /*side*/, const Row& row) override {
    prefetcher_.expect(partitions_, hash_of(key_of(row, now_)),
                       [&](Number number) { partitions_[number].sessions.by_start.prefetch(); });
  }

 private:
  struct Member {
    PackedRow row;
    Context met;
  };
  /// A retraction can split a session, so over changing rows it keeps them, and aggregates when it closes.
  using Members = std::vector<Member>;
  /// Each session has a number, in `members_` and in `groups_`.
  using Sessions = SessionSet<Number>;
  struct Partition {
    Sessions sessions;
    Millis alarm = end_of_time;  ///< At or before its first session's end.
    std::uint32_t serial = 0;  ///< Tells it from an earlier one of its number, whose alarms may still be set.
    Number first = 0;          ///< Its first session, to prefetch.
  };

  struct Alarm {
    Number partition = 0;
    std::uint32_t serial = 0;
  };

  const Row& key_of(const Row& row, const Context& met) {
    if (table_ != nullptr)
      pick_into(key_, row, table_->partition);
    else
      evaluate_into(key_, aggregate_->keys, row, met);
    return key_;
  }

  Span own_window(const Row& row, const Context& met) const {
    const Millis wall = wall_time_of(row, time_, window_, met, settings());
    return {wall, wall + window_.size};
  }

  void change(std::size_t /*side*/, Op op, const Row& row, const Context& met) override {
    const auto [partition, is_new] = partitions_.add(key_of(row, met));
    if (is_new) partitions_[partition].serial = ++serials_;
    Sessions& sessions = partitions_[partition].sessions;
    if (!(adds(op) ? add(sessions, row, met, true) : remove(sessions, row, met)))
      report_late(row, {own_window(row, met)});
    set_alarm(partition);
  }

  /// Says whether it was in time.
  bool add(Sessions& sessions, const Row& row, const Context& met, bool may_be_late) {
    const Span own = own_window(row, met);
    const auto reach = sessions.reach(own, settings());
    if (may_be_late && is_late(window_, own, reach.merged, now_, settings())) return false;
    Number& session = sessions.merge(reach, [&](Number whole, Number part) {
      if (keeps_rows_)
        std::ranges::move(members_[part], std::back_inserter(members_[whole]));
      else
        aggregator_->merge(groups_, whole, groups_, part);
      discard(part);
    });
    if (reach.count == 0) session = numbers_.take();
    if (keeps_rows_ && session == members_.size()) members_.emplace_back();
    if (keeps_rows_)
      members_[session].push_back({PackedRow(row), met});
    else
      aggregator_->update(groups_, session, Op::Insert, row, met);
    return true;
  }

  bool remove(Sessions& sessions, const Row& row, const Context& met) {
    const Span own = own_window(row, met);
    auto session = sessions.by_start.upper_bound(own.start);
    if (session == sessions.by_start.begin()) return false;
    const Number old = (--session)->second.contents;
    Members& members = members_[old];
    const auto member =
        std::ranges::find_if(members, [&](const Member& each) { return each.row.unpack(member_) == row; });
    if (member == members.end()) return false;
    members.erase(member);
    sessions.by_start.erase(session);
    for (const Member& each : members) add(sessions, each.row.unpack(member_), each.met, false);
    discard(old);
    return true;
  }

  void discard(Number session) {
    numbers_.give_back(session);
    if (keeps_rows_) members_[session] = Members();
    groups_.reset(session);
  }

  /// A session that grows keeps its alarm, which then rings early and is set again.
  void set_alarm(Number number) {
    Partition& partition = partitions_[number];
    if (partition.sessions.by_start.empty()) return partitions_.erase(number);
    partition.sessions.by_start.note_place();
    const auto [end, session] = partition.sessions.by_start.begin()->second;
    partition.first = session;
    if (end < partition.alarm) alarms_.push(partition.alarm = end, {number, partition.serial});
  }

  void finish_step() override {
    if (progress(window_, now_) == progress(window_, before_)) return;
    const auto is_due = [&](Millis end) { return is_closed(window_, end, now_, settings()); };
    const auto prefetch_partition = [&](Alarm alarm) { partitions_.prefetch(alarm.partition); };
    const auto prefetch_session = [&](Alarm alarm) {
      if (!partitions_.outgrows_cache()) return;
      partitions_.prefetch_erasure(alarm.partition);
      partitions_[alarm.partition].sessions.by_start.prefetch();
      groups_.prefetch(partitions_[alarm.partition].first);
    };
    while (const auto alarm = alarms_.pop(is_due, prefetch_partition, prefetch_session)) {
      const Millis end = alarm->first;
      const auto [number, serial] = alarm->second;
      Partition& partition = partitions_[number];
      if (partition.alarm != end || partition.serial != serial) continue;
      auto& sessions = partition.sessions.by_start;
      if (const auto first = sessions.begin(); first->second.end == end) {
        release(partitions_.key(number), {first->first, end}, first->second.contents);
        sessions.erase(first);
      }
      partition.alarm = end_of_time;
      set_alarm(number);
    }
  }

  void release(KeyView key, Span span, Number session) {
    const std::array bounds = window_columns(window_, span, settings());
    for (Member& member : keeps_rows_ ? std::span(members_[session]) : std::span<Member>()) {
      if (table_ != nullptr)
        emit(Op::Insert, member_ = concat(std::move(member.row.unpack(member_)), bounds));
      else
        aggregator_->update(groups_, session, Op::Insert, member.row.unpack(member_), member.met);
    }
    if (aggregate_ != nullptr) emit(Op::Insert, groups_.results(session, key, bounds, result_));
    discard(session);
    runtime_.observer.closed(node_, span);
  }

  void describe(OperatorState& state) override {
    for (Number partition = 0; partition < partitions_.extent(); ++partition)
      for (const auto& [start, session] : partitions_[partition].sessions.by_start) {
        state.open_windows.push_back({start, session.end});
        state.entries += keeps_rows_ ? members_[session.contents].size() : 1;
      }
    std::ranges::sort(state.open_windows);
  }

  const WindowTable* table_;
  const WindowAggregate* aggregate_;
  const Window& window_;
  std::size_t time_;
  bool keeps_rows_;
  std::optional<Aggregator> aggregator_;
  KeyMap<Partition> partitions_;
  std::uint32_t serials_ = 0;
  Numbers numbers_;
  std::deque<Members> members_;
  Groups groups_;
  TimeQueue<Alarm> alarms_;
  KeyPrefetcher<KeyMap<Partition>> prefetcher_;
  Row key_;
  Row member_;
  Row result_;
};

}  // namespace

StagePointer make_session_stage(const Node& node, Runtime& runtime) {
  return std::make_unique<SessionStage>(node, runtime);
}

}  // namespace tidemark
