// Named laws that any engine's answer must obey. All but the first are checked without either evaluator:
// they know only the input, and which rows were on time. docs/laws.md is made from their table.
#pragma once

#include "model/model.hpp"

namespace tidemark {

struct Evidence {
  const Plan& plan;
  std::span<const Step> steps;
  const Answer& answer;
  Observed observed = Observed::EveryStep;
  const Ruling* ruling = nullptr;    ///< What the model makes of the answer, if it was asked.
  const Answer* in_order = nullptr;  ///< The same engine's answer to `in_time_order`, if there is one.
};

struct Outcome {
  enum Kind { Inapplicable, Held, Broken };

  Kind kind = Inapplicable;
  std::string complaint;  ///< How it is broken, in a sentence.
};

struct Law {
  std::string_view name;
  std::string_view applies;  ///< Its precondition.
  std::string_view says;
  std::string_view when_late;  ///< Its exact form when rows are late.
  Outcome (*test)(const Evidence&);
};

constexpr std::string_view model_law = "matches-model";

const std::vector<Law>& laws();

/// One for each of `laws()`.
std::vector<Outcome> test_laws(const Evidence& evidence);

/// The same rows sorted by event time, if they are not already and that must not change the last table.
std::optional<std::vector<Step>> in_time_order(const Plan& plan, std::span<const Step> steps);

/// The table of docs/laws.md.
std::string laws_markdown();

}  // namespace tidemark
