// The defining evaluator: slow, plain and never optimised. docs/semantics.md is its text.
#pragma once

#include <span>

#include "model/changelog.hpp"

namespace tidemark {

/// The answer by definition, as -D and +I: the differences between the tables after consecutive steps. Where
/// the result is unspecified it picks one. Throws BadInput for an impossible step, and NotModelled.
Answer define(const Plan& plan, std::span<const Step> steps);

/// What the model makes of somebody's answer.
struct Ruling {
  enum Kind {
    Legal,
    Illegal,
    Undecided,  ///< Too much is unspecified to tell.
  };

  Kind kind = Legal;
  bool had_choice = false;  ///< The case met something unspecified, so it may have several legal answers.
  std::size_t step = 0;     ///< If illegal: the first step that no legal run explains,
  Bag expected;             ///< a legal table after it,
  Bag actual;               ///< and the claimed one.
  std::string reason;       ///< If illegal or undecided, in words.
};

enum class Observed { EveryStep, LastTable };

/// Whether some way to settle all that is unspecified gives the tables of `claimed`, and fails if and only
/// if it does.
Ruling judge(const Plan& plan, std::span<const Step> steps, const Answer& claimed, Observed observed);

}  // namespace tidemark
