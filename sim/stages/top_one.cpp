// A ranking of one place over inserts, as most deduplications are. It needs one row for each partition.
#include "model/rows.hpp"
#include "sim/stages/stage.hpp"

namespace tidemark {
namespace {

/// Rows by some of their own columns. Unlike a KeyMap, it keeps no second copy of those.
class RowsByKey {
 public:
  explicit RowsByKey(const Columns& key_columns) : key_columns_(key_columns) {}

  /// The row that has `key`, and whether `row` has only now become it.
  std::pair<std::span<Value>, bool> find_or_add(KeyView key, const Row& row) {
    const std::size_t before = size();
    const Number number = index_.find_or_add(hash_of(key), has(key), [&] { return rows_.take(row); });
    return {rows_.run(number), size() > before};
  }
  void erase(KeyView key) {
    const std::optional<Number> number = index_.find(hash_of(key), has(key));
    if (!number) return;
    index_.erase(hash_of(key), *number);
    rows_.give_back(*number);
  }
  std::size_t size() const { return rows_.size(); }

  // For a KeyPrefetcher, to which the whole row is the key:
  const HashIndex& index() const { return index_; }
  KeyView key(Number number) const { return rows_.run(number); }
  void prefetch(Number number) const { tidemark::prefetch(key(number)); }

 private:
  struct Has {
    bool operator()(Number number) const {
      const std::span<const Value> row = table.rows_.run(number);
      return std::ranges::equal(sought, table.key_columns_, {}, {},
                                [&](std::size_t column) -> const Value& { return row[column]; });
    }

    const RowsByKey& table;
    KeyView sought;
  };

  Has has(KeyView key) const { return {*this, key}; }

  const Columns& key_columns_;
  HashIndex index_;
  Shelf<Value> rows_;
};

class TopOneStage final : public Stage {
 public:
  TopOneStage(const Node& node, Runtime& runtime) : Stage(node, runtime), rank_(*node.as<Rank>()) {}

  bool wants_hints() const override { return tops_.size() > few_keys; }
  void expect(std::size_t /*side*/, const Row& row) override {
    if (consumer_wants_hints()) hint(ranked(rank_, row, 1, result_));
    pick_into(key_, row, rank_.partition);
    prefetcher_.expect(tops_, hash_of(key_));
  }

 private:
  void change(std::size_t /*side*/, Op /*op*/, const Row& row, const Context& /*met*/) override {
    pick_into(key_, row, rank_.partition);
    const auto [top, is_new] = tops_.find_or_add(key_, row);
    const bool leads = is_new || !stays_ahead(rank_, top, row);
    if (expiry_[0].restarts()) expiry_[0].visit(key_, now_.clock, leads);
    if (is_new) return emit(Op::Insert, ranked(rank_, row, 1, result_));
    // By processing time and without a TTL, Flink does not replace a row with an equal one.
    if (!leads || (rank_.order.empty() && rank_.ttl == 0 && std::ranges::equal(top, row))) return;
    emit(Op::UpdateBefore, ranked(rank_, top, 1, result_));
    std::ranges::copy(row, top.begin());
    emit(Op::UpdateAfter, ranked(rank_, row, 1, result_));
  }

  void forget(std::size_t /*side*/, const Row& key) override { tops_.erase(key); }
  void describe(OperatorState& state) override { state.entries = tops_.size(); }

  const Rank& rank_;
  RowsByKey tops_{rank_.partition};
  KeyPrefetcher<RowsByKey> prefetcher_;
  Row key_;
  Row result_;
};

}  // namespace

StagePointer make_top_one(const Node& node, Runtime& runtime) {
  return std::make_unique<TopOneStage>(node, runtime);
}

}  // namespace tidemark
