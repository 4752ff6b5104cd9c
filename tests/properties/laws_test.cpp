#include "properties/laws/laws.hpp"

#include <algorithm>

#include "io/files.hpp"
#include "properties/features.hpp"
#include "sim/simulator.hpp"
#include "sql/compile.hpp"
#include "tests/catch.hpp"

using namespace tidemark;

namespace {

constexpr Millis law_origin = 1'767'225'600'000;

Value at_second(double second) { return Value::timestamp(law_origin + static_cast<Millis>(second * 1000)); }

/// A query over the rows (a, 1), (a, 2) and so on at the given seconds, with the right answer to spoil.
struct Subject {
  Subject(const std::string& query, const std::vector<double>& seconds, const std::string& lag = "0")
      : plan(compile("CREATE TABLE t (k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '" +
                     lag + "' SECOND);" + query)) {
    for (const double second : seconds)
      steps.push_back({.row = {Value::text("a"), Value::integer(std::ssize(steps) + 1), at_second(second)}});
    steps.push_back({.kind = Step::End});
    answer = simulate(plan, steps);
  }

  Outcome::Kind outcome(std::string_view law, const Answer* in_order = nullptr) const {
    const Ruling ruling = judge(plan, steps, answer, Observed::EveryStep);
    return std::ranges::find(laws(), law, &Law::name)
        ->test({plan, steps, answer, Observed::EveryStep, &ruling, in_order})
        .kind;
  }

  /// The law holds on the right answer, and breaks once `spoil` has been at its changes.
  void catches(std::string_view law, const std::function<void(std::vector<Change>&)>& spoil) const {
    CAPTURE(law);
    CHECK(outcome(law) == Outcome::Held);
    Subject wrong = *this;
    spoil(wrong.answer.changelog);
    CHECK(wrong.outcome(law) == Outcome::Broken);
  }

  Plan plan;
  std::vector<Step> steps;
  Answer answer;
};

enum WindowedColumn { StartColumn, EndColumn, TimeColumn, CountColumn };

std::string counted_in(const std::string& function, const std::string& lengths,
                       const std::string& having = "") {
  return "SELECT window_start, window_end, window_time, COUNT(*) FROM " + function +
         "(TABLE t, DESCRIPTOR(ts), " + lengths + ") GROUP BY window_start, window_end, window_time " +
         having;
}

const std::string ten_seconds = "INTERVAL '10' SECOND";
const std::string five_and_ten = "INTERVAL '5' SECOND, " + ten_seconds;

void count_one_more(std::vector<Change>& changes) {
  changes[0].row[CountColumn] = Value::integer(changes[0].row[CountColumn].integer() + 1);
}

}  // namespace

TEST_CASE("the laws of TUMBLE and HOP hold with late rows, and catch wrong answers", "[properties]") {
  const Subject tumble(counted_in("TUMBLE", ten_seconds), {1, 9.999, 3, 12});
  tumble.catches("matches-model", count_one_more);
  tumble.catches("tumble-count", count_one_more);
  tumble.catches("window-time",
                 [](auto& changes) { changes[0].row[TimeColumn] = changes[0].row[EndColumn]; });
  tumble.catches("window-once", [](auto& changes) { changes.push_back(changes.back()); });
  tumble.catches("window-once", [](auto& changes) { changes[0].op = Op::UpdateAfter; });
  const Subject regrouped(
      "SELECT ws, we, COUNT(*) FROM (SELECT window_start AS ws, window_end AS we FROM SESSION(TABLE t "
      "PARTITION BY v, DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY window_start, window_end, v) GROUP BY "
      "ws, we",
      {1, 1});
  CHECK(regrouped.outcome("window-once") == Outcome::Inapplicable);
  tumble.catches("never-early", [](auto& changes) { changes[0].step = 0; });
  Subject(counted_in("HOP", five_and_ten), {1, 6, 4, 12, 2}).catches("hop-count", count_one_more);
}

TEST_CASE("the laws of CUMULATE catch wrong answers", "[properties]") {
  const Subject cumulate(counted_in("CUMULATE", five_and_ten), {1, 2, 6, 3, 11, 4});
  cumulate.catches("cumulate-grows", [](auto& changes) { changes[1].row[CountColumn] = Value::integer(1); });
  cumulate.catches("cumulate-ends-as-tumble",
                   [](auto& changes) { changes[1].row[CountColumn] = Value::integer(3); });
}

TEST_CASE("the laws of SESSION catch wrong answers", "[properties]") {
  const Subject sessions(counted_in("SESSION", ten_seconds), {0, 10, 20.001});
  sessions.catches("session-bounds", [](auto& changes) { changes[0].row[StartColumn] = at_second(1); });
  sessions.catches("session-bounds", [](auto& changes) { changes[0].row[EndColumn] = at_second(21); });
  sessions.catches("session-splits", [](auto& changes) {
    changes[0].row[EndColumn] = changes[1].row[EndColumn];
    changes.pop_back();
  });
}

TEST_CASE("a session that has closed splits at exactly one gap", "[properties]") {
  Subject sessions(
      "CREATE VIEW kept AS SELECT * FROM t WHERE v <> 2;"
      "SELECT window_start, window_end, COUNT(*) FROM SESSION(TABLE kept, "
      "DESCRIPTOR(ts), " +
          ten_seconds + ") GROUP BY window_start, window_end",
      {0, 9.999, 10});
  REQUIRE(sessions.answer.changelog.size() == 2);
  sessions.catches("session-splits", [](auto& changes) {
    changes[0].row[EndColumn] = changes[1].row[EndColumn];
    changes.pop_back();
  });
}

TEST_CASE("the laws of changelogs and rankings catch wrong answers", "[properties]") {
  const Subject top(
      "SELECT k, v FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v DESC) AS rn FROM t) WHERE rn "
      "<= 2",
      {0, 0, 0});
  top.catches("retracts-present", [](auto& changes) { changes.erase(changes.begin()); });
  top.catches("top-n-holds", [](auto& changes) { changes.resize(2); });
}

TEST_CASE("disorder 2 ms below the lag must not change the last table", "[properties]") {
  const Subject shuffled(counted_in("TUMBLE", ten_seconds), {11, 9.002}, "2");
  Answer in_order = simulate(shuffled.plan, in_time_order(shuffled.plan, shuffled.steps).value());
  CHECK(shuffled.outcome("ignores-disorder", &in_order) == Outcome::Held);
  in_order.changelog.pop_back();
  CHECK(shuffled.outcome("ignores-disorder", &in_order) == Outcome::Broken);

  for (const Subject& exempt : {Subject(counted_in("TUMBLE", ten_seconds), {11, 9.001}, "2"),
                                Subject("SELECT FIRST_VALUE(v) FROM t", {2, 1}, "5"),
                                Subject("SELECT v FROM t ORDER BY k LIMIT 1", {2, 1}, "5")})
    CHECK_FALSE(in_time_order(exempt.plan, exempt.steps));
}

TEST_CASE("a law keeps to its precondition", "[properties]") {
  CHECK(Subject(counted_in("TUMBLE", ten_seconds, "HAVING COUNT(*) > 1"), {1}).outcome("tumble-count") ==
        Outcome::Inapplicable);
  CHECK(Subject(counted_in("SESSION", ten_seconds), {30, 1}).outcome("session-splits") ==
        Outcome::Inapplicable);
  const std::string falling =
      "SELECT window_start, window_end, SUM(-v) FROM CUMULATE(TABLE t, DESCRIPTOR(ts), " + five_and_ten +
      ") GROUP BY window_start, window_end";
  CHECK(Subject(falling, {1, 6}).outcome("cumulate-grows") == Outcome::Inapplicable);
}

TEST_CASE("the manual has the tables of laws and features that the code has", "[properties]") {
  INFO(laws_markdown());
  CHECK(read_text("docs/laws.md").contains(laws_markdown()));
  std::string features;
  for (const auto& [name, meaning] : all_features())
    ((features += "| `") += name).append("` | ").append(meaning) += " |\n";
  INFO(features);
  CHECK(read_text("docs/checking.md").contains(features));
}
