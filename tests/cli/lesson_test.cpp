// `lesson` and `grade`, as a teacher uses them.
#include "tests/catch.hpp"
#include "tests/scratch.hpp"

namespace tidemark {

TEST_CASE("lesson lists its topics in order, and repeats itself", "[cli][lesson]") {
  const Scratch scratch;
  CHECK(scratch.shell("tidemark lesson").out.starts_with("filters "));
  CHECK(has(scratch.shell("tidemark lesson tumbel --out a").err, "did you mean 'tumble'"));
  CHECK(scratch
            .shell(
                "tidemark lesson hop --seed 7 --out a && tidemark lesson hop --seed 7 --out b && diff -r a b")
            .status == 0);
  CHECK(scratch.shell("tidemark lesson hop --seed 8 --out c && cmp a/student/orders.csv c/student/orders.csv")
            .status == 1);
  CHECK(scratch.shell("cd a/student && for f in *.sql; do tidemark run $f || exit; done").status == 0);
}

TEST_CASE("lesson never writes over a student's work", "[cli][lesson]") {
  const Scratch scratch;
  const Ran ran = scratch.shell(
      "tidemark lesson hop --out a && echo mine > a/student/shop-totals.sql && tidemark lesson hop --out a");
  CHECK(ran.status == 2);
  CHECK(scratch.read("a/student/shop-totals.sql") == "mine\n");
}

TEST_CASE("the student's files give no answer away", "[cli][lesson]") {
  const Scratch scratch;
  REQUIRE(scratch.shell("tidemark lesson tumble --out a").status == 0);
  CHECK(has(scratch.read("a/teacher/answer-key.md"), "59.999"));
  CHECK(
      scratch
          .shell("grep -r -e 59.999 -e 'upper boundary' -e 'ordinary aggregate' -e \"'15' MINUTE\" a/student")
          .out.empty());
}

// The page spells answers in JavaScript, and must agree with the C++ that sealed its replies.
TEST_CASE("in Chromium, every page takes the key's answers and no other", "[.][browser]") {
  const Scratch scratch;
  scratch.write("try.js", R"(document.title = data.questions.every((question) => {
    const answer = key[question.name];
    const other = Array.isArray(answer) ? answer.slice(1) : question.columns.find((verdict) => verdict !== answer);
    return replyTo(question, answer)[0] === "good" && replyTo(question, other)[0] === "bad";
  }) ? "agrees" : "differs";)");
  const std::string topic = GENERATE("tumble", "joins", "percentiles", "order-by");
  const Ran ran = scratch.shell("tidemark lesson " + topic + R"( --out a &&
    { cat a/student/predict.html; echo '<script>const key ='; cat a/teacher/solution/answers.json; echo ';'; cat try.js; echo '</script>'; } > try.html &&
    chromium $([ $(id -u) = 0 ] && echo --no-sandbox) --headless --disable-gpu --disable-quic --no-first-run \
      --disable-background-networking --disable-component-update --disable-sync --user-data-dir=profile --dump-dom try.html)");
  CHECK(has(ran.out, "<title>agrees</title>"));
}

TEST_CASE("grade marks whatever was handed in, wherever it was put", "[cli][lesson]") {
  const Scratch scratch;
  REQUIRE(scratch.shell("tidemark lesson window-lab --out a").status == 0);
  CHECK(scratch.shell("tidemark grade a").status == 1);
  const std::string copy =
      GENERATE("cp $S/*.sql $S/report.json a/student", "cp $S/*.out $S/report.json a/student", "cp $S/* a",
               "cp -r $S a/student/unzipped");
  REQUIRE(scratch.shell("S=a/teacher/solution; " + copy).status == 0);
  const Ran ran = scratch.shell("tidemark grade a");
  CHECK(ran.status == 0);
  CHECK(ran.out.ends_with("12 of 12 marks\n"));
}

TEST_CASE("real Flink's output of the lab gets full marks, and not with a number changed",
          "[cli][lesson][slow]") {
  const Scratch scratch;
  REQUIRE(scratch
              .shell("R=$REPO/scenarios/examples/lab; tidemark lesson window-lab --data $R/orders.csv --out "
                     "a && cp $R/* a/student")
              .status == 0);
  scratch.write(
      "a/student/report.json",
      R"({"orders": 120, "hop_assignments": 240, "cumulate_windows": 18, "sessions": 51, "max_session_orders": 7})");
  CHECK(scratch.shell("cd a/student && tidemark grade .").status == 0);
  const std::string edit = GENERATE(
      "sed -i '4s/[0-9] |$/0.5 |/' hop.out", "sed -i '5s/ 09:/ 08:/' assign.out", "sed -i '4d' session.out",
      "sed -i '$s/^/1/' cumulate.out", "sed -i 's/120/121/' report.json", "cp unwindowed.out tumble.out");
  const Ran ran = scratch.shell("cd a/student && " + edit + " && tidemark grade .");
  CHECK(ran.status == 1);
  CHECK(ran.out.ends_with("11 of 12 marks\n"));
  CHECK(has(ran.out, "missing from GROUP BY") == edit.starts_with("cp"));
}

TEST_CASE("grade trusts nothing in the student's folder", "[cli][lesson]") {
  const Scratch scratch;
  REQUIRE(scratch.shell("tidemark lesson window-lab --out a && tidemark lesson window-lab --seed 2 --out b")
              .status == 0);
  const std::string trick = GENERATE(
      "cp b/teacher/solution/*.out b/student/orders.csv a/student && cp -r b/teacher a/student",
      "ln -sf ../teacher/solution/hop.sql a/student/hop.sql && ln -s ../teacher/solution a/student/mine");
  CHECK(has(scratch.shell(trick + " && tidemark grade a/student").out, "\n0 of 12 marks"));
}

TEST_CASE("submitted SQL opens no path, and is held to limits", "[cli][lesson]") {
  const Scratch scratch;
  REQUIRE(scratch.shell("tidemark lesson filters --out a && mkfifo pipe").status == 0);
  REQUIRE(scratch.shell("cp a/teacher/solution/two-shops.out a/teacher/solution/*.json a/student").status ==
          0);
  const auto graded = [&](const std::string& sql, const std::string& limits = "") {
    scratch.write("a/student/mid-range.sql", sql);
    return scratch.shell("timeout 60 tidemark grade a " + limits);
  };
  // Opening the pipe would never return.
  const auto table = [&](const std::string& name) {
    return "CREATE TABLE " + name +
           " (order_id BIGINT, shop STRING, amount INT, ts TIMESTAMP(3)) WITH ('connector' = 'filesystem', "
           "'format' = 'csv', 'path' = '" +
           scratch.path("pipe") + "'); SELECT order_id, shop, amount FROM " + name +
           " WHERE amount >= 30 AND amount < 70";
  };
  CHECK(graded(table("orders")).status == 0);
  CHECK(has(graded(table("other")).out, "not one of the lesson's"));

  const Ran runaway = graded(
      "SELECT a.order_id, a.shop, a.amount FROM orders a, orders b, orders c, orders d, orders e, orders f, "
      "orders g, orders h, orders i, orders j",
      "--time-limit 1s --memory-limit 200");
  CHECK(runaway.status == 1);
  CHECK(has(runaway.out, "It was stopped at the"));
  CHECK(runaway.out.ends_with("3 of 4 marks\n"));

  const Ran unmodelled = graded(
      "CREATE FUNCTION keeps AS 'org.example.Keeps'; SELECT order_id, shop, amount FROM orders WHERE "
      "keeps(amount)");
  CHECK(unmodelled.status == 4);
  CHECK(has(unmodelled.out, "mid-range: needs a teacher"));
}

TEST_CASE("a class gets a variant, a mark and feedback each, and names stay text", "[cli][lesson]") {
  const Scratch scratch;
  scratch.write("class.csv",
                "\xEF\xBB\xBFID;First name;Last "
                "name\r\n1;Zo\xC3\xAB;A\r\n2;=1+1;B\r\n3;../..;C\r\n4;Sam;D\r\n5;sam;d\r\n;;\r\n");
  REQUIRE(scratch.shell("tidemark lesson session --roster class.csv --out a").status == 0);
  CHECK(scratch.shell("ls a/students").out == "1-1-b\nc\nsam-d\nsam-d-2\nzo\xC3\xAB-a\n");
  CHECK(scratch.shell("cksum a/students/*/clicks.csv | cut -d' ' -f1 | sort -u | wc -l").out == "5\n");

  CHECK(scratch
            .shell("cp a/teacher/c/solution/* a/students/c && cp a/teacher/c/solution/* a/students/sam-d && "
                   "tidemark grade a")
            .status == 1);
  const std::string marks = scratch.read("a/marks.csv");
  CHECK(
      marks.starts_with("student,folder,marks,out_of,needs_teacher,visits,page-bursts,visit-starts\n'=1+1 "
                        "B,1-1-b,0,3,0,0,0,0\n../.. C,c,3,3,0,1,1,1\nSam D,sam-d,0,"));
  CHECK(has(scratch.read("a/feedback/1-1-b.txt"), "SESSION has no PARTITION BY"));
  CHECK(scratch.shell("tidemark grade a/students/c").status == 0);

  const Ran moved = scratch.shell(
      "mkdir -p in/nobody && cp -r a/students/c in/C_1234_file && tidemark grade in --teacher a/teacher");
  CHECK(has(moved.out, "../.. C: 3 of 3 marks"));
  CHECK(has(moved.err, "nobody: not marked"));
}

TEST_CASE("a folder of whole lessons is a class too", "[cli][lesson]") {
  const Scratch scratch;
  CHECK(scratch
            .shell("for s in 1 2; do tidemark lesson hop --seed $s --out all/$s >&2 && cp "
                   "all/$s/teacher/solution/* all/$s/student; done; tidemark grade all")
            .out == "1: 4 of 4 marks\n2: 4 of 4 marks\n");
}

TEST_CASE("a teacher's own query and rows make a lesson", "[cli][lesson]") {
  const Scratch scratch;
  scratch.write(
      "mine.sql",
      "CREATE TABLE hits (\n  page STRING, -- where\n  ms BIGINT,\n  part INT METADATA FROM 'partition' "
      "VIRTUAL,\n  ts AS TO_TIMESTAMP_LTZ(ms, 3),\n"
      "  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND\n) WITH ('connector' = 'kafka', 'topic' = 'hits');\n"
      "SELECT page, window_end, COUNT(*) AS n FROM TUMBLE(TABLE hits, DESCRIPTOR(ts), INTERVAL '1' "
      "MINUTE)\nGROUP BY page, window_start, window_end -- done\n");
  CHECK(scratch
            .shell("tidemark lesson mine.sql --count 3 --out a && tidemark lesson "
                   "a/teacher/variant-01/lesson.json --out b")
            .status == 0);
  CHECK(has(scratch.read("b/teacher/answer-key.md"), "a late row that counts nowhere"));
  CHECK(scratch.shell("cp b/teacher/solution/answers.json b/student && tidemark grade b").status == 0);

  // The tableau cuts both pages short, to the same text.
  scratch.write("hits.csv",
                "page,ms,part\n</script>/a/very/long/path/to/page/one,1772442000000,0\n\"</script>/a/very/"
                "long/path/to/page,two\",1772442001000,0\n");
  CHECK(scratch
            .shell("tidemark lesson mine.sql --data hits.csv --out c && grep -c '</script>/a' "
                   "c/student/predict.html")
            .out.ends_with("\n0\n"));
  const Ran own = scratch.shell(
      "tidemark lesson mine.sql --task 'Count hits.' --data hits.csv --out d && cp "
      "d/teacher/solution/query.out d/student && tidemark grade d");
  CHECK(own.status == 0);
  CHECK(has(own.err, "these rows do not show"));
  CHECK(has(scratch.read("d/student/query.out"), "... |"));
}

}  // namespace tidemark
