// A replay that knows which row is passing, and which row raised each watermark.
#pragma once

#include "sim/analysis/shape.hpp"
#include "sim/simulator.hpp"

namespace tidemark {

/// A row of the input.
struct RowPlace {
  std::size_t number = 0;  ///< In order of arrival, from 1. It is 0 for a step that is no row.
  std::size_t step = 0;
  std::string_view file;
  int line = 0;
  std::size_t table = 0;
  int partition = 0;
};

class ReplayWatch : public Observer {
 public:
  explicit ReplayWatch(const Plan& plan);

  /// Plays all the steps, or those up to one that stops the query.
  void watch(Feed& steps);

  const LateCounter& counter() const { return counter_; }
  std::size_t rows() const { return rows_; }
  /// Why the query stopped, at `place()` and `failed_step()`.
  const std::optional<std::string>& failure() const { return failure_; }
  const RowPlace& place() const { return place_; }
  const Step& failed_step() const { return failed_step_; }

  void late(const LateRow& row) override { counter_.add(row, place_.step); }

 protected:
  virtual void before_step(const Record& /*record*/) {}
  virtual void after_step(const Record& /*record*/) {}
  /// After the last step that does not end the input.
  virtual void before_end() {}

  /// The row that set the watermark which `node` goes by.
  const RowPlace& raiser_of(const Node& node) const;
  const Simulator& simulator() const { return *simulator_; }
  const Record& record() const { return *record_; }

  const Plan& plan_;

 private:
  LateCounter counter_;
  std::unique_ptr<Simulator> simulator_;
  const Record* record_ = nullptr;
  RowPlace place_;
  std::size_t rows_ = 0;
  std::vector<std::vector<std::size_t>> tables_;      ///< Beneath each node.
  std::vector<std::pair<Millis, RowPlace>> raisers_;  ///< By table.
  std::optional<std::string> failure_;
  Step failed_step_;
};

}  // namespace tidemark
