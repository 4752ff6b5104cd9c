// Engines with one fault each, which `check` must catch, and engines that differ only legally.
#pragma once

#include <functional>

#include "properties/engine.hpp"

namespace tidemark {

using Steps = std::vector<Step>;
using Answering = std::function<Answer(const Plan&, const Steps&)>;

struct Mutant {
  std::string name;
  Answering answer;
};

/// Those that evaluate window aggregates in their own way.
std::vector<Mutant> window_mutants();
/// That evaluator with no fault.
Answering sound_windows();
/// Those that change the plan, the steps or the answer around the simulator.
std::vector<Mutant> rewriting_mutants();
std::vector<Mutant> legal_variants();

class MutantEngine : public Engine {
 public:
  explicit MutantEngine(Answering answer, EngineInfo info = {.name = "mutant", .version = "1"})
      : answer_(std::move(answer)), info_(std::move(info)) {}

  const EngineInfo& info() const override { return info_; }

  std::vector<Reply> run(std::span<const Case> cases) override {
    std::vector<Reply> replies;
    for (const Case& item : cases) {
      try {
        replies.push_back({.answer = answer_(*item.plan, item.steps), .observes = info_.observes});
      } catch (const QueryFailure& error) {
        replies.push_back({.answer = {.fails = error.what()}});
      } catch (const NotModelled& error) {
        replies.push_back({.kind = Reply::Unsupported, .message = error.what()});
      }
    }
    return replies;
  }

 private:
  Answering answer_;
  EngineInfo info_;
};

}  // namespace tidemark
