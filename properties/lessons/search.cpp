#include "properties/lessons/search.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/files.hpp"
#include "properties/generate/rows.hpp"
#include "properties/lessons/conditions.hpp"
#include "properties/lessons/outcome.hpp"
#include "properties/shrink/smaller.hpp"

namespace tidemark::lessons {
namespace {

enum Purpose : std::uint64_t { ForPattern = 700, ForVariant };

/// Rows in the making. Each arrives some time after its own.
class Sketch {
 public:
  Sketch(const Lesson& lesson, const DataShape& shape, Dice& dice)
      : lesson_(lesson), shape_(shape), dice_(dice), maker_(*lesson.browse.plan, dice) {
    for (std::size_t table = 0; table < shape.rows.size(); ++table)
      for (std::size_t i = 0; i < shape.rows[table]; ++i) strokes_.push_back(stroke(table, any_time()));
  }

  /// Draws one row again, in whole or in part.
  void redraw() {
    changed_ = dice_.below(strokes_.size());
    before_ = strokes_[changed_];
    strokes_[changed_] = stroke(before_.step.table, dice_.percent(70) ? any_time() : before_.time);
  }
  void undo() { strokes_[changed_] = before_; }

  Rows rows() const {
    std::vector<const Stroke*> order;
    order.reserve(strokes_.size());
    for (const Stroke& each : strokes_) order.push_back(&each);
    std::ranges::stable_sort(order, {}, &Stroke::arrival);
    Rows rows;
    std::vector<std::int64_t> serials(shape_.rows.size());
    for (const Stroke* each : order) {
      Step& step = rows.emplace_back(each->step);
      ++serials[step.table];
      for (std::size_t i = 0; i < step.row.size(); ++i)
        if (shape_.values[step.table][i].serial) step.row[i] = Value::integer(serials[step.table]);
    }
    return rows;
  }

 private:
  struct Stroke {
    Step step;
    Millis time = 0;
    Millis arrival = 0;
  };

  /// On a fine grid, chance alone would seldom put a row on a window's edge.
  Millis any_time() {
    const Millis time = shape_.start + shape_.grid * dice_.between(0, shape_.span / shape_.grid - 1);
    const Plan* plan = lesson_.questions[dice_.below(lesson_.questions.size())].solution.plan.get();
    const Edges edges = plan != nullptr && dice_.percent(4) ? edges_of(*plan) : Edges();
    const Millis edge =
        edges.grids.empty() ? time : nearest_edge(dice_.pick(edges.grids), time, plan->settings);
    return edge >= shape_.start && edge < shape_.start + shape_.span ? edge : time;
  }

  Stroke stroke(std::size_t table, Millis time) {
    Row row = maker_.row(table, time);
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (const std::vector<Value>& choices = shape_.values[table][i].choices; !choices.empty())
        row[i] = dice_.pick(choices);
      else if (lesson_.tables()[table].columns[i].type.is_timestamp())
        row[i] = Value::timestamp(time);
    }
    const Millis delay = dice_.percent(30) ? dice_.between(0, shape_.disorder) : 0;
    return {{.table = table, .row = std::move(row)}, time, time + delay};
  }

  const Lesson& lesson_;
  const DataShape& shape_;
  Dice& dice_;
  RowMaker maker_;
  std::vector<Stroke> strokes_;
  std::size_t changed_ = 0;
  Stroke before_;
};

/// What is unmet. A lack that is further from being met is there more than once.
using Lacks = std::vector<std::string>;

void add_mistake_lacks(const Lesson& lesson, const Question& question, const Rows& rows, Outcome right,
                       Lacks& lacks) {
  std::vector<Outcome> seen = {std::move(right)};
  for (const Mistake& mistake : question.mistakes) {
    Outcome wrong = outcome_of(lesson, question, mistake.script, rows, mistake.rule);
    if (std::ranges::any_of(seen, [&](const Outcome& other) { return same_outcome(question, other, wrong); }))
      lacks.push_back(fmt::format("{}: an answer of its own for mistake {} (\"{}\")", question.name,
                                  seen.size(), excerpt(mistake.says, 50)));
    seen.push_back(std::move(wrong));
  }
}

void add_lacks(const Lesson& lesson, const Question& question, std::optional<std::size_t> answer_rows,
               const Rows& rows, Lacks& lacks) {
  if (question.asks == Question::Verdict) return;
  const auto lack = [&](std::string_view what, std::size_t weight = 1) {
    lacks.insert(lacks.end(), weight, fmt::format("{}: {}", question.name, what));
  };
  Outcome right = outcome_of(lesson, question, question.solution, rows);
  if (right.stops) return lack("a result, since the query stops: " + *right.stops, rows.size() + 100);
  const std::size_t size = right.rows.size();
  if (answer_rows)
    lack("an answer of " + counted(*answer_rows, "row"),
         std::max(size, *answer_rows) - std::min(size, *answer_rows));
  if (!answer_rows && size == 0) lack("an answer that has rows");
  const std::vector<Step> steps = steps_of(lesson, *question.solution.plan, rows, question.open);
  if (question.kind == Question::Predict && has_ties(question.solution, steps))
    lack("one right answer, with no tie in a ranking");
  for (const Condition* condition : question.shows)
    if (!condition->holds(question.solution, steps)) lack(condition->meaning);
  add_mistake_lacks(lesson, question, rows, std::move(right), lacks);
}

/// It stops looking once there are more than `most`.
Lacks lacks_of(const Lesson& lesson, const std::vector<std::optional<std::size_t>>& answer_rows,
               const Rows& rows, std::size_t most) {
  Lacks lacks;
  if (!lesson.data.late)
    lacks.assign(std::ranges::count_if(moments_of(*lesson.browse.plan, rows), is_behind),
                 "that no row is behind the watermark");
  for (std::size_t i = 0; i < lesson.questions.size() && lacks.size() <= most; ++i)
    add_lacks(lesson, lesson.questions[i], answer_rows.empty() ? std::nullopt : answer_rows[i], rows, lacks);
  return lacks;
}

constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

Lacks once_each(Lacks lacks) {
  lacks.erase(std::ranges::unique(lacks).begin(), lacks.end());
  return lacks;
}

}  // namespace

Rows believable_rows(const Lesson& lesson, const DataShape& shape, Dice& dice) {
  return Sketch(lesson, shape, dice).rows();
}

std::vector<std::string> shortcomings(const Lesson& lesson, const Rows& rows) {
  return once_each(lacks_of(lesson, {}, rows, any_number));
}

Rows fewest_rows(const Plan& plan, Rows rows, const std::function<bool(const Rows&)>& property) {
  Sample sample;
  sample.plan = std::make_shared<const Plan>(plan);
  sample.steps = std::move(rows);
  sample.steps.push_back({.kind = Step::End});
  const auto rows_of = [](const Sample& any) { return Rows(any.steps.begin(), any.steps.end() - 1); };
  std::size_t budget =
      40'000;  // Rows to replay. Only a fault that takes hundreds of rows to show uses it up.
  for (bool shrank = true; shrank;) {
    shrank = false;
    for (const Candidate& candidate : fewer_steps(sample)) {
      if (budget < sample.steps.size()) break;
      budget -= sample.steps.size();
      std::optional<Sample> smaller = candidate();
      shrank = smaller && property(rows_of(*smaller));
      if (!shrank) continue;
      sample = std::move(*smaller);
      break;
    }
  }
  return rows_of(sample);
}

VariantMaker::VariantMaker(const Lesson& lesson) : lesson_(lesson), shape_(lesson.data) {
  if (shape_.rows.empty()) {
    constexpr std::size_t plenty = 14;
    constexpr std::size_t fewest = 6;
    shape_.rows.assign(lesson.tables().size(), plenty);
    Plan all_tables = *lesson.browse.plan;
    for (Table& table : all_tables.tables) table.scanned = true;
    const Rows needed = fewest_rows(all_tables, search({0, ForPattern, 0}),
                                    [&](const Rows& rows) { return lacks_of(lesson, {}, rows, 0).empty(); });
    for (std::size_t table = 0; table < shape_.rows.size(); ++table)
      shape_.rows[table] = std::max<std::size_t>(std::ranges::count(needed, table, &Step::table) + 2,
                                                 fewest / shape_.rows.size());
  }
  for (const Question& question : lesson.questions) answer_rows_.push_back(question.answer_rows);

  // Where the lesson does not say how long a predicted answer is, a first variant settles it for all.
  const auto is_unsettled = [](const Question& question) {
    return question.kind == Question::Predict && question.asks != Question::Verdict && !question.answer_rows;
  };
  if (std::ranges::none_of(lesson.questions, is_unsettled)) return;
  const Rows pattern = search({0, ForPattern, 1});
  for (std::size_t i = 0; i < lesson.questions.size(); ++i)
    if (const Question& question = lesson.questions[i]; is_unsettled(question))
      answer_rows_[i] = outcome_of(lesson, question, question.solution, pattern).rows.size();
}

Rows VariantMaker::variant(std::uint64_t seed, std::uint64_t number) const {
  return search({seed, ForVariant, number});
}

Rows VariantMaker::search(Dice dice) const {
  constexpr std::size_t redraws = 400;
  constexpr std::size_t budget = 600'000;  // Rows to replay.
  Lacks fewest;
  for (std::size_t spent = 0; spent < budget;) {
    Sketch sketch(lesson_, shape_, dice);
    Rows rows = sketch.rows();
    Lacks lacks = lacks_of(lesson_, answer_rows_, rows, any_number);
    for (std::size_t i = 0; i < redraws && !lacks.empty(); ++i, spent += rows.size()) {
      sketch.redraw();
      Rows other = sketch.rows();
      if (Lacks others = lacks_of(lesson_, answer_rows_, other, lacks.size());
          others.size() <= lacks.size()) {
        rows = std::move(other);
        lacks = std::move(others);
      } else {
        sketch.undo();
      }
    }
    if (lacks.empty()) return rows;
    if (fewest.empty() || lacks.size() < fewest.size()) fewest = std::move(lacks);
  }
  throw BadInput(
      fmt::format("found no stream that shows all that the lesson asks for; allow more rows, a longer span "
                  "or more disorder in its \"data\". The nearest lacks\n  {}",
                  fmt::join(once_each(fewest), "\n  ")));
}

}  // namespace tidemark::lessons
