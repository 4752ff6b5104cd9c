// The running form of a plan node. Changes are pushed up through the stages; at the end of each step every
// stage, inputs first, learns its new watermark. So a step's changes always come before its watermark.
#pragma once

#include "model/expiry.hpp"
#include "sim/simulator.hpp"
#include "sim/state/queues_by_key.hpp"

namespace tidemark {

/// What the stages of one job share.
struct Runtime {
  /// The row that a window function is copying into its windows.
  struct Copying {
    const Window* window;
    Millis wall;
  };

  const Plan& plan;
  Observer& observer;
  std::size_t step = 0;
  const Copying* copying = nullptr;
  bool has_work = false;  ///< Some stage has more to do in this step, even if time stands still.
};

class Stage {
 public:
  Stage(const Node& node, Runtime& runtime);
  virtual ~Stage() = default;

  void connect(Stage& consumer, std::size_t side) {
    consumer_ = &consumer;
    side_ = side;
  }

  void start_at(Millis watermark) { before_.watermark = now_.watermark = watermark; }

  void receive(std::size_t side, Op op, const Row& row) {
    if (is_plain_)
      change(side, op, row, now_);
    else
      receive_with_care(side, op, row);
  }
  void move_clock(Millis clock);
  void end_step(Millis watermark) {
    if (watermark == now_.watermark && now_.clock == before_.clock && !runtime_.has_work) return;
    now_.watermark = watermark;
    finish_step();
    before_ = {watermark, now_.clock};
  }

  /// Whether `expect` would pay: the state here, or in the stages that its results go to, is large.
  virtual bool wants_hints() const { return false; }
  /// A hint that this row is likely to come soon. It may only prefetch.
  virtual void expect(std::size_t /*side*/, const Row& /*row*/) {}

  const Node& node() const { return node_; }
  const Context& now() const { return now_; }
  /// It may first apply the changes that it has put off.
  virtual void describe(OperatorState& /*state*/) {}

 protected:
  /// `met` is the present, or for a retraction the times that its row met.
  virtual void change(std::size_t side, Op op, const Row& row, const Context& met) = 0;
  /// Called if time has moved from `before_` to `now_`, or if the runtime `has_work`.
  virtual void finish_step() {}
  /// Drops the state of a key whose TTL is over.
  virtual void forget(std::size_t /*side*/, const Row& /*key*/) {}

  void emit(Op op, const Row& row) {
    if (consumer_ != nullptr)
      consumer_->receive(side_, op, row);
    else
      runtime_.observer.changed(op, row);
  }
  bool consumer_wants_hints() const {
    return consumer_ != nullptr && consumer_->is_cheap_ && consumer_->wants_hints();
  }
  void hint(const Row& row) { consumer_->expect(side_, row); }
  void report_late(const Row& row, std::vector<Span> missed = {}, bool dropped = true) const {
    runtime_.observer.late({node_, row, now_.watermark, std::move(missed), dropped});
  }
  const Settings& settings() const { return runtime_.plan.settings; }
  bool input_updates() const { return node_.inputs.front().updating; }

  const Node& node_;
  Runtime& runtime_;
  Context before_;
  Context now_;
  std::array<Expiry, 2> expiry_;

 private:
  void receive_with_care(std::size_t side, Op op, const Row& row);

  Stage* consumer_ = nullptr;
  std::size_t side_ = 0;
  bool remembers_times_;  ///< So that a retraction computes what its row did.
  bool is_plain_;
  bool is_cheap_;  ///< To evaluate a second time, for a hint.
  QueuesByKey<Context> times_met_;
};

using StagePointer = std::unique_ptr<Stage>;

inline void pick_into(Row& values, const Row& row, const Columns& columns) {
  values.resize(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) values[i] = row[columns[i]];
}

StagePointer make_stage(const Node& node, Runtime& runtime);
StagePointer make_stage(const Scan& scan, const Node& node, Runtime& runtime);
StagePointer make_stage(const Values& values, const Node& node, Runtime& runtime);
StagePointer make_stage(const Filter& filter, const Node& node, Runtime& runtime);
StagePointer make_stage(const Project& project, const Node& node, Runtime& runtime);
StagePointer make_stage(const Expand& expand, const Node& node, Runtime& runtime);
StagePointer make_stage(const Unnest& unnest, const Node& node, Runtime& runtime);
StagePointer make_stage(const UnionAll& all, const Node& node, Runtime& runtime);
StagePointer make_stage(const SetOperation& operation, const Node& node, Runtime& runtime);
StagePointer make_stage(const Upsert& upsert, const Node& node, Runtime& runtime);
StagePointer make_stage(const Aggregate& aggregate, const Node& node, Runtime& runtime);
StagePointer make_stage(const WindowTable& table, const Node& node, Runtime& runtime);
StagePointer make_stage(const WindowAggregate& aggregate, const Node& node, Runtime& runtime);
StagePointer make_stage(const Rank& rank, const Node& node, Runtime& runtime);
StagePointer make_stage(const KeepFirst& first, const Node& node, Runtime& runtime);
StagePointer make_stage(const Over& over, const Node& node, Runtime& runtime);
StagePointer make_stage(const Sort& sort, const Node& node, Runtime& runtime);
StagePointer make_stage(const Join& join, const Node& node, Runtime& runtime);
StagePointer make_session_stage(const Node& node, Runtime& runtime);
StagePointer make_top_one(const Node& node, Runtime& runtime);
StagePointer make_revising_over(const Node& node, Runtime& runtime);
StagePointer make_window_join(const Node& node, Runtime& runtime);
StagePointer make_interval_join(const Node& node, Runtime& runtime);
StagePointer make_probe_join(const Node& node, Runtime& runtime);

}  // namespace tidemark
