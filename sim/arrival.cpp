#include "sim/arrival.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <utility>

#include "model/source.hpp"

namespace tidemark {
namespace {

/// The instant of a row's arrival if it has one, else of its event time, else `no_watermark`.
Millis instant_of(const Plan& plan, const Record& record) {
  if (record.arrival) return *record.arrival;
  const auto& event_time = plan.tables[record.step.table].event_time;
  if (!event_time) return no_watermark;
  try {
    const Value time = evaluate(*event_time, record.step.row, {});
    if (time.is_null()) return no_watermark;
    return event_time->type.kind == Type::Timestamp ? plan.settings.zone.instant(time.millis())
                                                    : time.millis();
  } catch (const QueryFailure&) {
    return no_watermark;  // The replay fails when it comes to this row.
  }
}

class StoredFeed : public Feed {
 public:
  explicit StoredFeed(std::shared_ptr<const std::vector<Record>> records) : records_(std::move(records)) {}

  Record* next() override {
    return place_ < records_->size() ? &(current_ = (*records_)[place_++]) : nullptr;
  }

 private:
  std::shared_ptr<const std::vector<Record>> records_;
  std::size_t place_ = 0;
  Record current_;
};

/// One feed after another, each opened in its turn.
class ChainedFeed : public Feed {
 public:
  explicit ChainedFeed(std::vector<OpenFeed> parts) : parts_(std::move(parts)) {}

  Record* next() override {
    while (true) {
      if (Record* record = current_ ? current_->next() : nullptr) return record;
      if (opened_ == parts_.size()) return nullptr;
      current_ = parts_[opened_++]();
    }
  }

 private:
  std::vector<OpenFeed> parts_;
  std::size_t opened_ = 0;
  std::unique_ptr<Feed> current_;
};

/// Always takes from the feed that is furthest behind, and from the first of equals.
class MergedFeed : public Feed {
 public:
  /// How far a feed has come with a record, given how far it was before.
  using Progress = std::function<Millis(const Record&, Millis)>;

  /// With `looks_ahead`, a feed is judged by the record that it is about to give, and else by those it has
  /// given.
  MergedFeed(const std::vector<OpenFeed>& parts, Progress progress, bool looks_ahead)
      : progress_(std::move(progress)), looks_ahead_(looks_ahead) {
    for (const OpenFeed& open : parts) {
      lanes_.push_back({open()});
      advance(lanes_.size() - 1, no_watermark);
    }
  }

  Record* next() override {
    if (taken_) {
      const auto [reached, lane] = *std::exchange(taken_, {});
      advance(lane, looks_ahead_ ? reached : progress_(last_, reached));
    }
    if (queue_.empty()) return nullptr;
    std::ranges::pop_heap(queue_, std::greater());
    taken_ = queue_.back();
    queue_.pop_back();
    Record* head = lanes_[taken_->second].head;
    if (!looks_ahead_) last_ = *head;
    return head;
  }

 private:
  struct Lane {
    std::unique_ptr<Feed> feed;
    Record* head = nullptr;
  };
  using Place = std::pair<Millis, std::size_t>;

  void advance(std::size_t lane, Millis reached) {
    const Record* head = lanes_[lane].head = lanes_[lane].feed->next();
    if (head == nullptr) return;
    queue_.emplace_back(looks_ahead_ ? progress_(*head, reached) : reached, lane);
    std::ranges::push_heap(queue_, std::greater());
  }

  Progress progress_;
  bool looks_ahead_;
  std::vector<Lane> lanes_;
  std::vector<Place> queue_;
  std::optional<Place> taken_;
  Record last_;
};

/// When a record is due, and a time before which none that follows it can be.
struct Schedule {
  Millis due;
  Millis horizon;
};

/// Passes records on in the order in which they are due.
class ReorderedFeed : public Feed {
 public:
  using Scheduler = std::function<Schedule(Record&)>;

  ReorderedFeed(std::unique_ptr<Feed> input, Scheduler schedule)
      : input_(std::move(input)), schedule_(std::move(schedule)) {}

  Record* next() override {
    while (input_ && (queue_.empty() || queue_.front().due > horizon_)) take_one();
    if (queue_.empty()) return nullptr;
    std::ranges::pop_heap(queue_, std::greater());
    free_.push_back(queue_.back().slot);
    queue_.pop_back();
    return &slots_[free_.back()];
  }

 private:
  struct Waiting {
    Millis due;
    std::size_t number;
    std::size_t slot;

    auto operator<=>(const Waiting&) const = default;
  };

  void take_one() {
    Record* record = input_->next();
    if (record == nullptr) {
      input_.reset();
      return;
    }
    const Schedule schedule = schedule_(*record);
    horizon_ = schedule.horizon;
    if (free_.empty()) {
      free_.push_back(slots_.size());
      slots_.emplace_back();
    }
    queue_.push_back({schedule.due, taken_++, free_.back()});
    std::ranges::push_heap(queue_, std::greater());
    std::swap(slots_[free_.back()], *record);
    free_.pop_back();
  }

  std::unique_ptr<Feed> input_;
  Scheduler schedule_;
  Millis horizon_ = no_watermark;
  std::size_t taken_ = 0;
  std::vector<Waiting> queue_;
  std::vector<Record> slots_;
  std::vector<std::size_t> free_;
};

/// Moves the clock up to each row before it passes.
class ClockedFeed : public Feed {
 public:
  ClockedFeed(const Plan& plan, std::unique_ptr<Feed> input) : plan_(plan), input_(std::move(input)) {}

  Record* next() override {
    if (held_ != nullptr) return std::exchange(held_, nullptr);
    Record* record = input_->next();
    const Millis time = record != nullptr ? instant_of(plan_, *record) : no_watermark;
    if (time <= tick_.step.time) return record;
    held_ = record;
    tick_ = {{.kind = Step::Clock, .time = time}, time, record->file, record->line};
    return &tick_;
  }

 private:
  const Plan& plan_;
  std::unique_ptr<Feed> input_;
  Record* held_ = nullptr;
  Record tick_;
};

/// Whether each file continues the one before: its rows lie, on average, after that one's last row.
bool are_consecutive(const Plan& plan, const std::vector<OpenFeed>& files) {
  Millis last = no_watermark;
  for (const OpenFeed& open : files) {
    const Millis before = last;
    Int128 lead = 0;
    const std::unique_ptr<Feed> feed = open();
    while (const Record* record = feed->next()) {
      const Millis time = instant_of(plan, *record);
      if (time == no_watermark) continue;
      last = time;
      lead += static_cast<Int128>(time) - before;
    }
    if (lead < 0) return false;
  }
  return true;
}

MergedFeed::Progress latest_instant(const Plan& plan) {
  return [&plan](const Record& record, Millis before) { return std::max(before, instant_of(plan, record)); };
}

OpenFeed join_files(const Plan& plan, const TableInput& input, std::vector<std::string>& notes) {
  if (input.files.size() == 1) return input.files.front();
  const Table& table = plan.tables[input.table];
  if (table.mode != Table::Append || are_consecutive(plan, input.files))
    return [files = input.files] { return std::make_unique<ChainedFeed>(files); };
  notes.push_back(
      fmt::format("the files of table {} overlap in time, so they are merged, slowest first", table.name));
  return [&plan, files = input.files] {
    return std::make_unique<MergedFeed>(files, latest_instant(plan), true);
  };
}

/// A first reading finds how far the arrivals are out of order, so that the second holds no more rows than it
/// must.
OpenFeed sort_by_arrival(OpenFeed open) {
  Millis lag = 0;
  Millis latest = no_watermark;
  for (const std::unique_ptr<Feed> feed = open(); const Record* record = feed->next();) {
    latest = std::max(latest, *record->arrival);
    lag = std::max(lag, latest - *record->arrival);
  }
  if (lag == 0) return open;
  return [open, lag] {
    return std::make_unique<ReorderedFeed>(open(),
                                           [lag, latest = no_watermark](const Record& record) mutable {
                                             latest = std::max(latest, *record.arrival);
                                             return Schedule{*record.arrival, latest - lag};
                                           });
  };
}

OpenFeed add_disorder(const Plan& plan, const OpenFeed& open, Millis bound, std::uint64_t seed) {
  return [&plan, open, bound, seed] {
    return std::make_unique<ReorderedFeed>(
        open(), [&plan, bound, random = std::mt19937_64(seed), now = no_watermark](Record& record) mutable {
          now = std::max(now, instant_of(plan, record));
          const Millis due = now + static_cast<Millis>(random() % static_cast<std::uint64_t>(bound + 1));
          if (record.arrival) record.arrival = due;
          return Schedule{due, now};
        });
  };
}

OpenFeed table_feed(const Plan& plan, const TableInput& input, const ArrivalOptions& options,
                    std::vector<std::string>& notes) {
  const Table& table = plan.tables[input.table];
  OpenFeed open = join_files(plan, input, notes);
  if (table.looked_up) return open;
  if (input.timed) open = sort_by_arrival(open);
  if (options.disorder == 0) return open;
  if (table.mode == Table::Append && (input.timed || table.event_time))
    return add_disorder(plan, open, options.disorder, options.seed * plan.tables.size() + input.table);
  notes.push_back(fmt::format("--disorder leaves table {} in order, since it {}", table.name,
                              table.mode == Table::Append ? "has no event time" : "is a changelog"));
  return open;
}

OpenFeed merge_tables(const Plan& plan, const std::vector<OpenFeed>& tables, bool timed) {
  if (tables.size() == 1) return tables.front();
  const MergedFeed::Progress watermark = [&plan](const Record& record, Millis before) {
    return watermark_after(plan, record.step.table, record.step, {before});
  };
  return [tables, progress = timed ? latest_instant(plan) : watermark, timed] {
    return std::make_unique<MergedFeed>(tables, progress, timed);
  };
}

}  // namespace

OpenFeed stored_feed(std::vector<Record> records) {
  return [shared = std::make_shared<const std::vector<Record>>(std::move(records))] {
    return std::make_unique<StoredFeed>(shared);
  };
}

std::unique_ptr<Feed> arrive(const Plan& plan, const std::vector<TableInput>& inputs,
                             const ArrivalOptions& options, std::vector<std::string>& notes) {
  std::vector<OpenFeed> phases;
  std::vector<OpenFeed> streams;
  bool timed = false;
  bool has_time = false;
  for (const TableInput& input : inputs) {
    const Table& table = plan.tables[input.table];
    (table.looked_up ? phases : streams).push_back(table_feed(plan, input, options, notes));
    timed = timed || (input.timed && !table.looked_up);
    has_time = has_time || timed || (table.event_time && !table.looked_up);
  }
  phases.push_back(merge_tables(plan, streams, timed));
  if (uses_clock(plan) && !streams.empty()) {
    if (!has_time)
      notes.emplace_back(
          "the clock stands still at 1970-01-01, since no table has an event time; --arrival-column moves "
          "it");
    phases.back() = [&plan, open = phases.back()] { return std::make_unique<ClockedFeed>(plan, open()); };
  }
  if (options.ends) phases.push_back(stored_feed({{.step = {.kind = Step::End}}}));
  return std::make_unique<ChainedFeed>(std::move(phases));
}

}  // namespace tidemark
