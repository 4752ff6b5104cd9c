// Reading a lesson's file. Every script in it is compiled at once, so that a slip is told with its place.
#include "properties/lessons/lesson.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "properties/lessons/conditions.hpp"
#include "properties/lessons/data_shape.hpp"
#include "properties/lessons/outcome.hpp"
#include "sql/compile.hpp"
#include "sql/lexer.hpp"

namespace tidemark::lessons {
namespace {

/// Says whether there was a ranking whose ties are left open.
bool flip_ties(Node& node) {
  auto* rank = node.as<Rank>();
  bool found = rank != nullptr && rank->ties == Rank::Unspecified;
  if (found) rank->ties = Rank::LastArrived;
  for (Node& input : node.inputs) found |= flip_ties(input);
  return found;
}

/// A string, or a list of them.
std::string joined(const Located& value, std::string_view separator) {
  if (value.json.is_string()) return value.text();
  std::vector<std::string> parts;
  for (const Located& item : value.items()) parts.push_back(item.text());
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string prose(const Located& owner, const std::string& key) {
  return owner.has(key) ? joined(owner[key], "\n\n") : "";
}

/// Such a name is safe in a file's name and in SQL.
void require_plain_name(const Located& place, const std::string& name) {
  const auto plain = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_' || byte == '-'; };
  if (name.empty() || name.size() > 60 || name[0] == '-' || !std::ranges::all_of(name, plain))
    place.refuse(fmt::format("the name '{}' may have only letters, digits, _ and -", excerpt(name)));
}

template <class Entry>
const Entry* entry_named(const Located& name, const std::vector<Entry>& entries, std::string_view what) {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const Entry& entry : entries) names.emplace_back(entry.name);
  return &entries[name.find(name.text(), names, what)];
}

Script compiled_at(const Located& place, std::string setup, std::string query) {
  try {
    return compiled(std::move(setup), std::move(query));
  } catch (const NotModelled& error) {
    place.refuse(error.what());
  }
}

void require_accepted(const Located& place, const Script& script) {
  if (script.refusal) place.refuse(fmt::format("Flink would refuse this: {}", script.refusal->what()));
}

std::string sql_name(const std::string& name) {
  return is_reserved(upper_ascii(name)) || name.contains('-') ? '`' + name + '`' : name;
}

Script read_tables(const Located& file) {
  std::string setup =
      "SET 'execution.runtime-mode' = 'streaming';\nSET 'sql-client.execution.result-mode' = 'tableau';\n";
  if (file.has("settings"))
    for (const auto& [key, value] : file["settings"].members())
      setup += fmt::format("SET '{}' = '{}';\n", key, fmt::join(split(value.text(), "'"), "''"));
  const auto tables = file["tables"].members();
  file["tables"].require(!tables.empty(), "at least one table");
  for (const auto& [name, elements] : tables) {
    require_plain_name(elements, name);
    setup += fmt::format(
        "\nCREATE TABLE {} (\n  {}\n) WITH ('connector' = 'filesystem', 'path' = '{}.csv', 'format' = "
        "'csv');\n",
        sql_name(name), joined(elements, ",\n  "), name);
  }
  Script browse = compiled_at(file["tables"], setup + '\n',
                              fmt::format("SELECT * FROM {};\n", sql_name(tables[0].first)));
  require_accepted(file["tables"], browse);
  if (browse.plan->tables.size() != tables.size())
    file["tables"].refuse("one of these tables is not modelled");
  for (const Table& table : browse.plan->tables)
    for (const InputColumn& column : table.columns)
      if (column.type.is_nested() || column.type.is_binary() || column.type.is_interval() || column.metadata)
        file["tables"][table.name].refuse(
            fmt::format("a lesson's rows are plain CSV, which cannot hold the column {}", column.name));
  return browse;
}

/// `base` with the "query" and then the "replace" of `edit`.
Script edited(const Script& base, const Located& edit) {
  std::string setup = base.setup;
  std::string query = edit.has("query") ? std::string(trim_blanks(joined(edit["query"], "\n")))
                                        : std::string(trim_blanks(base.query));
  query += query.ends_with(';') ? "\n" : ";\n";
  if (edit.has("replace")) {
    for (const auto& [old, replacement] : edit["replace"].members()) {
      if (old.empty() || !(setup + query).contains(old))
        edit["replace"].refuse(fmt::format("the script has no \"{}\"", excerpt(old)));
      for (std::string* text : {&setup, &query})
        *text = fmt::format("{}", fmt::join(split(*text, old), replacement.text()));
    }
  }
  return compiled_at(edit, std::move(setup), std::move(query));
}

Mistake read_mistake(const Located& given, const Question& question) {
  given.allow_only({"query", "replace", "rule", "verdict", "flink_error", "says"});
  Mistake mistake{edited(question.solution, given)};
  if (given.has("rule")) mistake.rule = entry_named(given["rule"], wrong_rules(), "rule");
  if (given.has("flink_error")) mistake.flink_error = given["flink_error"].text();
  mistake.says =
      mistake.rule != nullptr && !given.has("says") ? mistake.rule->says : joined(given["says"], " ");
  if (question.asks == Question::Verdict) {
    mistake.verdict = verdicts[given["verdict"].find(given["verdict"].text(), verdicts, "verdict")];
    if (mistake.verdict == verdict_on(question.solution))
      given["verdict"].refuse("this is the right verdict");
    return mistake;
  }
  if (mistake.rule == nullptr && mistake.script.text() == question.solution.text())
    given.refuse(R"(a mistake needs a "rule", a "replace" or a "query")");
  if (question.kind == Question::Predict) require_accepted(given, mistake.script);
  if (mistake.script.plan &&
      mistake.script.plan->root.columns.size() != question.solution.plan->root.columns.size())
    given.refuse("a mistake must give as many columns as the solution");
  return mistake;
}

void read_starter(const Located& given, const Lesson& lesson, Question& question) {
  if (question.kind == Question::Fix) {
    if (question.mistakes.empty() || question.mistakes[0].rule != nullptr)
      given.refuse("the first mistake is the query to be fixed, so it must be a wrong query");
    question.starter = question.mistakes[0].script;
  } else if (given.has("starter")) {
    given["starter"].allow_only({"query", "replace"});
    question.starter = edited(lesson.browse, given["starter"]);
  } else {
    question.starter = lesson.browse;
  }
  require_accepted(given, question.starter);
}

Question read_question(const Located& given, const Lesson& lesson) {
  given.allow_only({"name", "kind", "asks", "open", "text", "why", "query", "replace", "starter", "shows",
                    "answer_rows", "mistakes"});
  Question question{given["name"].text()};
  require_plain_name(given["name"], question.name);
  for (const Question& earlier : lesson.questions)
    if (lower_ascii(earlier.name) == lower_ascii(question.name))
      given["name"].refuse("two questions have this name");
  question.kind = static_cast<Question::Kind>(
      given["kind"].find(given["kind"].text(), {"predict", "write", "fix"}, "kind"));
  if (given.has("asks"))
    question.asks = static_cast<Question::Asks>(
        given["asks"].find(given["asks"].text(), {"table", "changes", "sequence", "verdict"}, "answer"));
  question.open = given.has("open") && given["open"].truth();
  if (question.kind != Question::Predict &&
      (question.open || question.asks == Question::Changes || question.asks == Question::Verdict))
    given.refuse("only a prediction can be open, or ask for changes or a verdict");
  question.text = joined(given["text"], "\n\n");
  question.why = prose(given, "why");
  if (given.has("answer_rows")) question.answer_rows = given["answer_rows"].count();

  const Located query = given["query"];
  question.solution = edited(lesson.browse, given);
  if (question.asks != Question::Verdict) require_accepted(query, question.solution);
  if (given.has("shows")) {
    require_accepted(query, question.solution);
    for (const Located& name : given["shows"].items())
      question.shows.push_back(entry_named(name, all_conditions(), "condition"));
  }
  if (given.has("mistakes"))
    for (const Located& mistake : given["mistakes"].items())
      question.mistakes.push_back(read_mistake(mistake, question));
  read_starter(given, lesson, question);
  return question;
}

Figure read_figure(const std::string& name, const Located& given, const Lesson& lesson) {
  given.allow_only({"of", "sum", "max"});
  require_plain_name(given, name);
  const Question* question = entry_named(given["of"], lesson.questions, "question");
  if (question->kind == Question::Predict)
    given["of"].refuse("a figure comes from a query that the student writes or fixes");
  Figure figure{name, static_cast<std::size_t>(question - lesson.questions.data())};
  if (!given.has("sum") && !given.has("max")) return figure;
  figure.kind = given.has("sum") ? Figure::Sum : Figure::Max;
  const Located column = given[given.has("sum") ? "sum" : "max"];
  const std::vector<Column>& columns = question->solution.plan->root.columns;
  figure.column = column.find(column.text(), names_of(columns), "column");
  column.require(columns[figure.column].type.is_integer(), "a column of integers");
  return figure;
}

void read_lesson(const Located& file, Lesson& lesson) {
  file["format"].require(file["format"].json == 1, "format 1");
  file.allow_only({"format", "title", "text", "settings", "tables", "data", "questions", "report"});
  lesson.title = file["title"].text();
  lesson.intro = prose(file, "text");
  lesson.browse = read_tables(file);
  for (const Located& question : file["questions"].items())
    lesson.questions.push_back(read_question(question, lesson));
  file["questions"].require(!lesson.questions.empty(), "at least one question");
  const Json nothing = Json::object();
  lesson.data = read_data_shape(file.has("data") ? file["data"] : Located{nothing, "/data"}, lesson);
  if (file.has("report"))
    for (const auto& [name, figure] : file["report"].members())
      lesson.report.push_back(read_figure(name, figure, lesson));
}

}  // namespace

Script compiled(std::string setup, std::string query) {
  Script script{std::move(setup), std::move(query)};
  try {
    // Tidemark computes it, but a lesson must not reward what Flink will not run.
    for (const Token& token : tokenize(script.text()))
      if (token.keyword == "PERCENTILE_CONT")
        throw InvalidSql("Flink has no PERCENTILE_CONT; write PERCENTILE(value, fraction)", token.where);
    Plan plan = compile(script.text());
    script.plan = std::make_shared<const Plan>(plan);
    if (flip_ties(plan.root)) script.flipped = std::make_shared<const Plan>(std::move(plan));
  } catch (const InvalidSql& error) {
    script.refusal = error;
  }
  return script;
}

Lesson parse_lesson(std::string text, const std::string& file) {
  Lesson lesson{std::move(text)};
  try {
    const Json json = parse_json(lesson.text);
    read_lesson({json, ""}, lesson);
  } catch (const BadJson& error) {
    throw file_error(file, error.what(), position_at(lesson.text, offset_of(error, lesson.text)));
  } catch (const BadInput& error) {
    throw file_error(file, error.what(), error.where);
  }
  return lesson;
}

std::vector<Topic> topics_in(const std::filesystem::path& folder) {
  constexpr std::string_view ending = ".lesson.json";
  std::vector<Topic> topics;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::string name = entry.path().filename();
    if (!name.ends_with(ending)) continue;
    name.resize(name.size() - ending.size());
    topics.push_back({name.erase(0, name.find_first_not_of("0123456789-")), entry.path()});
  }
  std::ranges::sort(topics, {}, &Topic::file);
  return topics;
}

}  // namespace tidemark::lessons
