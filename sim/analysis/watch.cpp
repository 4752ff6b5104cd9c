#include "sim/analysis/watch.hpp"

#include <algorithm>
#include <utility>

namespace tidemark {

ReplayWatch::ReplayWatch(const Plan& plan)
    : plan_(plan), counter_(plan), raisers_(plan.tables.size(), {no_watermark, {}}) {
  for (const Node* node : nodes_of(plan.root)) tables_.push_back(streams_under(plan, *node));
}

void ReplayWatch::watch(Feed& steps) {
  simulator_ = std::make_unique<Simulator>(plan_, *this);
  bool ended = false;
  for (std::size_t number = 0; (record_ = steps.next()) != nullptr; ++number) {
    const Step& step = record_->step;
    place_ = {step.kind == Step::Change ? ++rows_ : record_->raised_by,
              number,
              record_->file,
              record_->line,
              step.table,
              record_->partition};
    if (step.kind == Step::End && !std::exchange(ended, true)) before_end();
    if (step.kind == Step::Watermark && step.time > raisers_[step.table].first)
      raisers_[step.table] = {step.time, place_};
    try {
      before_step(*record_);
      simulator_->play(step);
    } catch (const QueryFailure& failure) {
      failure_ = failure.what();
      failed_step_ = step;
      return;
    }
    if (step.kind == Step::Change && simulator_->watermark(step.table) > raisers_[step.table].first)
      raisers_[step.table] = {simulator_->watermark(step.table), place_};
    after_step(*record_);
  }
  if (!ended) before_end();
}

const RowPlace& ReplayWatch::raiser_of(const Node& node) const {
  if (tables_[node.id].empty()) return place_;
  return raisers_[std::ranges::min(tables_[node.id], {},
                                   [&](std::size_t table) { return raisers_[table].first; })]
      .second;
}

}  // namespace tidemark
