#include "io/scenario.hpp"
#include "model/model.hpp"
#include "sql/compile.hpp"
#include "tests/catch.hpp"

using namespace tidemark;

namespace {

Step pair_step(const char* key, int value) { return {.row = {Value::text(key), Value::integer(value)}}; }

/// The ruling on a one-column answer that ends up with these values.
Ruling::Kind ruling_on(const std::string& query, const std::vector<Step>& steps,
                       const std::vector<const char*>& values) {
  const Plan plan = compile(
      "CREATE TABLE t (k STRING, v INT); CREATE VIEW sums AS SELECT k, SUM(v) AS v FROM t GROUP BY k;" +
      query);
  Answer claimed;
  for (const char* value : values)
    claimed.changelog.push_back({steps.size() - 1, Op::Insert, {Value::text(value)}});
  return judge(plan, steps, claimed, Observed::LastTable).kind;
}

const std::vector<Step> tied_pairs = {pair_step("a", 1), pair_step("b", 1), pair_step("c", 2)};

}  // namespace

TEST_CASE("any tied row may lead a ranking, but no other", "[model]") {
  const std::string query = "SELECT k FROM t ORDER BY v LIMIT 1";
  CHECK(ruling_on(query, tied_pairs, {"a"}) == Ruling::Legal);
  CHECK(ruling_on(query, tied_pairs, {"b"}) == Ruling::Legal);
  CHECK(ruling_on(query, tied_pairs, {"c"}) == Ruling::Illegal);
  CHECK(ruling_on(query, tied_pairs, {"a", "b"}) == Ruling::Illegal);
}

TEST_CASE("LISTAGG follows arrival, unless its rows change", "[model]") {
  CHECK(ruling_on("SELECT LISTAGG(k) FROM t", tied_pairs, {"a,b,c"}) == Ruling::Legal);
  CHECK(ruling_on("SELECT LISTAGG(k) FROM t", tied_pairs, {"c,a,b"}) == Ruling::Illegal);
  CHECK(ruling_on("SELECT LISTAGG(k) FROM sums", tied_pairs, {"c,a,b"}) == Ruling::Legal);
  CHECK(ruling_on("SELECT LISTAGG(k) FROM sums", tied_pairs, {"c,a"}) == Ruling::Illegal);
}

TEST_CASE("a search that is too large is undecided", "[model]") {
  std::vector<Step> steps;
  for (const char* key : {"a", "b", "c", "d", "e", "f", "g", "h"}) steps.push_back(pair_step(key, 1));
  CHECK(ruling_on("SELECT LISTAGG(k) FROM sums", steps, {"nonsense"}) == Ruling::Undecided);
}

TEST_CASE("a failure is legal only where the query fails", "[model]") {
  const Plan plan = compile("CREATE TABLE t (k STRING, v INT); SELECT 6 / v FROM t");
  const Answer failing{.changelog = {{0, Op::Insert, {Value::integer(3)}}}, .fails = "division by zero"};
  const std::vector<Step> by_zero = {pair_step("a", 2), pair_step("a", 0)};
  const std::vector<Step> by_one = {pair_step("a", 2), pair_step("a", 1)};
  CHECK(judge(plan, by_zero, failing, Observed::EveryStep).kind == Ruling::Legal);
  CHECK(judge(plan, by_one, failing, Observed::EveryStep).kind == Ruling::Illegal);
  CHECK(judge(plan, by_zero, {.changelog = failing.changelog}, Observed::EveryStep).kind == Ruling::Illegal);
}

TEST_CASE("answers that need a search are found legal", "[model]") {
  for (const Scenario& scenario : load_scenarios("tests/model/legal-answers.jsonl")) {
    const Plan plan = compile(scenario.sql);
    const Answer claimed = read_expectation(scenario, &plan, parse_type)->answer;
    const Answer own_pick = define(plan, read_steps(scenario, plan));
    CHECK(judge(plan, read_steps(scenario, plan), claimed, Observed::EveryStep).kind == Ruling::Legal);
    CHECK_FALSE(same_bag(last_table(claimed), last_table(own_pick)));
  }
}
