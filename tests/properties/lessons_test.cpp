// Every bundled lesson, over many seeds: its stream shows what it should, its solution gets full marks, and
// each of its mistakes gets its own message.
#include <nlohmann/json.hpp>
#include <set>

#include "properties/lessons/conditions.hpp"
#include "properties/lessons/handout.hpp"
#include "properties/lessons/prediction.hpp"
#include "properties/lessons/search.hpp"
#include "tests/catch.hpp"
#include "tests/scratch.hpp"

namespace tidemark::lessons {
namespace {

Lesson bundled(const std::string& name) {
  const std::vector<Topic> topics = topics_in("scenarios/lessons");
  return parse_lesson(read_text(std::ranges::find(topics, name, &Topic::name)->file), name);
}

void check_feedback(const Mark& mark, const Question& question, const Mistake& mistake) {
  INFO(mark.feedback);
  CHECK(mark.verdict == Mark::Wrong);
  for (const Mistake& other : question.mistakes)
    CHECK(has(mark.feedback, other.says) == (&other == &mistake));
}

void check_mistake(const Variant& variant, const Question& question, const Mistake& mistake) {
  INFO(question.name << ": " << mistake.says);
  if (question.kind == Question::Predict)
    return check_feedback(mark_prediction(variant, question, predicted_answer(variant, question, &mistake)),
                          question, mistake);
  if (mistake.rule == nullptr)
    check_feedback(mark_query(variant, question, mistake.script.text()), question, mistake);
  const std::string output = mistake.script.plan
                                 ? printed_output(variant, mistake.script, mistake.rule)
                                 : "[ERROR] Could not execute SQL statement. Reason:\n" + mistake.flink_error;
  check_feedback(mark_output(variant, question, output), question, mistake);
}

void check_topics(std::uint64_t seeds) {
  const std::vector<Topic> topics = topics_in("scenarios/lessons");
  REQUIRE(topics.size() >= 17);
  for (const Topic& topic : topics) {
    const Lesson lesson = bundled(topic.name);
    const VariantMaker maker(lesson);
    std::set<Files> streams;
    std::set<std::vector<std::size_t>> sizes;
    for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
      INFO(topic.name << ", seed " << seed);
      const Variant variant{lesson, maker.variant(seed, 0)};
      CHECK(shortcomings(lesson, variant.rows).empty());
      streams.insert(solution_files(variant));
      for (const Mark& mark : mark_files(variant, solution_files(variant), {})) {
        INFO(mark.item << ": " << mark.feedback);
        CHECK(mark.verdict == Mark::Right);
      }
      for (const Mark& mark : mark_files(variant, student_files(variant), {}))
        CHECK(mark.verdict != Mark::Right);
      std::vector<std::size_t> size = {variant.rows.size()};
      for (const Question& question : lesson.questions) {
        if (question.kind == Question::Predict) size.push_back(predicted_answer(variant, question).size());
        for (const Mistake& mistake : question.mistakes) check_mistake(variant, question, mistake);
      }
      sizes.insert(size);
    }
    CHECK(streams.size() == seeds);
    CHECK(sizes.size() == 1);
  }
}

Mark marked(const std::string& topic, const std::string& name, const std::string& query) {
  const Lesson lesson = bundled(topic);
  return mark_query({lesson, VariantMaker(lesson).variant(1, 0)},
                    *std::ranges::find(lesson.questions, name, &Question::name), query);
}

}  // namespace

TEST_CASE("every topic works for a few seeds", "[properties][lessons][slow]") { check_topics(2); }

TEST_CASE("every topic works for 50 seeds", "[.][all-seeds]") { check_topics(50); }

TEST_CASE("each condition tells a stream that shows it from one that does not", "[properties][lessons]") {
  struct Example {
    std::string query;
    std::vector<int> shows;  ///< Minutes, in order of arrival. Those from 1000 up are of the second table.
    std::vector<int> lacks;
  };
  const auto windowed = [](const std::string& call) {
    return "SELECT window_start, COUNT(*) FROM " + call + " GROUP BY window_start, window_end";
  };
  const std::string tumble = windowed("TUMBLE(TABLE a, DESCRIPTOR(ts), INTERVAL '10' MINUTE)");
  const std::string hop = windowed("HOP(TABLE a, DESCRIPTOR(ts), INTERVAL '5' MINUTE, INTERVAL '10' MINUTE)");
  const std::string session = windowed("SESSION(TABLE a, DESCRIPTOR(ts), INTERVAL '5' MINUTE)");
  const std::map<std::string_view, Example> examples = {
      {"row-on-boundary", {tumble, {3, 10}, {3, 11}}},
      {"rows-at-limit", {session, {1, 6}, {1, 7}}},
      {"equal-times", {tumble, {3, 3}, {3, 4}}},
      {"out-of-order", {tumble, {4, 3}, {3, 4}}},
      {"dropped-row", {tumble, {12, 9}, {11, 9}}},
      {"partly-late-row", {hop, {12, 9}, {17, 9}}},
      {"behind-but-counted", {tumble, {9, 2}, {12, 2}}},
      {"late-bridge", {session, {0, 6, 3}, {0, 6, 5}}},
      {"window-closed", {tumble, {1, 12}, {1, 11}}},
      {"window-left-open", {tumble, {1}, {}}},
      {"idle-input",
       {"CREATE VIEW v AS SELECT * FROM a UNION ALL SELECT * FROM b; " +
            windowed("TUMBLE(TABLE v, DESCRIPTOR(ts), INTERVAL '10' MINUTE)"),
        {1, 1002, 15},
        {1, 1014, 15}}},
      {"retraction", {"SELECT MAX(ts) FROM a", {1, 2}, {2, 1}}},
      {"null-in-result",
       {"SELECT * FROM a LEFT JOIN b ON CAST(a.ts AS STRING) = CAST(b.ts AS STRING)", {1, 1002}, {1, 1001}}},
      {"no-ties", {"SELECT id FROM a ORDER BY MINUTE(ts) LIMIT 1", {1, 2}, {1, 1}}}};
  for (const Condition& condition : all_conditions()) {
    INFO(condition.name);
    const Example& example = examples.at(condition.name);
    const Script script = compiled(
        "CREATE TABLE a (id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '2' MINUTE); CREATE "
        "TABLE b LIKE a;",
        example.query);
    REQUIRE(script.plan);
    const auto holds = [&](const std::vector<int>& minutes) {
      std::vector<Step> steps;
      steps.reserve(minutes.size() + 1);
      for (const int minute : minutes)
        steps.push_back({.table = minute < 1000 ? 0U : 1U,
                         .row = {Value::integer(std::ssize(steps)),
                                 Value::timestamp(one_day + minute % 1000 * one_minute)}});
      steps.push_back({.kind = Step::End});
      return condition.holds(script, steps);
    };
    CHECK(holds(example.shows));
    CHECK_FALSE(holds(example.lacks));
  }
}

TEST_CASE("an equivalent query passes", "[properties][lessons][slow]") {
  const auto [topic, name, query] = GENERATE(table<std::string, std::string, std::string>({
      {"window-lab", "tumble",
       "SELECT shop, TUMBLE_START(ts, INTERVAL '600' SECOND(3)) AS window_start, TUMBLE_END(ts, INTERVAL "
       "'600' SECOND(3)) AS window_end, SUM(1) AS cnt, "
       "SUM(CAST(amount AS DECIMAL(10, 2))) AS revenue FROM orders GROUP BY TUMBLE(ts, INTERVAL '600' "
       "SECOND(3)), shop"},
      {"window-lab", "hop",
       "select window_start, window_end, count(order_id) from table(hop(table orders, descriptor(ts), "
       "interval '5' minutes, interval '10' minutes)) group by window_end, window_start"},
      {"window-lab", "top-orders",
       "SELECT order_id, shop, amount, window_start, window_end, n FROM (SELECT *, ROW_NUMBER() OVER "
       "(PARTITION BY window_end, window_start "
       "ORDER BY amount DESC, order_id DESC) AS n FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '30' "
       "MINUTE)) WHERE n < 4"},
      {"filters", "mid-range",
       "CREATE TABLE mine (id INT, s STRING, a BIGINT, t TIMESTAMP(3)) WITH ('connector' = 'filesystem', "
       "'path' = 'C:\\lab\\orders.csv', 'format' = 'csv');"
       "SELECT id, s, a FROM mine WHERE a BETWEEN 30 AND 69"},
      {"joins", "unpaid",
       "SELECT o.order_id, amount FROM payments p RIGHT JOIN orders o ON o.order_id = p.order_id AND o.ts <= "
       "p.ts AND o.ts > p.ts - INTERVAL '10' MINUTE WHERE p.order_id IS NULL"},
  }));
  const Mark mark = marked(topic, name, query);
  INFO(query << '\n' << mark.feedback);
  CHECK(mark.verdict == Mark::Right);
}

TEST_CASE("a query that is right only by luck fails, on the fewest rows", "[properties][lessons][slow]") {
  const auto [rest, rows] = GENERATE(table<std::string, std::size_t>({
      {"COUNT(*) AS cnt FROM HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '5' MINUTE, INTERVAL '10' MINUTE) "
       "WHERE amount < 987654",
       1},
      {"COUNT(*) AS cnt FROM HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '5' MINUTE, INTERVAL '10' MINUTE) "
       "WHERE order_id <= 120",
       1},
      {"COUNT(shop) AS cnt FROM HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '5' MINUTE, INTERVAL '10' MINUTE)",
       1},
      {"COUNT(DISTINCT CAST(ts AS STRING) || CAST(amount AS STRING)) AS cnt FROM HOP(TABLE orders, "
       "DESCRIPTOR(ts), INTERVAL '5' MINUTE, INTERVAL '10' MINUTE)",
       2},
  }));
  const Mark mark = marked("window-lab", "hop",
                           "SELECT window_start, window_end, " + rest + " GROUP BY window_start, window_end");
  INFO(mark.feedback);
  CHECK(mark.verdict == Mark::Wrong);
  CHECK(has(mark.feedback, "right on the rows you were given"));
  CHECK(split(mark.feedback, "orders: ").size() - 1 <= rows);
}

TEST_CASE("the usual mistakes are named in forms that no lesson lists", "[properties][lessons][slow]") {
  const auto [name, query, named] = GENERATE(table<std::string, std::string, std::string>({
      {"tumble",
       "SELECT shop, COUNT(*) AS cnt FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' MINUTE) GROUP "
       "BY shop",
       "missing from GROUP BY"},
      {"tumble",
       "SELECT window_start - INTERVAL '0.001' SECOND, window_end - INTERVAL '0.001' SECOND, shop, COUNT(*), "
       "SUM(amount) "
       "FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' MINUTE, INTERVAL '0.001' SECOND) GROUP BY "
       "window_start, window_end, shop",
       "upper boundary"},
      {"hop",
       "SELECT HOP_START(ts, INTERVAL '10' MINUTE, INTERVAL '5' MINUTE), HOP_END(ts, INTERVAL '10' MINUTE, "
       "INTERVAL '5' MINUTE), COUNT(*) "
       "FROM orders GROUP BY HOP(ts, INTERVAL '10' MINUTE, INTERVAL '5' MINUTE)",
       "swapped"},
      {"session",
       "SELECT window_start, window_end, COUNT(*) FROM SESSION(TABLE orders, DESCRIPTOR(ts), INTERVAL '4' "
       "MINUTE) GROUP BY window_start, window_end",
       "no PARTITION BY"},
      {"top-orders",
       "SELECT order_id, shop, amount, window_start, window_end, n FROM (SELECT *, ROW_NUMBER() OVER "
       "(PARTITION BY shop ORDER BY amount DESC) AS n "
       "FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '30' MINUTE)) WHERE n <= 3",
       "missing from Top-N's PARTITION BY"},
  }));
  const Mark mark = marked("window-lab", name, query);
  INFO(mark.feedback);
  CHECK(mark.verdict == Mark::Wrong);
  CHECK(has(mark.feedback, named));
}

TEST_CASE("a Top-1 may print +U with no -U, as Flink's does", "[properties][lessons]") {
  const Lesson lesson =
      parse_lesson(R"json({"format": 1, "title": "", "tables": {"t": ["k INT", "x INT"]}, "questions": [
      {"name": "q", "kind": "write", "text": "",
       "query": "SELECT k, x FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY x) AS n FROM t) WHERE n <= 1"}]})json",
                   "top.json");
  const auto row = [](int k, int x) { return Step{.row = {Value::integer(k), Value::integer(x)}}; };
  const auto mark = [&](const std::string& last) {
    const std::string border = "+----+---+---+\n";
    return mark_output({lesson, {row(1, 5), row(2, 6), row(1, 3)}}, lesson.questions[0],
                       border + "| op | k | x |\n" + border + "| +I | 1 | 5 |\n| +I | 2 | 6 |\n" + last)
        .verdict;
  };
  CHECK(mark("| +U | 1 | 3 |") == Mark::Right);
  CHECK(mark("| +I | 1 | 3 |") == Mark::Wrong);
  CHECK(mark("| +U | 2 | 3 |") == Mark::Wrong);
}

TEST_CASE("a prediction may be typed in any usual way", "[properties][lessons]") {
  const Lesson lesson = bundled("tumble");
  const auto order = [](int id, Millis minute) {
    return Step{.row = {Value::integer(id), Value::text("north"), Value::integer(10),
                        Value::timestamp(1'772'442'000'000 + minute * one_minute)}};
  };
  const Variant variant{lesson, {order(1, 3), order(2, 10), order(3, 12)}};
  const auto mark = [&](const char* answer) {
    return mark_prediction(variant, lesson.questions[1], parse_json(answer));
  };
  CHECK(mark(R"([["09:00", "1"], ["09:10", "2"]])").verdict == Mark::Right);
  CHECK(mark(R"([[" 9:10:00 ", 2.0], ["2026-03-02T09:00:00.000", 1]])").verdict == Mark::Right);
  CHECK(has(mark(R"([["09:00", 2], ["09:10", 1]])").feedback, "upper boundary"));
  for (const char* wrong : {R"([["09:00", 1]])", R"([["2026-03-03 09:00", 1], ["09:10", 2]])",
                            R"([["09:00", 1, 1], ["09:10", 2]])", "[]", "[3, {}]", "true"})
    CHECK(mark(wrong).verdict == Mark::Wrong);
}

TEST_CASE("a lesson's file is refused with the cause and its place", "[properties][lessons]") {
  const auto [question, cause] = GENERATE(table<std::string, std::string>({
      {R"("name": "../q", "kind": "write", "text": "", "query": "SELECT x FROM t")", "only letters"},
      {R"("name": "q", "kind": "write", "text": "", "query": "SELECT y FROM t")", "Flink would refuse"},
      {R"("name": "q", "kind": "write", "text": "", "query": "SELECT x FROM t", "shows": ["no-tie"])",
       "did you mean 'no-ties'"},
      {R"("name": "q", "kind": "write", "text": "", "query": "SELECT x FROM t", "mistakes": [{"replace": {"zz": ""}, "says": ""}])",
       "has no \"zz\""},
      {R"("name": "q", "kind": "fix", "text": "", "query": "SELECT x FROM t")", "the first mistake"},
  }));
  try {
    parse_lesson(R"({"format": 1, "title": "", "tables": {"t": ["x INT"]},)"
                 "\n\"questions\": [{" +
                     question + "}]}",
                 "mine.json");
    FAIL("it was accepted");
  } catch (const BadInput& error) {
    CHECK_THAT(error.what(), Catch::Matchers::Predicate<std::string>(
                                 [text = cause](const std::string& what) { return has(what, text); }, cause));
    CHECK(error.where.line == 2);
  }
}

}  // namespace tidemark::lessons
