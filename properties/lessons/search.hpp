// Finding rows that show what a lesson asks for. The search draws believable rows at round times, and redraws
// one at a time for as long as that leaves no more unmet.
#pragma once

#include <functional>

#include "properties/generate/dice.hpp"
#include "properties/lessons/lesson.hpp"

namespace tidemark::lessons {

/// Rows of the lesson's kind, which need not show anything.
Rows believable_rows(const Lesson& lesson, const DataShape& shape, Dice& dice);

/// What the rows fail to show, in words. Besides the lesson's conditions, every answer must have rows, a
/// prediction must have one right answer, and each mistake must give an answer of its own.
std::vector<std::string> shortcomings(const Lesson& lesson, const Rows& rows);

/// As few of the rows as still have `property`.
Rows fewest_rows(const Plan& plan, Rows rows, const std::function<bool(const Rows&)>& property);

/// Makes variants of equal difficulty: all have as many rows, meet the same conditions, and have as many rows
/// in each predicted answer.
class VariantMaker {
 public:
  /// The lesson must outlive it. This and `variant` throw BadInput if no stream is found.
  explicit VariantMaker(const Lesson& lesson);

  Rows variant(std::uint64_t seed, std::uint64_t number) const;

 private:
  Rows search(Dice dice) const;

  const Lesson& lesson_;
  DataShape shape_;
  std::vector<std::optional<std::size_t>> answer_rows_;  ///< By question.
};

}  // namespace tidemark::lessons
