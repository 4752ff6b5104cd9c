// Temporal joins and lookup joins.
#include <memory_resource>

#include "model/rows.hpp"
#include "sim/stages/join_rows.hpp"
#include "sim/stages/stage.hpp"
#include "sim/state/prefetchable.hpp"
#include "sim/state/time_queue.hpp"

namespace tidemark {
namespace {

/// Joins each left row once: in a temporal join when the watermark reaches it, in a lookup join at once.
class ProbeJoin final : public Stage {
 public:
  ProbeJoin(const Node& node, Runtime& runtime)
      : Stage(node, runtime),
        join_(*node.as<Join>()),
        temporal_(std::get_if<Join::Temporal>(&join_.timing)) {}

  bool wants_hints() const override { return versions_.outgrows_cache(); }
  void expect(std::size_t side, const Row& row) override {
    if (side == 1 && join_key_into(key_, join_, side, row))
      prefetcher_.expect(versions_, hash_of(key_), [&](Number key) { versions_[key].prefetch(); });
  }

 private:
  using Versions = KeyMap<Prefetchable<absl::btree_map<Millis, const char*>>>;
  struct Waiting {
    PackedRow row;
    Op op = Op::Insert;
    Hash key = 0;  ///< Only to prefetch.
  };

  Millis time(std::size_t side, const Row& row) const {
    return temporal_ == nullptr ? no_watermark : time_of(row, temporal_->time[side], false, now_);
  }

  void change(std::size_t side, Op op, const Row& row, const Context& /*met*/) override {
    if (side == 0) {
      const bool knows_key = wants_hints() && cannot_fail_ && join_key_into(key_, join_, 0, row);
      waiting_.push(time(0, row), {PackedRow(row), op, knows_key ? hash_of(key_) : 0});
      runtime_.has_work |= temporal_ == nullptr;
    } else if (!join_key_into(key_, join_, 1, row)) {
      return;
    } else if (temporal_ == nullptr) {
      const Number key = table_.keys.add(key_).first;
      if (adds(op))
        table_.add(1, key, row);
      else
        table_.remove(1, key, table_.find(1, key, row));
    } else if (adds(op)) {
      auto& history = versions_[key_];
      const char*& version = history.try_emplace(history.end(), time(1, row))->second;
      if (version == nullptr) ++version_count_;
      version = store(pack(row).bytes);
      history.note_place();
    }
  }

  const char* store(std::string_view bytes) {
    return static_cast<char*>(
        std::memcpy(version_rows_.allocate(bytes.size(), 1), bytes.data(), bytes.size()));
  }

  void finish_step() override {
    if (temporal_ != nullptr && now_.watermark == before_.watermark) return;
    const auto is_due = [&](Millis time) { return time <= now_.watermark; };
    const auto prefetch_index = [&](const Waiting& waiting) {
      waiting.row.prefetch();
      versions_.index().prefetch(waiting.key);
    };
    const auto prefetch_key = [&](const Waiting& waiting) {
      if (const std::optional<Number> key = versions_.index().guess(waiting.key)) versions_.prefetch(*key);
    };
    const auto prefetch_history = [&](const Waiting& waiting) {
      if (const std::optional<Number> key = versions_.index().guess(waiting.key)) versions_[*key].prefetch();
    };
    while (const auto due = waiting_.pop(is_due, prefetch_index, prefetch_key, prefetch_history)) {
      const auto& [packed, op, key] = due->second;
      const Row& row = packed.unpack(row_);
      if (adds(op))
        probe(op, row);
      else
        for (const Row& result : given_.pop(row).value()) emit(op, result);
    }
  }

  void probe(Op op, const Row& row) {
    Bag given;
    bool is_paired = false;
    const auto give = [&](const Row& result) {
      emit(op, result);
      if (input_updates()) given.push_back(result);
    };
    const auto offer = [&](const Row& other, std::size_t copies) {
      pair_into(pair_, 0, row, other);
      if (!satisfies(join_, pair_)) return;
      is_paired = true;
      for (; copies > 0; --copies) give(pair_);
    };
    const bool has_key = join_key_into(key_, join_, 0, row);
    const auto& table = table_.sides[1];
    if (const std::optional<Number> key = has_key ? table_.keys.find(key_) : std::nullopt)
      table.for_each(*key, [&](Number held) {
        offer(table.row(held).unpack(other_), table[held].copies);
        return true;
      });
    if (const Row* version = has_key && temporal_ != nullptr ? version_at(key_, time(0, row)) : nullptr)
      offer(*version, 1);
    if (const std::optional<Row> padded = unpaired(node_, 0, row, is_paired)) give(*padded);
    if (input_updates()) given_.push(row, std::move(given));
  }

  const Row* version_at(const Row& key, Millis when) {
    const std::optional<Number> known = versions_.find(key);
    if (!known) return nullptr;
    const auto& history = versions_[*known];
    const auto later = history.upper_bound(when);
    if (later == history.begin()) return nullptr;
    if (later != history.end() && later->first <= before_.watermark)
      runtime_.observer.unspecified(node_, "a late row of a temporal join may find its version gone");
    const Row& version = unpack(std::prev(later)->second, other_);
    return is_deletion(*temporal_, version) ? nullptr : &version;
  }

  void describe(OperatorState& state) override {
    state.waiting_rows = waiting_.size();
    state.entries = waiting_.size() + table_.size() + given_.size() + version_count_;
  }

  const Join& join_;
  const Join::Temporal* temporal_;
  bool cannot_fail_ = cannot_fail(join_.condition);
  TimeQueue<Waiting> waiting_;
  Versions versions_;
  std::pmr::monotonic_buffer_resource version_rows_;  ///< Packed. A late row may yet ask for any of them.
  std::size_t version_count_ = 0;
  KeyPrefetcher<Versions> prefetcher_;
  JoinRows table_;
  QueuesByKey<Bag> given_;  ///< Over changing rows: what each gave, for its retraction.
  Row row_;
  Row key_;
  Row other_;
  Row pair_;
};

}  // namespace

StagePointer make_probe_join(const Node& node, Runtime& runtime) {
  return std::make_unique<ProbeJoin>(node, runtime);
}

}  // namespace tidemark
