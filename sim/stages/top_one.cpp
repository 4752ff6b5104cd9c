// A ranking of one place over inserts, as most deduplications are. It needs one row for each partition.
#include "model/rows.hpp"
#include "sim/stages/stage.hpp"

namespace tidemark {
namespace {

/// Each partition has the row of its number.
struct TopRows : KeyMap<> {
  void prefetch(Number partition) const {
    KeyMap<>::prefetch(partition);
    tidemark::prefetch(rows.run(partition));
  }

  Shelf<Value> rows;
};

class TopOneStage final : public Stage {
 public:
  TopOneStage(const Node& node, Runtime& runtime) : Stage(node, runtime), rank_(*node.as<Rank>()) {}

  bool wants_hints() const override { return tops_.outgrows_cache(); }
  void expect(std::size_t /*side*/, const Row& row) override {
    if (consumer_wants_hints()) hint(ranked(rank_, row, 1, result_));
    pick_into(key_, row, rank_.partition);
    prefetcher_.expect(tops_, hash_of(key_),
                       [&](Number partition) { prefetch_shared<true>(tops_.rows.run(partition)); });
  }

 private:
  void change(std::size_t /*side*/, Op /*op*/, const Row& row, const Context& /*met*/) override {
    pick_into(key_, row, rank_.partition);
    const auto [partition, is_new] = tops_.add(key_);
    const std::span<Value> top = tops_.rows.run(is_new ? tops_.rows.take(row) : partition);
    const bool leads = is_new || !stays_ahead(rank_, top, row);
    if (expiry_[0].restarts()) expiry_[0].visit(key_, now_.clock, leads);
    if (is_new) return emit(Op::Insert, ranked(rank_, row, 1, result_));
    // By processing time and without a TTL, Flink does not replace a row with an equal one.
    if (!leads || (rank_.order.empty() && rank_.ttl == 0 && std::ranges::equal(top, row))) return;
    emit(Op::UpdateBefore, ranked(rank_, top, 1, result_));
    std::ranges::copy(row, top.begin());
    emit(Op::UpdateAfter, ranked(rank_, row, 1, result_));
  }

  void forget(std::size_t /*side*/, const Row& key) override {
    const std::optional<Number> partition = tops_.find(key);
    if (!partition) return;
    tops_.erase(*partition);
    tops_.rows.give_back(*partition);
  }
  void describe(OperatorState& state) override { state.entries = tops_.size(); }

  const Rank& rank_;
  TopRows tops_;
  KeyPrefetcher<TopRows> prefetcher_;
  Row key_;
  Row result_;
};

}  // namespace

StagePointer make_top_one(const Node& node, Runtime& runtime) {
  return std::make_unique<TopOneStage>(node, runtime);
}

}  // namespace tidemark
