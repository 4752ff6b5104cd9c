#include "properties/trial.hpp"

#include "sim/simulator.hpp"
#include "sql/compile.hpp"
#include "tests/catch.hpp"

using namespace tidemark;

namespace {

Sample trial_sample(const std::string& sql, std::vector<Step> steps) {
  Sample sample;
  sample.sql = sql;
  sample.plan = std::make_shared<const Plan>(compile(sql));
  steps.push_back({.kind = Step::End});
  return with_steps(sample, std::move(steps));
}

/// The verdict on an engine that emits the result of one row of `t` at once, or else nothing at all.
Verdict verdict_on_haste(const std::string& query, bool emits = true) {
  const Sample sample = trial_sample(
      "CREATE TABLE t (ts TIMESTAMP(3), WATERMARK FOR ts AS ts);"
      "CREATE TABLE u (ts TIMESTAMP(3), WATERMARK FOR ts AS ts);" +
          query,
      {{.row = {Value::timestamp(1000)}}});
  Reply reply{.answer = simulate(*sample.plan, sample.steps)};
  REQUIRE(reply.answer.changelog.size() == 1);
  reply.answer.changelog[0].step = 0;
  if (!emits) reply.answer.changelog.clear();
  return examine(sample, reply, nullptr, {}).verdict;
}

std::string left_window_join(const std::string& function, const std::string& selected) {
  const auto windows = [&](const std::string& table) {
    return "(SELECT window_start AS ws, window_end AS we FROM " + function + "(TABLE " + table +
           ", DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY window_start, window_end)";
  };
  return "SELECT " + selected + " FROM " + windows("t") + " AS l LEFT JOIN " + windows("u") +
         " AS r ON l.ws = r.ws AND l.we = r.we";
}

}  // namespace

TEST_CASE("an outer join that a planner may remove raises no alarm", "[properties]") {
  CHECK(verdict_on_haste(left_window_join("TUMBLE", "l.ws")) == Verdict::Undecided);
  CHECK(verdict_on_haste(left_window_join("TUMBLE", "l.ws, r.ws")) == Verdict::Wrong);
  const std::string interval_join = " FROM t LEFT JOIN u ON t.ts BETWEEN u.ts AND u.ts + INTERVAL '1' SECOND";
  CHECK(verdict_on_haste("SELECT DISTINCT t.ts" + interval_join) == Verdict::Undecided);
  CHECK(verdict_on_haste("SELECT t.ts" + interval_join) == Verdict::Wrong);
}

TEST_CASE("a join of cascaded windows raises no alarm", "[properties]") {
  CHECK(verdict_on_haste(
            "CREATE VIEW ends AS SELECT window_time AS wt FROM TUMBLE(TABLE u, DESCRIPTOR(ts), INTERVAL '1' "
            "SECOND) "
            "GROUP BY window_start, window_end, window_time;"
            "SELECT r.wt FROM (SELECT * FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' SECOND)) AS l "
            "LEFT JOIN (SELECT * FROM TUMBLE(TABLE ends, DESCRIPTOR(wt), INTERVAL '1' SECOND)) AS r "
            "ON l.window_start = r.window_start AND l.window_end = r.window_end") == Verdict::Undecided);
}

TEST_CASE("a join of sessions is held to its last table", "[properties]") {
  CHECK(verdict_on_haste(left_window_join("SESSION", "l.ws, r.ws")) == Verdict::Passed);
  CHECK(verdict_on_haste(left_window_join("SESSION", "l.ws, r.ws"), false) == Verdict::Wrong);
}

TEST_CASE("a batch may hide a failure on a row that is taken back", "[properties]") {
  const Sample sample =
      trial_sample("CREATE TABLE t (v INT) WITH ('changelog-mode' = 'I,UB,UA,D'); SELECT 1 / v FROM t",
                   {{.row = {Value::integer(0)}}, {.op = Op::Delete, .row = {Value::integer(0)}}});
  CHECK(examine(sample, {.observes = Observed::LastTable}, nullptr, {}).verdict == Verdict::Undecided);
  CHECK(examine(sample, {}, nullptr, {}).verdict == Verdict::Wrong);
}

TEST_CASE("under mini-batch, keep-first deduplication takes a late row", "[properties]") {
  const auto verdict = [](const std::string& batching) {
    const Row late = {Value::timestamp(1000)};
    const Sample sample = trial_sample(
        "SET 'table.exec.mini-batch.enabled' = '" + batching +
            "'; CREATE TABLE t (ts TIMESTAMP(3), WATERMARK FOR ts AS ts);"
            "SELECT ts FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY ts) AS rn FROM t) WHERE rn = 1",
        {{.row = {Value::timestamp(2000)}}, {.row = late}});
    Reply reply{.observes = Observed::LastTable};
    reply.answer.changelog = {{2, Op::Insert, late}};
    return examine(sample, reply, nullptr, {}).verdict;
  };
  CHECK(verdict("true") == Verdict::Passed);
  CHECK(verdict("false") == Verdict::Wrong);
}

TEST_CASE("under mini-batch, an operator's results arrive in any order", "[properties]") {
  const auto verdict = [](const std::string& batching) {
    const Row second = {Value::integer(2)};
    const Sample sample = trial_sample(
        "SET 'table.exec.mini-batch.enabled' = '" + batching +
            "'; CREATE TABLE t (v INT, pt AS PROCTIME()); CREATE VIEW firsts AS SELECT v, pt FROM "
            "(SELECT *, ROW_NUMBER() OVER (PARTITION BY v ORDER BY pt) AS rn FROM t) WHERE rn = 1;"
            "SELECT v FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY pt) AS rn FROM firsts) WHERE rn = 1",
        {{.row = {Value::integer(1)}}, {.row = second}});
    Reply reply{.observes = Observed::LastTable};
    reply.answer.changelog = {{2, Op::Insert, second}};
    return examine(sample, reply, nullptr, {}).verdict;
  };
  CHECK(verdict("true") == Verdict::Undecided);
  CHECK(verdict("false") == Verdict::Wrong);
}
