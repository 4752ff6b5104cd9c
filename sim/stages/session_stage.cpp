#include "sim/stages/session_stage.hpp"

#include <algorithm>

#include "model/lateness.hpp"
#include "model/rows.hpp"

namespace tidemark {

SessionStage::SessionStage(const Node& node, Runtime& runtime)
    : Stage(node, runtime),
      table_(node.as<WindowTable>()),
      aggregate_(node.as<WindowAggregate>()),
      window_(table_ != nullptr ? table_->window : aggregate_->window),
      time_(table_ != nullptr ? table_->time : *aggregate_->time) {}

void SessionStage::expect(std::size_t /*side*/, const Row& row) {
  prefetcher_.expect(partitions_, hash_of(key_of(row, now_)), [&](Number number) {
    partitions_[number].sessions.by_start.prefetch();
    prefetch_contents(number, partitions_[number].first);
  });
}

const Row& SessionStage::key_of(const Row& row, const Context& met) {
  if (table_ != nullptr)
    pick_into(key_, row, table_->partition);
  else
    evaluate_into(key_, aggregate_->keys, row, met);
  return key_;
}

void SessionStage::change(std::size_t /*side*/, Op op, const Row& row, const Context& met) {
  const auto [partition, is_new] = partitions_.add(key_of(row, met));
  if (is_new) partitions_[partition].serial = ++serials_;
  const Millis wall = wall_time_of(row, time_, window_, met, settings());
  const Visit visit{row, met, {wall, wall + window_.size}, partition, partitions_[partition].sessions};
  if (!(adds(op) ? admit(visit) : remove(visit))) report_late(row, {visit.own});
  set_alarm(partition);
}

// Inlined, the spans stay in registers.
[[gnu::always_inline]] inline bool SessionStage::admit(const Visit& visit) {
  const auto reach = visit.sessions.reach(visit.own, settings());
  if (is_late(window_, visit.own, reach.merged, now_, settings())) return false;
  add(visit, reach);
  return true;
}

/// A session that grows keeps its alarm, which then rings early and is set again.
void SessionStage::set_alarm(Number number) {
  Partition& partition = partitions_[number];
  if (partition.sessions.by_start.empty()) return partitions_.erase(number);
  partition.sessions.by_start.note_place();
  const auto [end, session] = partition.sessions.by_start.begin()->second;
  partition.first = session;
  if (end < partition.alarm) alarms_.push(partition.alarm = end, {number, partition.serial});
}

void SessionStage::finish_step() {
  if (progress(window_, now_) == progress(window_, before_)) return;
  const auto is_due = [&](Millis end) { return is_closed(window_, end, now_, settings()); };
  const auto prefetch_partition = [&](Alarm alarm) { partitions_.prefetch(alarm.partition); };
  const auto prefetch_session = [&](Alarm alarm) {
    if (!partitions_.outgrows_cache()) return;
    partitions_.prefetch_erasure(alarm.partition);
    partitions_[alarm.partition].sessions.by_start.prefetch();
    prefetch_contents(alarm.partition, partitions_[alarm.partition].first);
  };
  while (const auto alarm = alarms_.pop(is_due, prefetch_partition, prefetch_session)) {
    const Millis end = alarm->first;
    const auto [number, serial] = alarm->second;
    Partition& partition = partitions_[number];
    if (partition.alarm != end || partition.serial != serial) continue;
    auto& sessions = partition.sessions.by_start;
    if (const auto first = sessions.begin(); first->second.end == end) {
      const Span span{first->first, end};
      release(number, span, first->second.contents);
      runtime_.observer.closed(node_, span);
      sessions.erase(first);
    }
    partition.alarm = end_of_time;
    set_alarm(number);
  }
}

void SessionStage::describe(OperatorState& state) {
  for (Number partition = 0; partition < partitions_.extent(); ++partition)
    for (const auto& [start, session] : partitions_[partition].sessions.by_start)
      state.open_windows.push_back({start, session.end});
  std::ranges::sort(state.open_windows);
  state.entries = state.open_windows.size();
}

}  // namespace tidemark
