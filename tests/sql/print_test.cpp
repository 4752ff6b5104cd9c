// What the batch dialect means is tested on real DuckDB, in .ci/run.
#include "sql/print.hpp"

#include "sql/compile.hpp"
#include "tests/catch.hpp"

using namespace tidemark;

namespace {

const std::string timed_table = "CREATE TABLE t (k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);";
const std::vector<Step> just_the_end = {{.kind = Step::End}};

}  // namespace

TEST_CASE("names and strings stay text in a translation", "[sql]") {
  const Plan plan =
      compile(R"(CREATE TABLE `a"; --` (`b"` STRING); SELECT `b"` || '''); --' AS `c"` FROM `a"; --`)");
  const std::vector<Step> steps = {{.row = {Value::text("x'); DROP")}}};
  const Translation translation = translate(plan, steps, Dialect::Batch);
  CHECK(translation.setup ==
        std::vector<std::string>{R"(CREATE TABLE "a""; --" ("b""" VARCHAR, tidemark_arrival INTEGER))",
                                 R"(INSERT INTO "a""; --" VALUES (CAST('x''); DROP' AS VARCHAR), 0))"});
  CHECK(translation.query.contains("'''); --'"));
  CHECK(translation.query.contains(R"(AS "c""" FROM)"));
}

TEST_CASE("a streaming engine gets watermarks, window functions and a statement for each step", "[sql]") {
  const Plan plan = compile(timed_table +
                            "SELECT COUNT(*) FROM HOP(TABLE t, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL "
                            "'2' SECOND) GROUP BY window_start, window_end");
  const std::vector<Step> steps = {{.row = {Value(), Value::timestamp(1)}}, {.kind = Step::End}};
  const Translation translation = translate(plan, steps, Dialect::Streaming);
  CHECK(translation.setup.at(0).ends_with(R"(WATERMARK FOR "ts" AS "ts") APPEND ONLY)"));
  CHECK(translation.query.contains(
      ", c1, INTERVAL '1 seconds', INTERVAL '2 seconds') GROUP BY window_start, window_end"));
  CHECK(translation.query.ends_with("EMIT ON WINDOW CLOSE"));
  CHECK(
      translation.steps ==
      std::vector<std::string>{
          R"(INSERT INTO "t" VALUES (CAST(NULL AS VARCHAR), CAST('1970-01-01 00:00:00.001' AS TIMESTAMP), 0))",
          ""});
}

TEST_CASE("what cannot be said exactly is not said", "[sql]") {
  for (const std::string query : {"SELECT CAST(k AS INT) FROM t", "SELECT 1.0 / CHAR_LENGTH(k) FROM t",
                                  "SELECT CURRENT_WATERMARK(ts) FROM t", "SELECT SUBSTRING(k, -1) FROM t"})
    CHECK_THROWS_AS(translate(compile(timed_table + query), just_the_end, Dialect::Batch), Untranslatable);
  const Plan sessions =
      compile(timed_table + "SELECT * FROM SESSION(TABLE t, DESCRIPTOR(ts), INTERVAL '1' SECOND)");
  CHECK_NOTHROW(translate(sessions, just_the_end, Dialect::Batch));
  CHECK_THROWS_AS(translate(sessions, just_the_end, Dialect::Streaming), Untranslatable);
  CHECK_THROWS_AS(translate(sessions, {}, Dialect::Batch), Untranslatable);
}
