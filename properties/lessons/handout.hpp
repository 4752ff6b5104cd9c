// The text files of a variant: those that the student gets, and those that the teacher keeps.
#pragma once

#include "properties/lessons/marking.hpp"

namespace tidemark::lessons {

constexpr std::string_view prediction_page = "predict.html";

/// TASK.md, the data, the starters and a blank report.
Files student_files(const Variant& variant);

/// A submission that gets full marks, with the data beside it so that its scripts run.
Files solution_files(const Variant& variant);

std::string answer_key(const Variant& variant);

/// The question's script, with its task in a comment.
std::string starter_text(const Question& question);

/// What Flink would print for the script.
std::string printed_output(const Variant& variant, const Script& script, const WrongRule* rule = nullptr);

/// "the sum of cnt in tumble".
std::string figure_meaning(const Lesson& lesson, const Figure& figure);

}  // namespace tidemark::lessons
