// What a script makes of a lesson's rows, by Flink's rules or by a rule that students wrongly believe.
#pragma once

#include "properties/lessons/lesson.hpp"

namespace tidemark::lessons {

struct WrongRule {
  std::string_view name;
  std::string_view says;  ///< The feedback, unless the lesson words its own.
  Answer (*answer)(const Plan& plan, const std::vector<Step>& steps);
};

const std::vector<WrongRule>& wrong_rules();

/// As much of an answer as a question asks for, in the columns of that question.
struct Outcome {
  Bag rows;                          ///< In order, if the question asks for a sequence.
  bool retracts = false;             ///< It takes a row back, which the solution never does.
  std::optional<std::string> stops;  ///< Why it is refused or fails.
};

/// The solution's, behind one for the op if the question asks for changes.
std::vector<Column> answer_columns(const Question& question);

/// For each column of the question, its place among `names`: by name, or else in order.
/// Nothing if there are too few or too many.
std::optional<Columns> column_places(const Question& question, const std::vector<std::string>& names);

/// The value of `type` that is printed as `text`. If there is none it is the text itself, which equals none.
Value value_of_text(std::string_view text, const Type& type, const TimeZone& zone);

/// The lesson's table that a script's own declaration stands for: by its name, or else by its file's.
std::optional<std::size_t> source_of(const Lesson& lesson, const Table& table);

/// The rows as steps of `plan`. A clock, if it needs one, keeps up with their event times.
std::vector<Step> steps_of(const Lesson& lesson, const Plan& plan, const Rows& rows, bool open);

/// The script must have as many columns as the solution. Throws NotModelled.
Outcome outcome_of(const Lesson& lesson, const Question& question, const Script& script, const Rows& rows,
                   const WrongRule* rule = nullptr);

bool same_outcome(const Question& question, const Outcome& a, const Outcome& b);

/// Whether the result depends on how a ranking settles ties.
bool has_ties(const Script& script, const std::vector<Step>& steps);

/// Whether the script could give `claimed`, with its ties settled in any way.
bool could_give(const Lesson& lesson, const Question& question, const Script& script, const WrongRule* rule,
                const Rows& rows, const Outcome& claimed);

/// One of `verdicts`.
const std::string& verdict_on(const Script& script);

std::int64_t figure_of(const Figure& figure, const Outcome& outcome);

}  // namespace tidemark::lessons
