// Marking what a student handed in. Only the lesson and its rows decide: nothing is taken on the student's
// word.
#pragma once

#include <functional>
#include <map>

#include "properties/lessons/outcome.hpp"

namespace tidemark::lessons {

/// One student's exercise.
struct Variant {
  const Lesson& lesson;
  Rows rows;
};

/// The bytes of files, by name.
using Files = std::map<std::string, std::string>;

constexpr std::string_view answers_file = "answers.json";
constexpr std::string_view report_file = "report.json";

struct Mark {
  enum Verdict { Right, Wrong, Missing, NeedsTeacher };

  Verdict verdict = Right;
  std::string feedback;
  std::string item;  ///< The name of a question or a figure. Each is worth one mark.
};

struct Limits {
  std::uint64_t seconds = 20;  ///< Of processor time, for each file.
  std::uint64_t megabytes = 1024;
};

/// The names of the files that can earn marks.
std::vector<std::string> marked_files(const Lesson& lesson);

/// Whether the bytes are this text, however they were saved.
bool is_unchanged(std::string_view bytes, std::string_view text);

/// A mark for each question, then for each figure of the report.
std::vector<Mark> mark_files(const Variant& variant, const Files& files, const Limits& limits);

// The parts of that. They take bytes, and throw NotModelled for what only a teacher can judge.

Mark mark_query(const Variant& variant, const Question& question, std::string_view bytes);
Mark mark_output(const Variant& variant, const Question& question, std::string_view bytes);

/// Runs `work` in a child process. One that passes a limit gets the verdict `overrun`.
Mark confined(const std::function<Mark()>& work, const Limits& limits, Mark::Verdict overrun);

}  // namespace tidemark::lessons
