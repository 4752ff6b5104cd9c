// The general links: storing, chaining, merging, reordering and editing records.
#include <algorithm>
#include <utility>

#include "sim/arrival/links.hpp"

namespace tidemark {
namespace {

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

class MergedFeed : public Feed {
 public:
  MergedFeed(const std::vector<OpenFeed>& parts, FeedProgress progress, bool looks_ahead)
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

  FeedProgress progress_;
  bool looks_ahead_;
  std::vector<Lane> lanes_;
  std::vector<Place> queue_;
  std::optional<Place> taken_;
  Record last_;
};

class ReorderedFeed : public Feed {
 public:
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
    int rank;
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
    const DueTime schedule = schedule_(*record);
    horizon_ = schedule.horizon;
    if (free_.empty()) {
      free_.push_back(slots_.size());
      slots_.emplace_back();
    }
    queue_.push_back({schedule.due, schedule.rank, taken_++, free_.back()});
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

class EditedFeed : public Feed {
 public:
  EditedFeed(std::unique_ptr<Feed> input, std::function<int(Record&)> edit)
      : input_(std::move(input)), edit_(std::move(edit)) {}

  Record* next() override {
    while (copies_ == 0) {
      record_ = input_->next();
      if (record_ == nullptr) return nullptr;
      copies_ = edit_(*record_);
    }
    return --copies_ == 0 ? record_ : &(copy_ = *record_);
  }

 private:
  std::unique_ptr<Feed> input_;
  std::function<int(Record&)> edit_;
  Record* record_ = nullptr;
  int copies_ = 0;
  Record copy_;
};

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

}  // namespace

OpenFeed stored_feed(std::vector<Record> records) {
  return [shared = std::make_shared<const std::vector<Record>>(std::move(records))] {
    return std::make_unique<StoredFeed>(shared);
  };
}

OpenFeed stored_steps(std::vector<Step> steps) {
  std::vector<Record> records;
  records.reserve(steps.size());
  for (Step& step : steps) records.push_back({std::move(step)});
  return stored_feed(std::move(records));
}

std::vector<Record> read_records(Feed& feed) {
  std::vector<Record> records;
  while (const Record* record = feed.next()) records.push_back(*record);
  return records;
}

OpenFeed chained_feed(std::vector<OpenFeed> parts) {
  if (parts.size() == 1) return parts.front();
  return [parts = std::move(parts)] { return std::make_unique<ChainedFeed>(parts); };
}

OpenFeed merged_feed(std::vector<OpenFeed> parts, FeedProgress progress, bool looks_ahead) {
  if (parts.size() == 1) return parts.front();
  return [parts = std::move(parts), progress = std::move(progress), looks_ahead] {
    return std::make_unique<MergedFeed>(parts, progress, looks_ahead);
  };
}

OpenFeed reordered_feed(OpenFeed input, Scheduler schedule) {
  return [input = std::move(input), schedule = std::move(schedule)] {
    return std::make_unique<ReorderedFeed>(input(), schedule);
  };
}

OpenFeed edited_feed(OpenFeed input, std::function<int(Record&)> edit) {
  return [input = std::move(input), edit = std::move(edit)] {
    return std::make_unique<EditedFeed>(input(), edit);
  };
}

OpenFeed clocked_feed(const Plan& plan, OpenFeed input) {
  return [&plan, input = std::move(input)] { return std::make_unique<ClockedFeed>(plan, input()); };
}

}  // namespace tidemark
