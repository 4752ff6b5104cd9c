// SESSION, as a table or under an aggregate.
#include <algorithm>

#include "model/lateness.hpp"
#include "model/rows.hpp"
#include "sim/stages/groups.hpp"
#include "sim/stages/session_set.hpp"
#include "sim/stages/time_queue.hpp"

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

 private:
  struct Member {
    Row row;
    Context met;
  };
  /// A retraction can split a session, so over changing rows it keeps them, and aggregates when it closes.
  struct Contents {
    Group group;
    std::vector<Member> members;
  };
  using Sessions = SessionSet<Contents>;
  struct Partition {
    Sessions sessions;
    Millis alarm = end_of_time;  ///< At or before its first session's end.
  };

  Span own_window(const Row& row, const Context& met) const {
    const Millis wall = wall_time_of(row, time_, window_, met, settings());
    return {wall, wall + window_.size};
  }

  void change(std::size_t /*side*/, Op op, const Row& row, const Context& met) override {
    if (table_ != nullptr)
      pick_into(key_, row, table_->partition);
    else
      evaluate_into(key_, aggregate_->keys, row, met);
    const auto partition = partitions_.try_emplace(key_).first;
    Sessions& sessions = partition->second.sessions;
    if (!(adds(op) ? add(sessions, row, met, true) : remove(sessions, row, met)))
      report_late(row, {own_window(row, met)});
    set_alarm(partition);
  }

  /// Says whether it was in time.
  bool add(Sessions& sessions, const Row& row, const Context& met, bool may_be_late) {
    const Span own = own_window(row, met);
    const auto reach = sessions.reach(own, settings());
    if (may_be_late && is_late(window_, own, reach.merged, now_, settings())) return false;
    Contents& session = sessions.merge(reach, [&](Contents& whole, Contents& part) {
      if (keeps_rows_)
        std::ranges::move(part.members, std::back_inserter(whole.members));
      else
        aggregator_->merge(whole.group, part.group);
    });
    if (keeps_rows_)
      session.members.push_back({row, met});
    else
      aggregator_->update(session.group, Op::Insert, row, met);
    return true;
  }

  bool remove(Sessions& sessions, const Row& row, const Context& met) {
    const Span own = own_window(row, met);
    auto session = sessions.by_start.upper_bound(own.start);
    if (session == sessions.by_start.begin()) return false;
    std::vector<Member>& members = (--session)->second.contents.members;
    const auto member = std::ranges::find(members, row, &Member::row);
    if (member == members.end()) return false;
    members.erase(member);
    const auto old = sessions.by_start.extract(session);
    for (const Member& each : old.mapped().contents.members) add(sessions, each.row, each.met, false);
    return true;
  }

  /// A session that grows keeps its alarm, which then rings early and is set again.
  void set_alarm(ByRow<Partition>::iterator entry) {
    Partition& partition = entry->second;
    if (partition.sessions.by_start.empty()) return partitions_.erase(entry);
    const Millis end = partition.sessions.by_start.begin()->second.end;
    if (end < partition.alarm) alarms_.push(partition.alarm = end, entry->first);
  }

  void finish_step() override {
    if (progress(window_, now_) == progress(window_, before_)) return;
    const auto is_due = [&](Millis end) { return is_closed(window_, end, now_, settings()); };
    const auto warn = [&](const auto& stretch) {
      for (const auto& [end, key] : stretch) partitions_.prefetch(key);
      for (const auto& [end, key] : stretch)
        if (const auto found = partitions_.find(key); found != partitions_.end())
          prefetch(found->second.sessions.by_start.begin()->second.contents.group);
    };
    while (const auto alarm = alarms_.pop(is_due, warn)) {
      const auto& [end, key] = *alarm;
      const auto partition = partitions_.find(key);
      if (partition == partitions_.end() || partition->second.alarm != end) continue;
      auto& sessions = partition->second.sessions.by_start;
      if (sessions.begin()->second.end == end) {
        auto closed = sessions.extract(sessions.begin());
        release(key, {closed.key(), end}, closed.mapped().contents);
      }
      partition->second.alarm = end_of_time;
      set_alarm(partition);
    }
  }

  void release(const StoredKey& key, Span span, Contents& session) {
    const std::array bounds = window_columns(window_, span, settings());
    for (Member& member : session.members) {
      if (table_ != nullptr)
        emit(Op::Insert, concat(std::move(member.row), bounds));
      else
        aggregator_->update(session.group, Op::Insert, member.row, member.met);
    }
    if (aggregate_ != nullptr) {
      result_.assign(key.begin(), key.end());
      Aggregator::append_results(session.group, result_);
      emit(Op::Insert, result_ = concat(std::move(result_), bounds));
    }
    runtime_.observer.closed(node_, span);
  }

  void describe(OperatorState& state) const override {
    for (const auto& [key, partition] : partitions_)
      for (const auto& [start, session] : partition.sessions.by_start) {
        state.open_windows.push_back({start, session.end});
        state.entries += keeps_rows_ ? session.contents.members.size() : 1;
      }
    std::ranges::sort(state.open_windows);
  }

  const WindowTable* table_;
  const WindowAggregate* aggregate_;
  const Window& window_;
  std::size_t time_;
  bool keeps_rows_;
  std::optional<Aggregator> aggregator_;
  ByRow<Partition> partitions_;
  TimeQueue<StoredKey> alarms_;
  Row key_;
  Row result_;
};

}  // namespace

StagePointer make_session_stage(const Node& node, Runtime& runtime) {
  return std::make_unique<SessionStage>(node, runtime);
}

}  // namespace tidemark
