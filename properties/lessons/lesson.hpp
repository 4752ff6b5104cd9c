// A lesson: tables, what their rows look like, and questions with the mistakes that students make on them.
// docs/teaching.md describes its file.
#pragma once

#include <filesystem>
#include <memory>

#include "model/changelog.hpp"

namespace tidemark::lessons {

/// Inserts in the order of arrival. Their tables are numbered as the lesson's.
using Rows = std::vector<Step>;

struct Script {
  std::string setup;  ///< The SET and CREATE TABLE statements.
  std::string query;
  std::shared_ptr<const Plan> plan;   ///< Null if Flink refuses the query,
  std::optional<InvalidSql> refusal;  ///< for this reason.
  std::shared_ptr<const Plan>
      flipped;  ///< If a ranking can have ties: the plan that settles them the other way.

  std::string text() const { return setup + query; }
};

/// Throws NotModelled.
Script compiled(std::string setup, std::string query);

struct WrongRule;
struct Condition;

struct Mistake {
  Script script;
  const WrongRule* rule = nullptr;
  std::string verdict;      ///< The wrong one, if the question asks for a verdict.
  std::string flink_error;  ///< Part of the message with which Flink refuses the script.
  std::string says;
};

struct Question {
  enum Kind { Predict, Write, Fix };
  enum Asks { Table, Changes, Sequence, Verdict };

  std::string name;
  Kind kind = Predict;
  Asks asks = Table;
  std::string text;
  std::string why;    ///< Explains the right answer.
  bool open = false;  ///< The input does not end.
  Script solution;
  Script starter;
  std::vector<Mistake> mistakes;
  std::vector<const Condition*> shows;
  std::optional<std::size_t> answer_rows;
};

/// What a question that asks for a verdict can be answered with.
inline const std::vector<std::string> verdicts = {"append-only", "updating", "refused"};

/// One integer of report.json.
struct Figure {
  enum Kind { Count, Sum, Max };

  std::string name;
  std::size_t question = 0;
  Kind kind = Count;
  std::size_t column = 0;
};

/// What a column holds. With no choices and no serial numbers, it holds the row's time.
struct ColumnValues {
  bool serial = false;
  std::vector<Value> choices;
};

struct DataShape {
  std::vector<std::size_t> rows;  ///< For each table; none if the search is to find how many.
  Millis start = 0;
  Millis span = 0;
  Millis grid = 0;
  Millis disorder = 0;
  bool late = false;  ///< Rows may arrive behind the watermark.
  std::vector<std::vector<ColumnValues>> values;
};

struct Lesson {
  std::string text;  ///< Of its file.
  std::string title;
  std::string intro;
  Script browse;  ///< Declares the tables, and prints the first.
  DataShape data;
  std::vector<Question> questions;
  std::vector<Figure> report;

  const std::vector<Table>& tables() const { return browse.plan->tables; }
};

/// Throws BadInput, placed in `file`.
Lesson parse_lesson(std::string text, const std::string& file);

/// The text of a lesson file about the last query of somebody's script: to write it from `task`, or with none
/// to predict its output. Its conditions and mistakes are those that the query can show. Throws InvalidSql,
/// NotModelled or BadInput.
std::string lesson_from_script(std::string_view sql, const std::string& title, const std::string& task);

struct Topic {
  std::string name;
  std::filesystem::path file;
};

/// The files NUMBER-TOPIC.lesson.json of a folder, in order.
std::vector<Topic> topics_in(const std::filesystem::path& folder);

}  // namespace tidemark::lessons
