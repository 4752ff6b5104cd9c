// Watermarks as a source makes them. Each partition follows its own rows, and the table has the least
// watermark of those that are not idle. It is sent after each row, after every few, or when a timer fires.
#include <algorithm>
#include <deque>
#include <utility>

#include "sim/arrival/links.hpp"

namespace tidemark {
namespace {

struct PartitionState {
  Millis watermark = no_watermark;
  Millis heard = no_watermark;  ///< The clock at its last row.
  std::string_view file;        ///< Of the row that set its watermark.
  int line = 0;
  int partition = 0;
  std::size_t number = 0;
};

struct SourceState {
  std::vector<PartitionState> partitions;  ///< None unless the table's watermark is made here.
  Millis timeout = 0;
  Millis heard = no_watermark;
  std::size_t rows = 0;
  std::size_t slowest = 0;
  PartitionState sent;
};

class WatermarkFeed : public Feed {
 public:
  /// With `tables_idle`, a table that is idle as a whole follows the others.
  WatermarkFeed(const Plan& plan, std::unique_ptr<Feed> input, const ArrivalOptions& options,
                std::vector<SourceState> sources, bool tables_idle)
      : plan_(plan),
        rule_(plan),
        input_(std::move(input)),
        period_(options.watermark_period),
        rows_per_watermark_(options.rows_per_watermark),
        sources_(std::move(sources)),
        tables_idle_(tables_idle) {}

  Record* next() override {
    if (ready_.empty() && held_ == nullptr && input_) read();
    if (!ready_.empty()) {
      current_ = std::move(ready_.front());
      ready_.pop_front();
      return &current_;
    }
    if (held_ != nullptr && held_->step.kind == Step::Change) hear(*held_);
    return std::exchange(held_, nullptr);
  }

 private:
  /// Takes the next record, and fires the timers that are due before it.
  void read() {
    held_ = input_->next();
    if (held_ == nullptr) {
      if (period_ > 0 && timer_ != end_of_time) fire();
      input_.reset();
      return;
    }
    const Millis time = instant_of(plan_, *held_);
    if (clock_ == no_watermark) start_ = time;
    clock_ = std::max(clock_, time);
    while (timer_ <= clock_) fire();
  }

  void fire() {
    const Millis now = std::exchange(timer_, end_of_time);
    for (std::size_t table = 0; table < sources_.size(); ++table) refresh(table, now);
    follow_active_tables(now);
  }

  void hear(Record& record) {
    SourceState& source = sources_[record.step.table];
    ++rows_;
    if (source.partitions.empty()) return;
    const std::size_t place = source.partitions.size() > 1 ? record.partition : 0;
    PartitionState& own = source.partitions[place];
    record.own_watermark = own.watermark;
    own.heard = source.heard = clock_;
    const Millis proposed = rule_.after(record.step, {own.watermark, std::max<Millis>(clock_, 0)});
    const bool advances = proposed > own.watermark;
    if (advances) own = {proposed, clock_, record.file, record.line, record.partition, rows_};
    if (period_ > 0) {
      set_timer(clock_ + 1);
      return;
    }
    if (rows_per_watermark_ > 1 ? ++source.rows % rows_per_watermark_ != 0
                                : source.timeout == 0 && (!advances || place != source.slowest))
      return;
    refresh(record.step.table, clock_);
    follow_active_tables(clock_);
  }

  /// When something that was last heard at `heard` goes idle.
  Millis idle_from(const SourceState& source, Millis heard) const {
    return source.timeout > 0 ? std::max(heard, start_) + source.timeout : end_of_time;
  }

  /// Once the last partitions go idle the watermark stays where it is, so those never count as idle here.
  void refresh(std::size_t table, Millis now) {
    SourceState& source = sources_[table];
    const PartitionState* slowest = nullptr;
    for (const PartitionState& each : source.partitions)
      if ((each.heard == source.heard || idle_from(source, each.heard) > now) &&
          (slowest == nullptr || each.watermark < slowest->watermark))
        slowest = &each;
    if (slowest == nullptr) return;
    source.slowest = slowest - source.partitions.data();
    if (const Millis idle = idle_from(source, slowest->heard); idle > now) set_timer(idle);
    send(table, *slowest, now);
  }

  void follow_active_tables(Millis now) {
    if (!tables_idle_) return;
    const PartitionState* slowest = nullptr;
    for (const SourceState& source : sources_) {
      if (source.partitions.empty() || idle_from(source, source.heard) <= now) continue;
      set_timer(idle_from(source, source.heard));
      if (slowest == nullptr || source.sent.watermark < slowest->watermark) slowest = &source.sent;
    }
    for (std::size_t table = 0; table < sources_.size() && slowest != nullptr; ++table)
      if (!sources_[table].partitions.empty()) send(table, *slowest, now);
  }

  void set_timer(Millis time) {
    if (time != end_of_time) timer_ = std::min(timer_, period_ > 0 ? time + floor_mod(-time, period_) : time);
  }

  void send(std::size_t table, const PartitionState& from, Millis now) {
    if (from.watermark <= sources_[table].sent.watermark) return;
    sources_[table].sent = from;
    ready_.push_back({{.kind = Step::Watermark, .table = table, .time = from.watermark},
                      now,
                      from.file,
                      from.line,
                      from.partition,
                      -1,
                      from.number});
  }

  const Plan& plan_;
  WatermarkRule rule_;
  std::unique_ptr<Feed> input_;
  Millis period_;
  std::size_t rows_per_watermark_;
  std::vector<SourceState> sources_;
  bool tables_idle_;

  std::size_t rows_ = 0;
  Millis start_ = no_watermark;
  Millis clock_ = no_watermark;
  Millis timer_ = end_of_time;
  Record* held_ = nullptr;
  std::deque<Record> ready_;
  Record current_;
};

/// A step cannot say that a table is idle. Raising its watermark to the others' comes to the same, if no
/// operator would notice before the tables meet.
bool tables_meet_first(const Plan& plan) {
  const std::vector<std::size_t> all = streams_under(plan, plan.root);
  return std::ranges::all_of(nodes_of(plan.root), [&](const Node* node) {
    return !waits_for_watermark(*node) || streams_under(plan, *node) == all;
  });
}

}  // namespace

OpenFeed watermarked_feed(const Plan& plan, OpenFeed input, const ArrivalOptions& options,
                          ArrivalChain& arrival) {
  std::vector<SourceState> sources(plan.tables.size());
  std::size_t streams = 0;
  bool has_timeout = false;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const Table& table = plan.tables[i];
    if (!table.scanned || table.looked_up || !table.watermark) continue;
    sources[i].partitions.resize(
        options.shared_watermark ? 1 : std::max<std::size_t>(arrival.partitions[i].size(), 1));
    sources[i].timeout = arrival.idle_timeouts[i];
    has_timeout = has_timeout || sources[i].timeout > 0;
    ++streams;
  }
  const bool tables_idle = streams > 1 && has_timeout && tables_meet_first(plan);
  if (streams > 1 && has_timeout && !tables_idle)
    arrival.notes.emplace_back(
        "in this query only partitions go idle: a table that is idle as a whole still holds the others back");
  return [&plan, input = std::move(input), options, sources, tables_idle] {
    return std::make_unique<WatermarkFeed>(plan, input(), options, sources, tables_idle);
  };
}

}  // namespace tidemark
