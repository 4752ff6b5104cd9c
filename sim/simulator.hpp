// The incremental evaluator: the model's tables, as Flink's changelog, keeping only live state.
#pragma once

#include <memory>
#include <span>

#include "sim/observer.hpp"

namespace tidemark {

/// What an operator holds at some moment.
struct OperatorState {
  const Node* node = nullptr;
  Millis watermark = no_watermark;  ///< Of its input.
  std::size_t entries = 0;          ///< The rows and groups that it keeps.
  std::size_t waiting_rows = 0;     ///< Of those, rows outside windows that wait for time to move on.
  std::vector<Span> open_windows;   ///< Those that hold rows. Each key's session is a window of its own.
};

class Simulator {
 public:
  /// Both must outlive the simulator.
  Simulator(const Plan& plan, Observer& observer);
  ~Simulator();

  /// Plays the next step. Throws QueryFailure, BadInput or NotModelled, after which the replay is over.
  void play(const Step& step);

  /// Whether some state is so large that `expect` saves time.
  bool wants_hints() const;
  /// Says that the step will be played `lookahead` steps from now. That changes no result.
  void expect(const Step& step);
  static constexpr std::size_t lookahead = 48;

  /// The watermark of a table that the query reads.
  Millis watermark(std::size_t table) const;
  /// By Node::id.
  std::vector<OperatorState> state() const;

 private:
  class Job;
  std::unique_ptr<Job> job_;
};

/// Plays all the steps. A QueryFailure becomes the answer's `fails`.
Answer simulate(const Plan& plan, std::span<const Step> steps);

}  // namespace tidemark
