#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "io/profile.hpp"
#include "properties/generate/dice.hpp"
#include "properties/probe.hpp"
#include "tests/catch.hpp"
#include "tests/scratch.hpp"

using namespace tidemark;

namespace {

Profile random_profile(std::uint64_t number) {
  Dice dice(1, 0, number);
  Profile profile{"random"};
  for (const Rule& rule : all_rules()) rule.choose(profile, dice.below(rule.choices.size()));
  return profile;
}

const std::string tiny_engine = "python3 \"$REPO/adapters/example/tiny_engine.py\"";

}  // namespace

TEST_CASE("the simulator keeps to the model and the laws under any profile", "[cli][slow]") {
  const Scratch scratch;
  std::vector<std::string> profiles = bundled_profiles();
  for (std::uint64_t i = 0; i < 6; ++i)
    profiles.push_back(scratch.write(fmt::format("{}.json", i), json_line(profile_json(random_profile(i)))));
  for (const std::string& profile : profiles) {
    const Ran ran = scratch.shell("tidemark check --cases 600 --profile " + shell_quoted(profile));
    CAPTURE(json_line(profile_json(load_profile(profile))), ran.out, ran.err);
    CHECK(ran.status == 0);
  }
}

TEST_CASE("both evaluators give what was recorded under other profiles", "[cli]") {
  const Scratch scratch;
  CHECK(scratch.shell("tidemark test \"$REPO/scenarios/profiles\"").status == 0);
  CHECK(scratch.shell("tidemark test \"$REPO/scenarios/profiles\" --model").status == 0);
  CHECK(scratch.shell("tidemark test \"$REPO/scenarios/profiles\" --profile flink").status == 1);
}

TEST_CASE("a slip in a profile is told with its place", "[cli]") {
  const Scratch scratch;
  const auto complaint = [&](const std::string& text) {
    scratch.write("p.json", text);
    const Ran ran = scratch.shell("tidemark serve --profile p.json");
    CHECK(ran.status == 2);
    return ran.err;
  };
  CHECK(has(complaint("{\"format\": 1,\n\"late_row\": \"never\"}"),
            "p.json:2:13: a profile has no rule 'late_row'; did you mean 'late_rows'?"));
  CHECK(
      has(complaint(R"({"format": 1, "window_closes": true})"), R"("last-millisecond" or "end", not true)"));
  CHECK(has(complaint("{}"), "\"format\": 1"));
  CHECK(has(scratch.shell("tidemark serve --profile sparc").err, "did you mean 'spark'?"));
}

TEST_CASE("the flink profile is the default, and the manual has every rule", "[cli]") {
  CHECK(load_profile("flink") == Profile());
  const std::string manual = read_text("docs/profiles.md");
  for (const Rule& rule : all_rules())
    for (const Rule::Choice& choice : rule.choices)
      CHECK(has(manual, fmt::format("`{}` | {} |", choice.name, choice.meaning)));
}

TEST_CASE("probe recovers the profile given to serve", "[cli][slow]") {
  const Scratch scratch;
  for (std::uint64_t i = 0; i < 25; ++i) {
    const Profile given =
        i < bundled_profiles().size() ? load_profile(bundled_profiles()[i]) : random_profile(i);
    scratch.write("given.json", json_line(profile_json(given)));
    const Ran ran =
        scratch.shell("tidemark engines probe --adapter 'tidemark serve --profile given.json' >found.json");
    CAPTURE(scratch.read("given.json"), ran.err);
    REQUIRE(ran.status == 0);
    const Json evidence = parse_json(scratch.read("found.json"))["evidence"];
    // Only a rule about late rows can be hidden, by another that leaves none to see.
    for (const Rule* rule : differing_rules(given, load_profile(scratch.path("found.json")))) {
      CAPTURE(rule->name);
      CHECK(!evidence.contains(rule->name));
      CHECK(given.late_rows != Profile::LateRows::ByOperator);
      CHECK(rule - all_rules().data() <= 7);
    }
  }
}

TEST_CASE("probe says when no profile explains an engine", "[cli]") {
  const Scratch scratch;
  const Ran ran =
      scratch.shell(R"(tidemark engines probe --adapter "tidemark serve | sed -u 's/3\.0/4.0/'")");
  CHECK(ran.status == 1);
  CHECK(has(ran.err, "does not explain the answer to quotient-with-a-half"));
}

TEST_CASE("the suite holds an engine to its own profile, and to no other", "[cli]") {
  const Scratch scratch;
  const std::string test = "tidemark test --feature session --adapter 'tidemark serve --profile spark' ";
  const Ran own = scratch.shell(test + "--save own.json");
  CHECK(own.status == 0);
  CHECK(has(own.out, "right by the engine's profile"));
  CHECK(scratch.shell(test + "--profile flink --save other.json").status == 1);

  scratch.shell(R"(sed -i 's/"engine": *"tidemark"/"engine": "<b>|"/' other.json)");
  const std::string page = scratch.shell("tidemark scoreboard own.json other.json").out;
  CHECK(has(page, "&#60;b&#62;|"));
  CHECK(!has(page, "<b>"));
  const std::size_t link = page.find("href=\"#") + 7;
  CHECK(has(page, "id=\"" + page.substr(link, page.find('"', link) - link) + '"'));
  CHECK(has(scratch.shell("tidemark scoreboard other.json --format markdown").out, R"(| \<b\>\| )"));
  CHECK(scratch.shell("echo {} >bad.json; tidemark scoreboard bad.json").status == 2);
}

TEST_CASE("the example engine passes the smoke check and a first check", "[cli][slow]") {
  const Scratch scratch;
  CHECK(scratch.shell("export REPO; tidemark engines smoke --adapter " + shell_quoted(tiny_engine)).status ==
        0);
  const Ran ran =
      scratch.shell("export REPO; tidemark check --cases 600 --adapter " + shell_quoted(tiny_engine));
  CAPTURE(ran.out, ran.err);
  CHECK(ran.status == 0);
}

TEST_CASE("the smoke check teaches", "[cli]") {
  const Scratch scratch;
  const auto advice = [&](const std::string& slip) {
    scratch.shell(
        fmt::format("sed {} \"$REPO/adapters/example/tiny_engine.py\" >slip.py", shell_quoted(slip)));
    const Ran ran = scratch.shell("tidemark engines smoke --adapter 'python3 slip.py'");
    CHECK(ran.status == 1);
    return ran.out;
  };
  CHECK(has(advice(R"(s/"step": number/"step": len(case["steps"]) - 1/)"), "Steps count from 0"));
  CHECK(has(advice(R"(s/float("inf") if "end"/watermark if "end"/)"),
            "moves the watermark to the end of time"));
  CHECK(has(advice("s/if end - 1 > before:/if True:/"), "tidemark engines probe"));
}

TEST_CASE("an engine in lockstep gets streams whose watermarks move alike", "[cli]") {
  const Scratch scratch;
  scratch.write("q.sql", "CREATE TABLE t (v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts); SELECT * FROM t;");
  CHECK(
      scratch
          .shell(
              R"(tidemark check q.sql --cases 20 --adapter "tee in | tidemark serve | sed -u '1s/}$/, \"lockstep\": 20}/'")")
          .status == 0);
  std::set<std::vector<std::string>> schedules;
  std::set<std::string> streams;
  const Json cases = parse_json(split(scratch.read("in"), "\n").at(1))["cases"];
  for (std::size_t i = 0; i < 20; ++i) {
    std::vector<std::string> latest = {""};
    for (const Json& step : cases.at(i)["steps"])
      if (step.contains("row")) latest.push_back(std::max(latest.back(), step["row"][1].get<std::string>()));
    schedules.insert(latest);
    streams.insert(json_line(cases[i]["steps"]));
  }
  CHECK(schedules.size() == 1);
  CHECK(streams.size() > 10);
}

TEST_CASE("explain names the rules by which another profile differs", "[cli]") {
  const Scratch scratch;
  scratch.write("t.csv", "1,2026-01-01 00:00:20\n2,2026-01-01 00:00:28\n4,2026-01-01 00:00:15\n");
  scratch.write("q.sql",
                "CREATE TABLE t (v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);"
                "SELECT AVG(v) AS mean FROM SESSION(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY "
                "window_start, window_end;");
  const Ran ran = scratch.shell("tidemark explain q.sql --input t=t.csv --against spark");
  CAPTURE(ran.out, ran.err);
  CHECK(ran.status == 1);
  for (const std::string_view part :
       {"late_in_session\n", "integer_average\n", "mean from INT to DOUBLE", "(1.5)"})
    CHECK(has(ran.out, part));
  CHECK(!has(ran.out, "window_closes"));
  CHECK(scratch.shell("tidemark explain q.sql --input t=t.csv --against flink-1").status == 0);
}
