#include <nlohmann/json.hpp>

#include "tests/catch.hpp"
#include "tests/scratch.hpp"

using namespace tidemark;

namespace {

/// The oracle behind a filter that rewrites the SQL that it is sent.
std::string rewriting(const std::string& from, const std::string& to) {
  return " --adapter " + shell_quoted("stdbuf -oL sed 's/" + from + "/" + to + "/g' | tidemark serve") + " ";
}

const std::string min_for_max = rewriting("MAX(", "MIN(");

}  // namespace

TEST_CASE("check passes the oracle behind the protocol, in any number of jobs", "[cli][slow]") {
  const Scratch scratch;
  const Ran one = scratch.shell("tidemark check --adapter 'tidemark serve' --cases 1000 --compare ordered");
  CAPTURE(one.out, one.err);
  CHECK(one.status == 0);
  CHECK(has(one.out, "1000 cases: 1000 passed\nno new fault\n"));
  CHECK(std::filesystem::is_empty(scratch.path("tidemark-out/failures")));
  CHECK(scratch.shell("tidemark check --adapter 'tidemark serve' --cases 1000 --compare ordered --jobs 3")
            .out == one.out);
}

TEST_CASE("a fault is reported, replayed, accepted as known, and missed once mended", "[cli]") {
  const Scratch scratch;
  const Ran found = scratch.shell("tidemark check --cases 300 --out out" + min_for_max);
  CAPTURE(found.out, found.err);
  REQUIRE(found.status == 1);
  const Json finding = parse_json(scratch.read("out/summary.json"))["findings"][0];
  const std::string name = finding["name"];
  CHECK(has(scratch.read("out/reports/" + name + ".md"), "MAX("));
  CHECK(has(scratch.read("out/junit.xml"), "<failure message=\"Wrong result"));
  CHECK(has(scratch.read("out/report.html"), name));
  CHECK(scratch.shell("tidemark test out/failures").status == 0);
  CHECK(scratch.shell("tidemark test out/failures/" + name + ".json" + min_for_max).status == 1);
  CHECK(scratch.shell("tidemark check --out again --case " + finding["case"].dump() + min_for_max).status ==
        1);
  CHECK(scratch.read("again/failures/" + name + ".json") == scratch.read("out/failures/" + name + ".json"));

  const std::string knowing =
      "tidemark check --cases 300 --known-faults out/suggested-known-faults.json --out known";
  const Ran known = scratch.shell(knowing + min_for_max);
  CHECK(known.status == 0);
  CHECK(has(known.out, "(known)"));
  CHECK(std::filesystem::exists(scratch.path("known/failures/" + name + ".json")));
  CHECK(scratch.shell(knowing + rewriting("MAX(\\|SUM(", "MIN(")).status == 1);
  const Ran mended = scratch.shell(knowing + " --adapter 'tidemark serve'");
  CHECK(mended.status == 1);
  CHECK(has(mended.out, "no longer fails"));
}

TEST_CASE("refusals are apart from wrong results, and fail only a feature that used to pass", "[cli]") {
  const Scratch scratch;
  const std::string check = "tidemark check --cases 60" + rewriting("CUMULATE(", "CUMULATE((");
  const Ran refused = scratch.shell(check);
  CHECK(refused.status == 0);
  CHECK(has(refused.out, "no new fault, 1 refusal"));
  CHECK(std::filesystem::is_empty(scratch.path("tidemark-out/failures")));
  scratch.write("known.json", R"({"format": 1, "features": ["tumble", "cumulate"], "faults": []})");
  const Ran lost = scratch.shell(check + "--known-faults known.json");
  CHECK(lost.status == 1);
  CHECK(has(lost.out, "the feature 'cumulate' used to pass"));
}

TEST_CASE("shards add up to the whole run", "[cli][slow]") {
  const Scratch scratch;
  const std::string check = "tidemark check --cases 500" + min_for_max;
  scratch.shell(check + "--out whole; for k in 1 2 3; do " + check + "--shard $k/3 --out part$k; done");
  CHECK(scratch.shell("tidemark check --merge part* --out merged").status == 1);
  const Json whole = parse_json(scratch.read("whole/summary.json"));
  const Json merged = parse_json(scratch.read("merged/summary.json"));
  for (const char* key : {"cases", "laws_applied", "laws_held", "features", "pairs", "situations"})
    CHECK(merged[key] == whole[key]);
  CHECK(merged["findings"][0]["scenario"] == whole["findings"][0]["scenario"]);
  CHECK(has(scratch.shell("tidemark check --merge part1 part3").err, "shard 2/3 is missing"));
  CHECK(has(scratch.shell("tidemark check --merge part1 part1").err, "shard 1 is given twice"));
}

TEST_CASE("check keeps the query of a file, and settings reach the engine", "[cli]") {
  const Scratch scratch;
  scratch.write("q.sql", "CREATE TABLE t (url STRING, ms INT);\nSELECT MAX(ms) FROM t WHERE url = '/<b>';");
  const Ran ran = scratch.shell(
      "tidemark check q.sql --cases 60 --set table.optimizer.agg-phase-strategy=TWO_PHASE" + min_for_max);
  CHECK(ran.status == 1);
  CHECK(has(ran.out, "'TWO_PHASE'; SELECT MAX(ms) FROM t WHERE url = '/<b>';"));
  CHECK(has(ran.out, "2  the input ends"));
  CHECK_FALSE(has(scratch.read("tidemark-out/report.html"), "<b>'"));
}

TEST_CASE("Ctrl-C keeps what was found", "[cli]") {
  const Scratch scratch;
  const Ran ran =
      scratch.shell("tidemark check --time 1h" + min_for_max +
                    "& until [ -s tidemark-out/report.html ]; do sleep 0.05; done; kill -INT $!; wait $!");
  CHECK(ran.status == 1);
  CHECK(ran.out.ends_with("interrupted\n"));
  CHECK_FALSE(std::filesystem::is_empty(scratch.path("tidemark-out/failures")));
}

TEST_CASE("check ends with status 3 if the adapter dies or no case is judged", "[cli]") {
  const Scratch scratch;
  const std::string hello =
      R"(read -r line; echo '{"protocol": 1, "engine": "mock", "features": ["tumbel"]}'; read -r line)";
  const Ran dying = scratch.shell("tidemark check --adapter " + shell_quoted(hello));
  CHECK(dying.status == 3);
  CHECK(has(dying.err, "did you mean 'tumble'?"));
  CHECK(has(dying.err, "giving up"));
  scratch.write("q.sql", "CREATE TABLE t (v INT); SELECT SUM(v) FROM t;");
  const Ran idle = scratch.shell("tidemark check q.sql --adapter " + shell_quoted(hello));
  CHECK(idle.status == 3);
  CHECK(has(idle.out, "the engine does not list the feature group-by"));
  CHECK(has(idle.err, "no case was judged"));
}

TEST_CASE("check refuses bad options and files", "[cli]") {
  const Scratch scratch;
  scratch.write("bad.sql", "SELECT nope FROM nowhere;");
  scratch.write("reasonless.json", R"({"format": 1, "faults": [{"name": "x", "scenarios": []}]})");
  for (const auto& [options, words] :
       std::map<std::string, std::string>{{"--shard 0/2", "--shard takes K/N"},
                                          {"--cases 0", "more than 0"},
                                          {"--jobs 0", "--jobs takes"},
                                          {"bad.sql", "bad.sql:1:"},
                                          {"--known-faults reasonless.json", "reason"},
                                          {"--merge reasonless.json", "no summary"}}) {
    const Ran ran = scratch.shell("tidemark check " + options);
    CAPTURE(options, ran.err);
    CHECK(ran.status == 2);
    CHECK(has(ran.err, words));
  }
}
