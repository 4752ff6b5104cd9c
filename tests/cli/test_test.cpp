#include <fmt/format.h>

#include "tests/catch.hpp"
#include "tests/scratch.hpp"

using namespace tidemark;

namespace {

/// A scenario over the rows (a, 1) and (b, 1).
std::string two_row_scenario(const std::string& query, const std::string& expect) {
  return fmt::format(R"json({{"sql": ["CREATE TABLE t (k STRING, v INT);", "{}"], "why": "kept", )json"
                     R"("steps": [{{"table": "t", "row": ["a", 1]}}, {{"table": "t", "row": ["b", 1]}}]{}}})"
                     "\n",
                     query, expect.empty() ? "" : ", \"expect\": " + expect);
}

const std::string adapter_hello = R"(read -r line; echo '{"protocol": 1, "engine": "mock"}'; read -r line;)";

}  // namespace

TEST_CASE("the oracle passes every recorded scenario", "[cli]") {
  const Scratch scratch;
  for (const std::string options : {"", "--model", "--adapter 'tidemark serve' --compare ordered"}) {
    const Ran ran =
        scratch.shell("cd \"$REPO/scenarios\" && tidemark test conformance findings examples  " + options);
    CAPTURE(options, ran.out, ran.err);
    CHECK(ran.status == 0);
    CHECK(ran.out.ends_with(" passed, 0 failed\n"));
  }
}

TEST_CASE("test gives each outcome its status", "[cli]") {
  const Scratch scratch;
  const auto test = [&](const std::string& query, const std::string& expect) {
    scratch.write("s.json", two_row_scenario(query, expect));
    return scratch.shell("tidemark test s.json");
  };
  const Ran wrong =
      test("SELECT k FROM t", R"({"changelog": [{"step": 0, "row": ["a"]}, {"step": 1, "row": ["c"]}]})");
  CHECK(wrong.status == 1);
  CHECK(has(wrong.out, "at step 1: t +I ('b', 1)"));
  CHECK(has(wrong.out, "* ('c')        | * ('b')"));
  CHECK(wrong.out.ends_with("0 passed, 1 failed\n"));

  const std::string tied = "SELECT k FROM t ORDER BY v LIMIT 1";
  CHECK(test(tied, R"({"table": [["a"]]})").status == 0);
  CHECK(test(tied, R"({"table": [["b"]]})").status == 0);
  CHECK(test(tied, R"({"table": [["c"]]})").status == 1);

  CHECK(test("SELECT nn FROM t", R"({"rejected": ""})").status == 0);
  CHECK(has(test("SELECT nn FROM t", R"({"table": []})").out, "s.json:1:55: "));
  CHECK(test("SELECT * FROM t MATCH_RECOGNIZE (MEASURES A.v AS m PATTERN (A) DEFINE A AS v > 0)",
             R"({"rejected": ""})")
            .status == 4);
  CHECK(test("SELECT k FROM t", "").status == 2);
  CHECK(scratch.shell("mkdir empty; tidemark test empty").status == 2);
}

TEST_CASE("--update writes what is missing or wrong, and nothing else", "[cli]") {
  const Scratch scratch;
  const std::string right = two_row_scenario("SELECT SUM(v) FROM t", R"({"table":   [[2]]})");
  scratch.write("s.jsonl", two_row_scenario("SELECT k FROM t", "") + right +
                               two_row_scenario("SELECT v FROM t", R"({"table": [["stale", 0]]})"));
  CHECK(scratch.shell("tidemark test s.jsonl --update").out.ends_with("1 passed, 0 failed, 2 updated\n"));
  CHECK(scratch.shell("tidemark test s.jsonl").out == "3 passed, 0 failed\n");
  CHECK(has(scratch.read("s.jsonl"), right));
  CHECK(has(scratch.read("s.jsonl"), R"("table":[[1],[1]])"));

  const std::string mistyped = two_row_scenario("SELECT nn FROM t", R"({"table": []})");
  scratch.write("s.json", mistyped);
  CHECK(scratch.shell("tidemark test s.json --update").status == 1);
  CHECK(scratch.read("s.json") == mistyped);
}

TEST_CASE("a misbehaving adapter gets a message and status 3", "[cli]") {
  const Scratch scratch;
  const std::string scenario = two_row_scenario("SELECT k FROM t", R"({"table": []})");
  scratch.write("s.jsonl", scenario + scenario);
  const std::string reply = R"(echo '{"id": 1, "changelog": []}';)";
  for (const auto& [script, told] : std::vector<std::pair<std::string, std::string>>{
           {"no-such-program", "ended with status 127"},
           {R"(echo '{"protocol": 2}')", R"("protocol": 1)"},
           {adapter_hello + "echo out of memory >&2; exit 7", "its log ends:\n  | out of memory"},
           {adapter_hello + "echo Starting up", "it wrote: Starting up"},
           {adapter_hello + R"(echo '{"changelog": []}')", R"(needs the number "id")"},
           {fmt::format("{0}{1}{1}", adapter_hello, reply), "repeated"},
           {adapter_hello + R"(echo '{"id": 1, "changelog": [{"step": 0, "row": [1, 2]}]}')",
            "at /changelog/0/row"},
           {adapter_hello + R"(echo '{"id": 1, "changelog": [{"step": 2, "row": ["a"]}]}')", "below 2"},
           {adapter_hello + R"(for i in 1 2; do echo "{\"id\": $i, \"unsupported\": \"no\"}"; done)",
            "no scenario was judged"},
           {"cat /dev/zero", "over 64 MiB"}}) {
    const Ran ran = scratch.shell("tidemark test s.jsonl --adapter " + shell_quoted(script));
    CAPTURE(script, ran.err);
    CHECK(ran.status == 3);
    CHECK(has(ran.err, told));
  }
}

TEST_CASE("restarts are bounded, and no process is left behind", "[cli]") {
  const Scratch scratch;
  std::string scenarios;
  for (int i = 0; i < 10; ++i) scenarios += two_row_scenario("SELECT k FROM t", R"({"table": []})");
  scratch.write("s.jsonl", scenarios);
  CHECK(has(
      scratch.shell("tidemark test s.jsonl --adapter " + shell_quoted("echo >>starts;" + adapter_hello)).err,
      "giving up after 3 restarts"));
  CHECK(scratch.read("starts") == "\n\n\n\n");

  // Reading the FIFO ends only when every process that holds it has gone.
  const std::string hang = "tidemark test s.jsonl --adapter 'exec 3>held; touch up; sleep 600 & sleep 600'";
  CHECK(
      has(scratch.shell("mkfifo held; " + hang + " --timeout 1s & timeout 60 cat held || exit; wait $!").err,
          "timed out"));
  CHECK(scratch
            .shell("rm up; timeout 60 cat held & reader=$!; " + hang +
                   " & until [ -e up ]; do sleep 0.01; done; kill -INT $!; wait $reader")
            .status == 0);
}

TEST_CASE("an adapter is sent the settings and the plan, but no clock that it lacks", "[cli]") {
  const Scratch scratch;
  scratch.write(
      "s.jsonl",
      two_row_scenario("SELECT k FROM t", R"({"table": [["a"], ["b"]]})") +
          R"({"sql": "SELECT 1", "steps": [{"clock": "2026-01-01 00:00:00"}], "expect": {"table": [[1]]}})");
  const std::string script =
      R"(read -r line; echo '{"protocol": 1, "engine": "mock", "clock": false}'; tee sent | tidemark serve)";
  CHECK(scratch.shell("tidemark test s.jsonl --set parallelism.default=1 --adapter " + shell_quoted(script))
            .out.ends_with("1 passed, 0 failed, 1 unsupported\n"));
  CHECK(has(scratch.read("sent"), "SET 'parallelism.default' = '1'; SELECT k FROM t"));
  CHECK(has(scratch.read("sent"), R"("op":"scan")"));
  CHECK_FALSE(has(scratch.read("sent"), "clock"));
}

TEST_CASE("engines lists Flink, and refuses a stranger", "[cli]") {
  const Scratch scratch;
  CHECK(has(scratch.shell("tidemark engines").out, "flink@2.2.0"));
  CHECK(scratch.shell("tidemark engines install flunk").status == 2);
}

TEST_CASE("an integer too large for its column is a wrong answer, and no breach of the protocol", "[cli]") {
  const Scratch scratch;
  scratch.write("s.json", R"({"format": 1, "sql": "CREATE TABLE t (v INT); SELECT v + 1 FROM t;",
    "steps": [{"table": "t", "row": [2147483647]}], "expect": {"table": [[-2147483648]]}})");
  const Ran ran = scratch.shell(
      "tidemark test s.json --adapter " +
      shell_quoted(adapter_hello +
                   R"(echo '{"id": 1, "changelog": [{"step": 0, "row": [2147483648]}]}'; read line)"));
  CHECK(ran.status == 1);
  CHECK(has(ran.out, "(2147483648)"));
}
