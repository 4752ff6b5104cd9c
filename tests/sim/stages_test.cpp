// Holds the simulator to the model on shapes that generated cases are too small to reach.
#include <map>
#include <random>

#include "model/model.hpp"
#include "sim/simulator.hpp"
#include "sql/compile.hpp"
#include "tests/catch.hpp"

using namespace tidemark;

namespace {

/// Rows a second apart and up to half a minute behind, with unlike values, of which some are taken back.
std::vector<Step> long_stream(bool retracts) {
  std::minstd_rand random(3);  // The same rows in every run
  const auto below = [&](std::size_t limit) { return static_cast<std::int64_t>(random() % limit); };
  std::vector<Step> steps;
  Bag present;
  for (std::int64_t i = 0; i < 120; ++i) {
    present.push_back({Value::integer(below(2)), Value::integer(i * 37 % 127),
                       Value::timestamp(one_day + i * one_second - below(30'000))});
    steps.push_back({.row = present.back()});
    if (!retracts || below(3) > 0) continue;
    const auto gone = present.begin() + below(present.size());
    steps.push_back({.op = Op::Delete, .row = *gone});
    present.erase(gone);
  }
  steps.push_back({.kind = Step::End});
  return steps;
}

Plan over_long_stream(const std::string& query, bool retracts, int delay) {
  return compile("CREATE TABLE t (k INT, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '" +
                 std::to_string(delay) + "' SECOND)" +
                 (retracts ? " WITH ('changelog-mode' = 'I,UB,UA,D');" : ";") + query);
}

void check_over_long_stream(const std::string& query, bool retracts, int delay) {
  const Plan plan = over_long_stream(query, retracts, delay);
  const std::vector<Step> steps = long_stream(retracts);
  const Answer answer = simulate(plan, steps);
  INFO(query << ", delay " << delay << (retracts ? ", with retractions" : ""));
  CHECK(answer.changelog.size() > 20);
  CHECK(judge(plan, steps, answer, Observed::EveryStep).kind == Ruling::Legal);
}

}  // namespace

TEST_CASE("the simulator follows the model through wide windows and long rankings", "[sim][slow]") {
  const std::string ranked = "FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v) AS n FROM t) ";
  const std::string query = GENERATE_COPY(
      as<std::string>(),
      "SELECT k, window_start, COUNT(*), SUM(v), MAX(v), COUNT(DISTINCT v / 9) FROM HOP(TABLE t, "
      "DESCRIPTOR(ts), "
      "INTERVAL '0.5' SECOND, INTERVAL '70' SECOND, INTERVAL '3' SECOND) GROUP BY k, window_start, "
      "window_end",
      "SELECT v, n " + ranked + "WHERE n <= 30", "SELECT v, n " + ranked + "WHERE n BETWEEN 12 AND 25",
      "SELECT v FROM t ORDER BY v DESC LIMIT 20 OFFSET 15",
      "SELECT v, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY v / 9 ORDER BY v) AS n FROM t) WHERE n = "
      "1",
      "SELECT a.v, b.v FROM t a LEFT JOIN t b ON a.k = b.k AND a.v > b.v AND a.v <= b.v + 4",
      "SELECT v / 30 AS few, k FROM t ORDER BY few, k DESC LIMIT 25 OFFSET 5",
      "SELECT v FROM t WHERE v / 10 IN (SELECT v / 20 FROM t WHERE k = 0)",
      "SELECT v FROM t WHERE NULLIF(v / 4, 3) NOT IN (SELECT NULLIF(v / 3, 30) FROM t WHERE k = 0)",
      "SELECT v FROM t a WHERE NOT EXISTS (SELECT * FROM t b WHERE a.v / 5 = b.v / 5 AND b.k = 1)",
      "SELECT v FROM t a WHERE EXISTS (SELECT * FROM t b WHERE a.k = b.k AND b.v > a.v)",
      "SELECT v FROM t a WHERE EXISTS (SELECT * FROM (SELECT k, NULLIF(v, 90) AS w FROM t) b WHERE a.k = "
      "b.k AND w >= a.v)",
      "SELECT v FROM t a WHERE EXISTS (SELECT * FROM t b WHERE b.v > a.v AND b.k <> a.k)",
      "SELECT k FROM t a WHERE NOT EXISTS (SELECT * FROM t b WHERE b.v < a.k)",
      "SELECT k FROM t WHERE k NOT IN (SELECT CASE WHEN v <> 90 THEN v END FROM t)",
      "SELECT k, PERCENTILE(v / 3, ARRAY[0, 0.3, 0.9, 1], MOD(v, 4)), STDDEV(v * 1.5), VAR_POP(v) FROM t "
      "GROUP BY k",
      "SELECT k, window_start, window_end, COUNT(*), SUM(v), COUNT(DISTINCT v / 9) FROM SESSION(TABLE t "
      "PARTITION BY k, DESCRIPTOR(ts), INTERVAL '2' SECOND) GROUP BY k, window_start, window_end",
      "SELECT * FROM SESSION(TABLE t, DESCRIPTOR(ts), INTERVAL '3' SECOND)");
  const bool retracts = GENERATE(false, true);
  check_over_long_stream(query, retracts, 5);
  if (query.contains("SESSION")) check_over_long_stream(query, retracts, 30);
}

TEST_CASE("a frame that slides retracts each row as it came", "[sim][slow]") {
  const std::string frame = GENERATE("ROWS 14", "RANGE INTERVAL '20' SECOND");
  const std::string calls = GENERATE("COUNT(*) OVER w", "MIN(v / 9) OVER w, MAX(long_text) OVER w",
                                     "FIRST_VALUE(long_text) OVER w, LAST_VALUE(NULLIF(v / 40, 0)) OVER w",
                                     "FIRST_VALUE(DISTINCT v / 30) OVER w, SUM(k + v) OVER w",
                                     "SUM(SECOND(CURRENT_WATERMARK(ts))) OVER w");
  check_over_long_stream("SELECT v, " + calls +
                             " FROM (SELECT *, REPEAT(CAST(v AS STRING), v) AS long_text FROM t) WINDOW w AS "
                             "(PARTITION BY k ORDER BY ts " +
                             frame + " PRECEDING)",
                         false, 30);
}

TEST_CASE("an OVER by an ordinary column revises every row that it must", "[sim][slow]") {
  const auto [call, order] = GENERATE(table<std::string, std::string>({
      {"SUM(v)", "tied"},
      {"SUM(v / 120)", "tied"},
      {"MAX(v)", "tied"},
      {"AVG(v / 50)", "tied"},
      {"STDDEV(v * 1.5)", "tied"},
      {"COUNT(NULLIF(v / 64, 0))", "tied"},
      {"COUNT(DISTINCT v / 9)", "tied"},
      {"RANK()", "tied"},
      {"DENSE_RANK()", "tied"},
      {"LAST_VALUE(NULLIF(v / 40, 0))", "v"},
      {"LAG(v / 64, 3, 7)", "v"},
      {"LAG(v / 64, 17)", "v"},
  }));
  check_over_long_stream("SELECT v, " + call + " OVER (PARTITION BY k ORDER BY " + order +
                             ") FROM (SELECT *, NULLIF(SECOND(ts) / 3, 5) AS tied FROM t)",
                         true, 5);
}

TEST_CASE("a join on a range emits what it does when it tests every pair", "[sim]") {
  const std::string condition = GENERATE(
      "a.v BETWEEN b.v - 3 AND b.v + 3", "a.k = b.k AND b.v < a.v + 9 AND NOT (a.v / 2 >= b.v)",
      "MOD(a.v, 30) = MOD(b.v, 30) AND a.v BETWEEN b.v - 60 AND b.v - 30",
      "a.v >= b.v AND (a.v < NULLIF(b.v / 9 * 9 + 5, 95) OR NULLIF(b.v / 9 * 9 + 5, 95) IS NULL)",
      "NULLIF(a.v / 4, 3) <= b.v / 4 AND b.v / 4 <= NULLIF(a.v / 4, 5)",
      "NOT (SQRT(a.v - 5) > SQRT(b.v)) AND NOT (SQRT(a.v) < SQRT(b.v - 5))",
      "CAST(a.v AS STRING) >= CAST(b.v AS STRING) AND a.v * 1.5 < b.v", "a.v > b.v + 100",
      "a.k = b.k AND a.v < b.v", "a.v > b.v AND 9 / (b.v - 126) < 1",
      "a.v > b.v + 100 AND a.v < 500 / (b.v - 126) + 200", "a.v > b.v + 20 AND a.v < 50 / (b.v - 7) + 30");
  const std::string query =
      GENERATE_COPY("SELECT a.v, b.v FROM t a JOIN t b ON " + condition,
                    "SELECT a.v, b.v FROM t a FULL JOIN t b ON " + condition,
                    "SELECT v FROM t a WHERE NOT EXISTS (SELECT * FROM t b WHERE " + condition + ")");
  const bool retracts = GENERATE(false, true);
  Plan plan = over_long_stream(query, retracts, 5);
  const Answer indexed = simulate(plan, long_stream(retracts));
  Node* node = &plan.root;
  while (node->as<Join>() == nullptr) node = &node->inputs.front();
  INFO(query << (retracts ? ", with retractions" : ""));
  REQUIRE(std::exchange(node->as<Join>()->extents, std::nullopt).has_value());
  node->as<Join>()->only_one_limit = false;
  const Answer plain = simulate(plan, long_stream(retracts));
  CHECK(indexed.fails == plain.fails);
  CHECK(indexed.changelog == plain.changelog);
}

TEST_CASE("a row is retracted as it was emitted, whatever the sign of its zero", "[sim]") {
  const std::string query = GENERATE(
      "SELECT a.d FROM t a JOIN t b ON a.i = b.i", "SELECT b.d FROM t a FULL JOIN t b ON a.i = b.i + 1",
      "SELECT d FROM t WHERE i IN (SELECT i + 1 FROM t)", "SELECT d FROM t INTERSECT SELECT d FROM t",
      "SELECT d FROM t EXCEPT ALL SELECT d FROM t WHERE i = 0", "SELECT DISTINCT d FROM t",
      "SELECT MIN(d) AS d FROM t", "SELECT d FROM t ORDER BY i LIMIT 2", "SELECT d FROM t",
      "SELECT CAST(d AS STRING) AS d FROM t ORDER BY d LIMIT 2",
      "SELECT d FROM (SELECT d, COUNT(*) AS n FROM t GROUP BY d) WHERE n > 1");
  const double sign_of_deletions = GENERATE(1, -1);
  const Plan plan = compile(
      "CREATE TABLE t (i INT, d DOUBLE) WITH ('changelog-mode' = 'I,UB,UA,D');"
      "SELECT CAST(d AS STRING) FROM (" +
      query + ")");
  std::vector<Step> steps;
  for (const Op op : {Op::Insert, Op::Delete})
    for (const int i : {0, 1})
      for (const double zero : {0.0, -0.0, -0.0})
        steps.push_back(
            {.op = op, .row = {Value::integer(i), Value::real(adds(op) ? zero : sign_of_deletions * zero)}});
  std::map<Row, int> copies;
  INFO(query);
  for (const auto& [step, op, row] : simulate(plan, steps).changelog)
    REQUIRE((copies[row] += adds(op) ? 1 : -1) >= 0);
  CHECK(!copies.empty());
  for (const auto& [row, count] : copies) CHECK(count == 0);
}

TEST_CASE("the simulator's short cuts give the model's very answer", "[sim]") {
  const auto row = [](std::int64_t k, std::int64_t v, Op op = Op::Insert) {
    return Step{.op = op, .row = {Value::integer(k), Value::integer(v), Value::timestamp(one_day)}};
  };
  const std::string table =
      "CREATE TABLE t (k INT, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND)";
  const std::string windows = "(SELECT * FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE))";
  const std::string divides = "b.k = 1 AND a.v / b.v > 0 AND a.k = b.k + 1";
  std::string sql;
  std::vector<Step> steps;
  bool fails = false;
  SECTION("a match does not hide a later pair that fails") {
    sql =
        table + GENERATE_COPY(
                    "; SELECT k FROM t a WHERE k = 2 AND EXISTS (SELECT * FROM t b WHERE " + divides + ")",
                    "; SELECT k FROM " + windows + " a WHERE EXISTS (SELECT * FROM " + windows + " b WHERE " +
                        divides + " AND a.window_start = b.window_start AND a.window_end = b.window_end)");
    steps = {row(1, 1), row(1, 0), row(2, 5)};
    fails = true;
  }
  SECTION("a row that NULLs would match expires like any other") {
    sql = "SET 'table.exec.state.ttl' = '5s';" + table +
          "; SELECT a.v, b.v FROM t a JOIN t b ON (a.k = b.k) IS NOT FALSE";
    steps = {row(1, 1), {.kind = Step::Clock, .time = one_minute}, row(1, 2)};
  }
  SECTION("a new key does not take over the place of one that was retracted") {
    sql = table +
          " WITH ('changelog-mode' = 'I,UB,UA,D'); SELECT k, COUNT(*) FROM SESSION(TABLE t PARTITION BY k, "
          "DESCRIPTOR(ts), INTERVAL '3' SECOND) GROUP BY k, window_start, window_end";
    steps = {row(1, 0), row(2, 0), row(1, 0, Op::Delete), row(3, 0)};
  }
  steps.push_back({.kind = Step::End});
  const Plan plan = compile(sql);
  const Answer simulated = simulate(plan, steps);
  const Answer defined = define(plan, steps);
  INFO(sql);
  CHECK(defined.fails.has_value() == fails);
  CHECK(simulated.failed_step == defined.failed_step);
  CHECK((simulated.changelog == defined.changelog));
}
