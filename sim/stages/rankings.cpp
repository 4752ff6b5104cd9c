// Top-N, LIMIT and deduplication.
#include <set>

#include "model/rows.hpp"
#include "sim/stages/attached_windows.hpp"
#include "sim/stages/groups.hpp"

namespace tidemark {
namespace {

struct Contender {
  Row row;
  std::uint64_t arrival = 0;
};

struct RanksBefore {
  const Rank* rank = nullptr;

  bool operator()(const Contender& a, const Contender& b) const {
    const std::weak_ordering order = compare_rows(a.row, b.row, rank->order);
    if (order != 0) return order < 0;
    return rank->ties == Rank::LastArrived ? a.arrival > b.arrival : a.arrival < b.arrival;
  }
};

/// The leading rows of a partition, sorted.
using Leaders = std::vector<Contender>;

/// Where a row that has just arrived belongs, counted from 0.
std::size_t place_among(const Leaders& leaders, const Row& row, const Rank& rank) {
  const auto is_ahead = [&](const Contender& leader) { return stays_ahead(rank, leader.row, row); };
  if (leaders.empty() || is_ahead(leaders.back())) return leaders.size();
  return static_cast<std::size_t>(std::ranges::partition_point(leaders, is_ahead) - leaders.begin());
}

auto at(Leaders& leaders, std::size_t place) { return leaders.begin() + static_cast<std::ptrdiff_t>(place); }

class RankStage final : public Stage {
 public:
  RankStage(const Rank& rank, const Node& node, Runtime& runtime) : Stage(node, runtime), rank_(rank) {}

 private:
  struct Partition {
    explicit Partition(const Rank& rank) : others(RanksBefore{&rank}) {}

    Leaders leaders;
    std::set<Contender, RanksBefore> others;  ///< Only over changing rows, where they may move up.
  };

  void change(std::size_t /*side*/, Op op, const Row& row, const Context& /*met*/) override {
    pick_into(key_, row, rank_.partition);
    Partition& partition = partitions_.try_emplace(key_, rank_).first->second;
    if (adds(op))
      add(partition, row);
    else
      remove(partition, {row, take_oldest(arrivals_of_, row)});
    if (partition.leaders.empty() && partition.others.empty()) partitions_.erase(key_);
  }

  void add(Partition& partition, const Row& row) {
    Leaders& leaders = partition.leaders;
    const std::size_t place = place_among(leaders, row, rank_);
    const std::uint64_t arrival = ++arrivals_;
    if (expiry_[0].restarts()) expiry_[0].visit(key_, now_.clock, place < rank_.last);
    if (input_updates()) arrivals_of_[row].push_back(arrival);
    if (place >= rank_.last) {
      if (input_updates()) partition.others.insert({row, arrival});
      return;
    }
    leaders.insert(at(leaders, place), {row, arrival});
    // By processing time and without a TTL, Flink does not replace a row with an equal one.
    const bool repeats = rank_.order.empty() && rank_.ties == Rank::LastArrived && rank_.ttl == 0 &&
                         leaders.size() == 2 && leaders.front().row == leaders.back().row;
    if (!repeats) announce(leaders, place, true);
    if (leaders.size() <= rank_.last) return;
    if (input_updates()) partition.others.insert(std::move(leaders.back()));
    leaders.pop_back();
  }

  void remove(Partition& partition, const Contender& leaving) {
    if (partition.others.erase(leaving) > 0) return;
    Leaders& leaders = partition.leaders;
    if (!partition.others.empty())
      leaders.push_back(std::move(partition.others.extract(partition.others.begin()).value()));
    const auto place = static_cast<std::size_t>(
        std::ranges::lower_bound(leaders, leaving, RanksBefore{&rank_}) - leaders.begin());
    announce(leaders, place, false);
    leaders.erase(at(leaders, place));
  }

  /// Emits the difference that the row at `place` makes, as it enters or leaves.
  void announce(const Leaders& leaders, std::size_t place, bool enters) {
    const std::size_t from = std::max(place, rank_.first - 1);
    if (from >= rank_.last) return;
    const auto replace = [&](std::size_t with, std::size_t without, bool as_update) {
      const std::size_t old = enters ? without : with;
      const std::size_t fresh = enters ? with : without;
      as_update &= without < leaders.size();
      if (old < leaders.size())
        emit(as_update ? Op::UpdateBefore : Op::Delete, ranked(rank_, leaders[old].row, with + 1));
      if (fresh < leaders.size())
        emit(as_update ? Op::UpdateAfter : Op::Insert, ranked(rank_, leaders[fresh].row, with + 1));
    };
    if (!rank_.numbered) return replace(from, rank_.last, rank_.last == 1 && !input_updates());
    for (std::size_t i = from; i < std::min(rank_.last, leaders.size()); ++i) replace(i, i + 1, true);
  }

  void forget(std::size_t /*side*/, const Row& key) override { partitions_.erase(key); }
  void describe(OperatorState& state) const override {
    for (const auto& [key, partition] : partitions_)
      state.entries += partition.leaders.size() + partition.others.size();
  }

  const Rank& rank_;
  ByRow<Partition> partitions_;
  ByRow<std::vector<std::uint64_t>> arrivals_of_;
  std::uint64_t arrivals_ = 0;
  Row key_;
};

class WindowRank final : public AttachedWindows<InOrder<Leaders>> {
 public:
  WindowRank(const Rank& rank, const Node& node, Runtime& runtime)
      : AttachedWindows(node, runtime, rank.window->window), rank_(rank), within_window_(rank.partition) {
    std::erase_if(within_window_, [&](std::size_t column) {
      return column == rank.window->start || column == rank.window->end;
    });
  }

 private:
  void change(std::size_t /*side*/, Op /*op*/, const Row& row, const Context& /*met*/) override {
    InOrder<Leaders>* partitions = admit(rank_.window->of(row), row);
    if (partitions == nullptr) return;
    pick_into(key_, row, within_window_);
    Leaders& leaders = (*partitions)[key_];
    const std::size_t place = place_among(leaders, row, rank_);
    if (place >= rank_.last) return;
    leaders.insert(at(leaders, place), {row});
    if (leaders.size() > rank_.last) leaders.pop_back();
  }

  void release(Span /*span*/, InOrder<Leaders>& partitions) override {
    for (const auto& [key, leaders] : partitions)
      for (std::size_t place = rank_.first; place <= leaders.size(); ++place)
        emit(Op::Insert, ranked(rank_, leaders[place - 1].row, place));
  }

  std::size_t entries(const InOrder<Leaders>& partitions) const override {
    std::size_t rows = 0;
    for (const auto& [key, leaders] : partitions) rows += leaders.size();
    return rows;
  }

  const Rank& rank_;
  Columns within_window_;  ///< The partition's other columns.
  Row key_;
};

class KeepFirstStage final : public Stage {
 public:
  KeepFirstStage(const KeepFirst& first, const Node& node, Runtime& runtime)
      : Stage(node, runtime), first_(first) {}

 private:
  using Waiting = std::multimap<Millis, Row>;

  void change(std::size_t /*side*/, Op /*op*/, const Row& row, const Context& met) override {
    const Millis time = time_of(row, first_.time, false, met);
    if (is_late(first_, node_, time, now_.watermark, settings())) return report_late(row);
    pick_into(key_, row, first_.partition);
    const auto [entry, is_new] = candidates_.try_emplace(key_);
    if (!waits(first_, settings())) return is_new ? give_out(row) : void();
    std::optional<Waiting::iterator>& candidate = entry->second;
    if (!is_new && (!candidate || (*candidate)->first <= time)) return;
    if (candidate) waiting_.erase(*candidate);
    candidate = waiting_.emplace(time, row);
  }

  void finish_step() override {
    if (now_.watermark == before_.watermark) return;
    for (; !waiting_.empty() && waiting_.begin()->first <= now_.watermark; waiting_.erase(waiting_.begin())) {
      pick_into(key_, waiting_.begin()->second, first_.partition);
      candidates_[key_].reset();
      give_out(waiting_.begin()->second);
    }
  }

  void give_out(const Row& row) {
    expiry_[0].visit(key_, now_.clock, true);
    emit(Op::Insert, row);
  }

  void forget(std::size_t /*side*/, const Row& key) override { candidates_.erase(key); }
  void describe(OperatorState& state) const override {
    state.entries = candidates_.size();
    state.waiting_rows = waiting_.size();
  }

  const KeepFirst& first_;
  Waiting waiting_;
  ByRow<std::optional<Waiting::iterator>> candidates_;  ///< Nothing, once the partition's row is out.
  Row key_;
};

}  // namespace

StagePointer make_stage(const Rank& rank, const Node& node, Runtime& runtime) {
  if (rank.window) return std::make_unique<WindowRank>(rank, node, runtime);
  return std::make_unique<RankStage>(rank, node, runtime);
}

StagePointer make_stage(const KeepFirst& first, const Node& node, Runtime& runtime) {
  return std::make_unique<KeepFirstStage>(first, node, runtime);
}

}  // namespace tidemark
