#include "sim/simulator.hpp"

#include "model/lateness.hpp"
#include "model/source.hpp"
#include "sim/stages/stage.hpp"

namespace tidemark {
namespace {

/// Stands before an input of a stage, and shows the observer what passes.
class TapStage final : public Stage {
 public:
  TapStage(Stage& tapped, std::size_t side, Runtime& runtime) : Stage(bare_node(), runtime), tapped_(tapped) {
    connect(tapped, side);
  }

 private:
  static const Node& bare_node() {
    static const Node node{UnionAll{}};
    return node;
  }
  void change(std::size_t side, Op op, const Row& row, const Context& /*met*/) override {
    runtime_.observer.entering(tapped_.node(), side, op, row, tapped_.now());
    emit(op, row);
  }

  Stage& tapped_;
};

}  // namespace

class Simulator::Job {
 public:
  Job(const Plan& plan, Observer& observer) : runtime_{plan, observer}, scans_(plan.tables.size()) {
    for (std::size_t table = 0; table < plan.tables.size(); ++table)
      watermarks.push_back(first_watermark(plan, table));
    const std::vector<Millis> first = first_watermarks(plan);
    for (const Node* node : nodes_of(plan.root)) {
      Stage& stage = *stages.emplace_back(make_stage(*node, runtime_));
      stage.start_at(first[node->id]);
      for (std::size_t side = 0; side < node->inputs.size(); ++side) {
        if (observer.traces()) taps_.push_back(std::make_unique<TapStage>(stage, side, runtime_));
        stages[node->inputs[side].id]->connect(observer.traces() ? *taps_.back() : stage, side);
      }
      if (const auto* scan = node->as<Scan>()) {
        scans_[scan->table].push_back(&stage);
        scans_lag_ |= scan->moves_watermark.has_value();
      }
    }
    for (std::size_t table = 0; table < scans_.size(); ++table)
      if (!scans_[table].empty()) scanned_.push_back(table);
    passed_on_.resize(stages.size(), no_watermark);
  }

  void play(const Step& step) {
    const Plan& plan = runtime_.plan;
    check_step(plan, step, runtime_.step);
    bool time_moves = runtime_.step == 0 || scans_lag_;
    if (const Millis clock = clock_after(step, clock_); clock != clock_) {
      time_moves = true;
      clock_ = clock;
      for (const StagePointer& stage : stages) stage->move_clock(clock);
    }
    for (const std::size_t table : scanned_) {
      const Millis watermark = watermark_after(plan, table, step, {watermarks[table], clock_});
      time_moves |= std::exchange(watermarks[table], watermark) != watermark;
    }
    if (runtime_.step == 0)
      for (const StagePointer& stage : stages)
        if (stage->node().as<Values>() != nullptr) stage->receive(0, Op::Insert, {});
    if (step.kind == Step::Change)
      for (Stage* scan : scans_[step.table]) scan->receive(0, step.op, step.row);
    if (time_moves || runtime_.has_work) end_step(step);
    if (++runtime_.step % steps_between_polls == 0) poll_scans();
  }

  void expect(const Step& step) {
    if (step.kind != Step::Change) return;
    try {
      for (Stage* scan : hinted)
        if (scan->node().as<Scan>()->table == step.table) scan->expect(0, step.row);
    } catch (const Error&) {
      return;  // If the row gets as far when it is played, it fails then.
    }
  }

  std::vector<StagePointer> stages;  ///< By Node::id.
  std::vector<Millis> watermarks;    ///< By table.
  std::vector<Stage*> hinted;        ///< The scans that want hints.

 private:
  static constexpr std::size_t steps_between_polls = 1024;

  void poll_scans() {
    hinted.clear();
    for (const std::vector<Stage*>& scans : scans_)
      std::ranges::copy_if(scans, std::back_inserter(hinted), &Stage::wants_hints);
  }

  Millis scan_watermark(const Scan& scan, const Stage& stage, const Step& step) const {
    return scan.moves_watermark ? watermark_after(runtime_.plan, scan, step, stage.now())
                                : watermarks[scan.table];
  }

  void end_step(const Step& step) {
    for (const StagePointer& stage : stages) {
      const Node& node = stage->node();
      const auto* scan = node.as<Scan>();
      const auto passed_on = [&](const Node& input) { return passed_on_[input.id]; };
      const Millis watermark =
          scan != nullptr ? scan_watermark(*scan, *stage, step) : input_watermark(node, passed_on);
      stage->end_step(watermark);
      passed_on_[node.id] = output_watermark(node, watermark, runtime_.plan.settings);
    }
    runtime_.has_work = false;
  }

  Runtime runtime_;
  std::vector<StagePointer> taps_;
  std::vector<std::size_t> scanned_;        ///< The tables that the query reads.
  std::vector<std::vector<Stage*>> scans_;  ///< By table.
  std::vector<Millis> passed_on_;           ///< Each stage's output watermark.
  bool scans_lag_ = false;                  ///< Some scan has a watermark of its own.
  Millis clock_ = 0;
};

Simulator::Simulator(const Plan& plan, Observer& observer) : job_(std::make_unique<Job>(plan, observer)) {}

Simulator::~Simulator() = default;

void Simulator::play(const Step& step) { job_->play(step); }

bool Simulator::wants_hints() const { return !job_->hinted.empty(); }

void Simulator::expect(const Step& step) { job_->expect(step); }

Millis Simulator::watermark(std::size_t table) const { return job_->watermarks[table]; }

std::vector<OperatorState> Simulator::state() const {
  std::vector<OperatorState> states;
  for (const StagePointer& stage : job_->stages)
    stage->describe(states.emplace_back(OperatorState{&stage->node(), stage->now().watermark}));
  return states;
}

Answer simulate(const Plan& plan, std::span<const Step> steps) {
  struct Recorder : Observer {
    Answer answer;
    std::size_t step = 0;

    void changed(Op op, const Row& row) override {
      answer.changelog.push_back({step, op, as_shown(row, answer.columns)});
    }
  } recorder;
  recorder.answer = {plan.root.columns, {}, plan.key()};
  Simulator simulator(plan, recorder);
  try {
    for (std::size_t& step = recorder.step; step < steps.size(); ++step) {
      if (step + Simulator::lookahead < steps.size()) simulator.expect(steps[step + Simulator::lookahead]);
      simulator.play(steps[step]);
    }
  } catch (const QueryFailure& failure) {
    recorder.answer.fails = failure.what();
    recorder.answer.failed_step = recorder.step;
    std::erase_if(recorder.answer.changelog,
                  [&](const Change& change) { return change.step == recorder.step; });
  }
  return std::move(recorder.answer);
}

}  // namespace tidemark
