// Top-N and LIMIT, with and without windows.
#include <absl/container/btree_set.h>
#include <absl/container/inlined_vector.h>

#include "model/rows.hpp"
#include "sim/stages/attached_windows.hpp"
#include "sim/state/change_line.hpp"
#include "sim/state/prefetchable.hpp"
#include "sim/state/row_log.hpp"

namespace tidemark {
namespace {

struct Contender {
  Value lead;  ///< Of the first sort key, which settles most comparisons without a look at the row.
  Row row;
  std::uint64_t arrival = 0;
};

struct RanksBefore {
  const Rank* rank = nullptr;

  bool operator()(std::weak_ordering rows, std::strong_ordering arrivals) const {
    if (rows != 0) return rows < 0;
    return rank->ties == Rank::LastArrived ? arrivals > 0 : arrivals < 0;
  }
  bool operator()(const Contender& a, const Contender& b) const {
    const std::vector<SortKey>& order = rank->order;
    std::weak_ordering rows =
        order.empty() ? std::weak_ordering::equivalent : order.front().compare(a.lead, b.lead);
    if (rows == 0 && order.size() > 1) rows = compare_rows(a.row, b.row, order);
    return (*this)(rows, a.arrival <=> b.arrival);
  }
};

using Ranking = absl::btree_set<Contender, RanksBefore>;

Contender take_last(Ranking& rows) { return std::move(rows.extract(std::prev(rows.end())).value()); }

class RankStage final : public Stage {
 public:
  RankStage(const Rank& rank, const Node& node, Runtime& runtime)
      : Stage(node, runtime), rank_(rank), places_(rank.last - std::min(rank.last, rank.first - 1)) {}

  bool wants_hints() const override { return partitions_.outgrows_cache() || arrivals_of_.outgrows_cache(); }
  void expect(std::size_t /*side*/, const Row& row) override {
    if (input_updates()) arrivals_of_.expect(row);
    if (!partitions_.outgrows_cache()) return;
    if (consumer_wants_hints()) hint(ranked(rank_, row, 1, result_));
    pick_into(key_, row, rank_.partition);
    const auto prefetch_rows = [&](Number partition) {
      constexpr std::size_t few = 4;
      if (const Ranking& shown = partitions_[partition].shown; shown.size() <= few)
        for (const Contender& each : shown) prefetch(std::span(each.row));
    };
    prefetcher_.expect(
        partitions_, hash_of(key_), [&](Number partition) { partitions_[partition].shown.prefetch(); },
        prefetch_rows);
  }

 private:
  struct Partition {
    explicit Partition(RanksBefore order = {}) : skipped(order), shown(order) {}

    Ranking skipped;  ///< Before the first place that is shown.
    Prefetchable<Ranking> shown;
  };

  /// The rows after the last place. Most never move up, so only the next few are kept in order.
  struct Reserve {
    explicit Reserve(RanksBefore order) : next(order) {}
    std::size_t size() const { return next.size() + rest.size(); }

    Ranking next;
    RowLog rest;
    std::size_t room = 1;  ///< In `next`. It grows whenever that runs out, so `rest` is seldom read.
  };

  void change(std::size_t /*side*/, Op op, const Row& row, const Context& /*met*/) override {
    pick_into(key_, row, rank_.partition);
    const auto [number, is_new] = partitions_.add(key_);
    Partition& partition = partitions_[number];
    if (is_new) partition = Partition(before_in_rank_);
    if (input_updates() && number == reserves_.size()) reserves_.emplace_back(before_in_rank_);
    if (adds(op))
      add(number, row);
    else if (const std::optional<std::uint64_t> arrival = arrivals_of_.pop(row))
      remove(number, contender(row, *arrival));
    else
      reserves_[number].rest.erase(row);
    partition.shown.note_place();
    if (size(number) == 0) partitions_.erase(number);
  }

  Value lead(const Row& row) const { return rank_.order.empty() ? Value() : row[rank_.order.front().column]; }
  Contender contender(const Row& row, std::uint64_t arrival) const { return {lead(row), row, arrival}; }

  std::size_t size(Number partition) const {
    const auto& [skipped, shown] = partitions_[partition];
    return skipped.size() + shown.size() + (input_updates() ? reserves_[partition].size() : 0);
  }

  void add(Number partition, const Row& row) {
    auto& [skipped, shown] = partitions_[partition];
    const bool leads =
        shown.size() < places_ || (places_ > 0 && !stays_ahead(rank_, shown.rbegin()->row, row));
    const std::uint64_t arrival = ++arrivals_;
    if (expiry_[0].restarts()) expiry_[0].visit(key_, now_.clock, leads);
    if (!leads) {
      if (input_updates()) keep(reserves_[partition], row, arrival);
      return;
    }
    if (input_updates()) arrivals_of_.push(row, arrival);
    if (rank_.first > 1) skipped.insert(contender(row, arrival));
    if (skipped.size() < rank_.first && rank_.first > 1) return;
    const auto entering = shown.insert(rank_.first > 1 ? take_last(skipped) : contender(row, arrival)).first;
    announce(shown, entering, true);
    if (shown.size() <= places_) return;
    Contender last = take_last(shown);
    if (input_updates()) line_up(reserves_[partition], std::move(last));
  }

  void keep(Reserve& reserve, const Row& row, std::uint64_t arrival) {
    if (reserve.next.empty() || stays_ahead(rank_, reserve.next.rbegin()->row, row))
      return reserve.rest.add(row, arrival);
    arrivals_of_.push(row, arrival);
    line_up(reserve, contender(row, arrival));
  }

  void line_up(Reserve& reserve, Contender entering) {
    reserve.next.insert(std::move(entering));
    if (reserve.next.size() <= reserve.room) return;
    const Contender last = take_last(reserve.next);
    arrivals_of_.erase(last.row, last.arrival);
    reserve.rest.add(last.row, last.arrival);
  }

  void refill(Reserve& reserve) {
    auto& [next, rest, room] = reserve;
    room = std::min(8 * room, rest.size());
    std::vector<Contender> best;
    const auto trim = [&] {
      std::ranges::nth_element(best, best.begin() + static_cast<std::ptrdiff_t>(room), before_in_rank_);
      for (; best.size() > room; best.pop_back()) rest.add(best.back().row, best.back().arrival);
    };
    std::exchange(rest, {}).consume([&](const Row& row, std::uint64_t arrival) {
      best.push_back(contender(row, arrival));
      if (best.size() == 2 * room) trim();
    });
    trim();
    std::ranges::sort(best, before_in_rank_);
    for (Contender& each : best) {
      arrivals_of_.push(each.row, each.arrival);
      next.insert(next.end(), std::move(each));
    }
  }

  void remove(Number partition, const Contender& leaving) {
    auto& [skipped, shown] = partitions_[partition];
    Reserve& reserve = reserves_[partition];
    if (reserve.next.erase(leaving) > 0) return;
    const bool was_skipped = skipped.erase(leaving) > 0;
    if (shown.empty()) return;
    if (reserve.next.empty() && reserve.size() > 0) refill(reserve);
    if (!reserve.next.empty()) shown.insert(reserve.next.extract(reserve.next.begin()));
    const auto gone = was_skipped ? shown.begin() : shown.find(leaving);
    announce(shown, gone, false);
    if (was_skipped) skipped.insert(*gone);
    shown.erase(gone);
  }

  /// Emits the difference that the row at `from` makes, as it enters or leaves. With it, `shown` may have a
  /// row too many.
  void announce(const Ranking& shown, Ranking::const_iterator from, bool enters) {
    using Place = Ranking::const_iterator;
    const auto replace = [&](Place with, Place without, std::size_t place, bool as_update) {
      const Place old = enters ? without : with;
      const Place fresh = enters ? with : without;
      as_update &= without != shown.end();
      if (old != shown.end())
        emit(as_update ? Op::UpdateBefore : Op::Delete, ranked(rank_, old->row, place, result_));
      if (fresh != shown.end())
        emit(as_update ? Op::UpdateAfter : Op::Insert, ranked(rank_, fresh->row, place, result_));
    };
    const Place beyond = shown.size() > places_ ? std::prev(shown.end()) : shown.end();
    if (!rank_.numbered) return replace(from, beyond, 0, false);
    for (std::size_t place = rank_.first + shown.size() - std::distance(from, shown.end()); from != beyond;
         ++from)
      replace(from, std::next(from), place++, true);
  }

  void forget(std::size_t /*side*/, const Row& key) override { partitions_.erase(key); }
  void describe(OperatorState& state) override {
    for (Number key = 0; key < partitions_.extent(); ++key) state.entries += size(key);
  }

  const Rank& rank_;
  RanksBefore before_in_rank_{&rank_};
  std::size_t places_;  ///< How many are shown.
  KeyMap<Partition> partitions_;
  // Only over changing rows:
  std::vector<Reserve> reserves_;           ///< By partition.
  QueuesByKey<std::uint64_t> arrivals_of_;  ///< The rows that are skipped, shown or next.
  KeyPrefetcher<KeyMap<Partition>> prefetcher_;
  std::uint64_t arrivals_ = 0;
  Row key_;
  Row result_;
};

struct Leader {
  Number row = 0;
  std::uint64_t arrival = 0;
};

/// Each partition has a heap, with the last in rank on top.
struct WindowLeaders : KeyMap<absl::InlinedVector<Leader, 1>> {
  Shelf<Value> rows;
};

class WindowRank final : public AttachedWindows<WindowLeaders> {
 public:
  WindowRank(const Rank& rank, const Node& node, Runtime& runtime)
      : AttachedWindows(node, runtime, rank.window->window),
        rank_(rank),
        within_window_(rank.partition),
        line_(std::bind_front(&WindowRank::offer, this)) {
    std::erase_if(within_window_, [&](std::size_t column) {
      return column == rank.window->start || column == rank.window->end;
    });
  }

 private:
  auto ranks_before(const WindowLeaders& window) const {
    return [&](Leader a, Leader b) {
      return RanksBefore{&rank_}(compare_rows(window.rows.run(a.row), window.rows.run(b.row), rank_.order),
                                 a.arrival <=> b.arrival);
    };
  }

  void change(std::size_t /*side*/, Op /*op*/, const Row& row, const Context& /*met*/) override {
    WindowLeaders* window = admit(rank_.window->of(row), row);
    if (window == nullptr) return;
    line_.push(*window, [&](Row& key, Row& offered) {
      pick_into(key, row, within_window_);
      offered = row;
    });
  }

  void offer(WindowLeaders& window, Number partition, const Row& row) {
    auto& leaders = window[partition];
    if (leaders.size() < rank_.last) {
      leaders.push_back({window.rows.take(row), ++arrivals_});
    } else {
      if (leaders.empty() || stays_ahead(rank_, window.rows.run(leaders.front().row), row)) return;
      std::ranges::pop_heap(leaders, ranks_before(window));
      std::ranges::copy(row, window.rows.run(leaders.back().row).begin());
      leaders.back().arrival = ++arrivals_;
    }
    std::ranges::push_heap(leaders, ranks_before(window));
  }

  void release(Span /*span*/, WindowLeaders& window) override {
    line_.flush();
    Row result;
    for (Number partition = 0; partition < window.extent(); ++partition) {
      auto& leaders = window[partition];
      std::ranges::sort_heap(leaders, ranks_before(window));
      for (std::size_t place = rank_.first; place <= leaders.size(); ++place)
        emit(Op::Insert, ranked(rank_, window.rows.run(leaders[place - 1].row), place, result));
    }
  }

  std::size_t entries(const WindowLeaders& window) override {
    line_.flush();
    return window.rows.size();
  }

  const Rank& rank_;
  Columns within_window_;  ///< The partition's other columns.
  ChangeLine<WindowLeaders, Row> line_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace

StagePointer make_stage(const Rank& rank, const Node& node, Runtime& runtime) {
  if (rank.window) return std::make_unique<WindowRank>(rank, node, runtime);
  if (rank.first == 1 && rank.last == 1 && !node.inputs.front().updating) return make_top_one(node, runtime);
  return std::make_unique<RankStage>(rank, node, runtime);
}

}  // namespace tidemark
