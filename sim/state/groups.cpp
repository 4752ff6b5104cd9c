#include "sim/state/groups.hpp"

#include "sim/state/row_sets.hpp"

namespace tidemark {
namespace {

/// Shows `inner` only the first of equal arguments, and takes it back with the last.
class DistinctAccumulators final : public Accumulators {
 public:
  /// A value may outlast those that came after it.
  DistinctAccumulators(const AggregateCall& call, Retracts retracts)
      : inner_(call.start(retracts == Retracts::Oldest ? Retracts::Any : retracts)) {}

  void extend(std::size_t groups) override { inner_->extend(groups); }
  void reset(std::size_t group) override {
    seen_.clear(group);
    inner_->reset(group);
  }
  void add(std::size_t group, const Row& arguments, std::uint64_t arrival) override {
    see(group, arguments, {1, arrival});
  }
  void retract(std::size_t group, const Row& arguments) override {
    const std::optional<Number> seen = seen_.find(group, arguments);
    if (!seen || --seen_[*seen].count > 0) return;
    inner_->retract(group, arguments);
    seen_.erase(*seen);
  }
  void merge(std::size_t group, const Accumulators& parts, std::size_t part) override {
    const RowSets<Seen>& others = static_cast<const DistinctAccumulators&>(parts).seen_;
    others.for_each(part, [&](Number seen) {
      see(group, others.row(seen).unpack(arguments_), others[seen]);
      return true;
    });
  }
  Value result(std::size_t group) const override { return inner_->result(group); }
  std::span<const std::byte> memory(std::size_t group) const override {
    seen_.prefetch_set(group);
    return inner_->memory(group);
  }

 private:
  struct Seen {
    std::int64_t count = 0;
    std::uint64_t arrival = 0;  ///< Of the first.
  };

  void see(Number group, const Row& arguments, Seen more) {
    Seen& seen = seen_[seen_.add(group, arguments)];
    if (seen.count == 0) inner_->add(group, arguments, seen.arrival = more.arrival);
    seen.count += more.count;
  }

  std::unique_ptr<Accumulators> inner_;
  RowSets<Seen> seen_;
  Row arguments_;
};

}  // namespace

void Aggregator::extend(Groups& groups, Number last) const {
  if (groups.size() == 0) {
    for (const AggregateCall& call : calls_)
      groups.calls_.push_back(call.distinct ? std::make_unique<DistinctAccumulators>(call, retracts_)
                                            : call.start(retracts_));
  }
  // Memory that is new to the cache is written faster in one go.
  groups.rows_.resize(last + 1 + std::min<std::size_t>(last, 63));
  for (const auto& call : groups.calls_) call->extend(groups.size());
}

void Aggregator::merge(KeyedGroups<>& whole, const KeyedGroups<>& parts) const {
  using Prefetcher = KeyPrefetcher<KeyedGroups<>>;
  Prefetcher prefetcher;
  for (Number part = 0; part < parts.extent(); ++part) {
    if (const Number ahead = part + 3 * Prefetcher::gap; whole.outgrows_cache() && ahead < parts.extent())
      prefetcher.expect(whole, hash_of(parts.key(ahead)));
    merge(whole.groups, whole.add(parts.key(part)).first, parts.groups, part);
  }
}

}  // namespace tidemark
