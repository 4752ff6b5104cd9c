// A submitted query is played beside the solution on many streams. It is right if no stream tells them apart,
// and it makes a listed mistake if none tells it from that. Its tables get the lesson's rows from memory, so
// no path that it names is ever opened.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "io/files.hpp"
#include "io/transcript.hpp"
#include "properties/generate/streams.hpp"
#include "properties/lessons/conditions.hpp"
#include "properties/lessons/feedback.hpp"
#include "properties/lessons/marking.hpp"
#include "properties/lessons/search.hpp"
#include "sql/lexer.hpp"

namespace tidemark::lessons {
namespace {

/// The streams that every submission meets. They do not depend on the student, but for the first.
class TestStreams {
 public:
  TestStreams(const Variant& variant, const Question& question, const Plan& submitted)
      : lesson_(variant.lesson), solution_(*question.solution.plan) {
    constexpr std::ptrdiff_t longest = 500;
    all.emplace_back(variant.rows.begin(),
                     variant.rows.begin() + std::min(std::ssize(variant.rows), longest));
    for (int i = 0; i < 150; ++i) add_believable(dice_.between(1, 16), dice_.pick({8, 4, 2, 1, 1}));
    for (int i = 0; i < 300; ++i) add_hostile(solution_);
    for (int i = 0; i < 150; ++i) add_hostile(submitted);  // These aim at its own constants and edges.
    for (const std::size_t rows : {60, 60, 60, 250}) add_believable(rows, dice_.pick({4, 1}));
  }

  std::vector<Rows> all;

 private:
  void add_believable(std::size_t rows, Millis crowding) {
    DataShape shape = lesson_.data;
    shape.rows.assign(lesson_.tables().size(),
                      (rows + lesson_.tables().size() - 1) / lesson_.tables().size());
    shape.span = std::max(shape.grid, shape.span / crowding);
    add(believable_rows(lesson_, shape, dice_));
  }

  void add_hostile(const Plan& plan) {
    Rows rows;
    for (Step& step : random_stream(plan, dice_, {})) {
      if (step.kind != Step::Change) continue;
      const Table& table = plan.tables[step.table];
      step.table = *source_of(lesson_, table);
      if (step.op != Op::Insert || !std::ranges::equal(table.columns, lesson_.tables()[step.table].columns,
                                                       {}, &InputColumn::type, &InputColumn::type))
        return;
      rows.push_back(std::move(step));
    }
    renumber(rows);
    if (is_fair(rows)) add(std::move(rows));
  }

  /// The task promises that serial numbers are present and distinct.
  void renumber(Rows& rows) const {
    std::set<std::tuple<std::size_t, std::size_t, std::int64_t>> taken;
    for (Step& step : rows) {
      for (std::size_t i = 0; i < step.row.size(); ++i) {
        if (!lesson_.data.values[step.table][i].serial) continue;
        std::int64_t number = step.row[i].is_null() ? 1 : std::max<std::int64_t>(step.row[i].integer(), 1);
        while (!taken.emplace(step.table, i, number).second) ++number;
        step.row[i] = Value::integer(number);
      }
    }
  }

  /// No lesson is about overflow, times before 1970, or the hour in which the clocks change.
  bool is_fair(const Rows& rows) const {
    const auto is_odd = [](const Value& value) {
      if (value.kind() == Value::Kind::Timestamp) return value.millis() < 365 * one_day;
      return value.kind() == Value::Kind::Integer &&
             value.integer() == std::numeric_limits<std::int32_t>::max();
    };
    return std::ranges::none_of(rows,
                                [&](const Step& step) { return std::ranges::any_of(step.row, is_odd); }) &&
           in_fixed_offset(solution_, moments_of(*lesson_.browse.plan, rows));
  }

  /// Late rows stay only where the lesson is about them.
  void add(Rows rows) {
    const std::vector<Moment> moments = moments_of(*lesson_.browse.plan, rows);
    Rows& kept = all.emplace_back();
    for (std::size_t i = 0; i < moments.size(); ++i)
      if (lesson_.data.late || !is_behind(moments[i])) kept.push_back(std::move(rows[i]));
  }

  const Lesson& lesson_;
  const Plan& solution_;
  Dice dice_{0, 710, 0};
};

/// A file that has only a query gets the starter's tables, on its first line so that lines keep their
/// numbers.
Script submitted_script(const Question& question, std::string text) {
  Script script = compiled("", std::move(text));
  if (script.plan && !script.plan->tables.empty()) return script;
  try {
    const std::vector<Token> tokens = tokenize(script.query);
    const auto declares = [](const Token& a, const Token& b) {
      return (a.keyword == "CREATE" || a.keyword == "TEMPORARY") && b.keyword == "TABLE";
    };
    if (std::ranges::adjacent_find(tokens, declares) != tokens.end()) return script;
  } catch (const InvalidSql&) {
    return script;
  }
  return compiled(fmt::format("{}", fmt::join(split(question.starter.setup, "\n"), " ")), script.query);
}

std::string table_complaint(const Lesson& lesson, const Plan& plan) {
  for (const Table& table : plan.tables) {
    if (!table.scanned) continue;
    const std::optional<std::size_t> source = source_of(lesson, table);
    if (!source)
      return fmt::format("It reads the table {}, which is not one of the lesson's.", excerpt(table.name));
    if (const std::size_t width = lesson.tables()[*source].columns.size(); width != table.columns.size())
      return fmt::format("It gives the table {} {}, but the file has {}.", excerpt(table.name),
                         counted(table.columns.size(), "stored column"), width);
  }
  return {};
}

class QueryMarker {
 public:
  QueryMarker(const Variant& variant, const Question& question, const Script& script)
      : lesson_(variant.lesson),
        question_(question),
        script_(script),
        streams_(TestStreams(variant, question, *script.plan).all) {}

  Mark mark() const {
    const auto differs = [&](const Rows& rows) { return tells_apart(question_.solution, nullptr, rows); };
    const auto telling = std::ranges::find_if(streams_, differs);
    if (telling == streams_.end())
      return {Mark::Right, fmt::format("It agrees with the solution on {} streams.", streams_.size())};

    const Rows rows = fewest_rows(*question_.solution.plan, *telling, differs);
    const Mistake* mistake = made_mistake(rows);
    const bool by_luck = telling != streams_.begin();
    return {
        Mark::Wrong,
        lines_of({mistake != nullptr ? mistake->says : diagnose_plan(*question_.solution.plan, *script_.plan),
                  by_luck ? "It is right on the rows you were given, but not on this stream:"
                          : "The smallest stream found that shows it:",
                  stream_text(lesson_, rows),
                  difference_text(question_, outcome_of(lesson_, question_, question_.solution, rows),
                                  outcome_of(lesson_, question_, script_, rows))})};
  }

 private:
  bool tells_apart(const Script& other, const WrongRule* rule, const Rows& rows) const {
    const Outcome claimed = outcome_of(lesson_, question_, script_, rows);
    try {
      // Where the other has no result either, there is nothing to be held to.
      return !could_give(lesson_, question_, other, rule, rows, claimed) &&
             !outcome_of(lesson_, question_, other, rows, rule).stops;
    } catch (const NotModelled&) {
      return false;
    }
  }

  /// A wrong rule is a way of thinking rather than a query, so it only has to explain the stream that is
  /// shown.
  const Mistake* made_mistake(const Rows& shown) const {
    for (const bool by_rule : {false, true}) {
      for (const Mistake& mistake : question_.mistakes) {
        if (!mistake.script.plan || (mistake.rule != nullptr) != by_rule) continue;
        const auto differs = [&](const Rows& rows) {
          return tells_apart(mistake.script, mistake.rule, rows);
        };
        if (!differs(shown) &&
            (by_rule ? !differs(streams_.front()) : std::ranges::none_of(streams_, differs)))
          return &mistake;
      }
    }
    return nullptr;
  }

  const Lesson& lesson_;
  const Question& question_;
  const Script& script_;
  std::vector<Rows> streams_;
};

}  // namespace

Mark mark_query(const Variant& variant, const Question& question, std::string_view bytes) {
  const Script script = submitted_script(question, saved_text(bytes));
  if (const std::optional<InvalidSql>& refusal = script.refusal) {
    const auto same = std::ranges::find_if(question.mistakes, [&](const Mistake& mistake) {
      return mistake.script.refusal && std::string_view(mistake.script.refusal->what()) == refusal->what();
    });
    return {
        Mark::Wrong,
        lines_of({same != question.mistakes.end() ? same->says : "",
                  fmt::format("Flink refuses this script{}: {}",
                              refusal->where.line > 0 ? fmt::format(" at line {}", refusal->where.line) : "",
                              excerpt(refusal->what(), 400))})};
  }
  if (const std::string complaint = table_complaint(variant.lesson, *script.plan); !complaint.empty())
    return {Mark::Wrong, complaint};
  if (const std::vector<std::string> names = names_of(script.plan->root.columns);
      !column_places(question, names))
    return {Mark::Wrong, lines_of({diagnose_plan(*question.solution.plan, *script.plan),
                                   columns_complaint(question, names),
                                   "The last query of the file is the one that counts."})};
  return QueryMarker(variant, question, script).mark();
}

}  // namespace tidemark::lessons
