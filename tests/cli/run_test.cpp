#include <algorithm>

#include "tests/catch.hpp"
#include "tests/scratch.hpp"

using namespace tidemark;

namespace {

const std::string run_late_orders = "tidemark run \"$REPO/scenarios/examples/late-orders.sql\" ";

std::vector<std::string_view> sorted_lines(std::string_view text) {
  std::vector<std::string_view> lines = split(text, "\n");
  std::ranges::sort(lines);
  return lines;
}

}  // namespace

TEST_CASE("every example runs, and the lab prints what Flink printed", "[cli]") {
  const Scratch scratch;
  int compared = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(std::filesystem::absolute("scenarios/examples"))) {
    std::filesystem::path file = entry.path();
    if (file.extension() != ".sql") continue;
    std::string command = "tidemark run " + shell_quoted(file);
    if (file.stem() == "kafka")
      command += " --input orders=" + shell_quoted(file.parent_path() / "kafka.jsonl");
    const Ran ran = scratch.shell(command);
    CAPTURE(file, ran.err);
    CHECK(ran.status == 0);
    CHECK(has(ran.out, " in set"));
    CHECK(scratch.shell(command + " --format final --model").out ==
          scratch.shell(command + " --format final").out);
    if (!std::filesystem::exists(file.replace_extension(".out"))) continue;
    CHECK(sorted_lines(ran.out) == sorted_lines(read_text(file)));  // One watermark's rows come in any order.
    ++compared;
  }
  CHECK(compared == 8);
}

TEST_CASE("run tells of a late row, and a longer delay keeps it", "[cli]") {
  const Scratch scratch;
  const Ran ran = scratch.shell(run_late_orders + "--format csv");
  CHECK(
      ran.out.starts_with("op,window_start,window_end,orders,revenue\n+I,2026-01-01 09:00:00.000,2026-01-01 "
                          "09:10:00.000,3,70\n"));
  CHECK(ran.err.starts_with("7 rows read, 1 late, 1 dropped, 0 windows still open"));
  CHECK(has(ran.err, "late-orders.csv:7"));
  const Ran patient = scratch.shell(run_late_orders + "--format csv --watermark-delay 5min");
  CHECK(has(patient.out, ",4,169\n"));
  CHECK(has(patient.err, "0 late"));
  CHECK(scratch.shell(run_late_orders + "--format summary").out ==
        "input rows: 7\nchanges: 3 (+I 3, -U 0, +U 0, -D 0)\nresult rows: 3\n");
}

TEST_CASE("a count restarts after its TTL, unless --set overrides it", "[cli]") {
  const Scratch scratch;
  const std::string command = "tidemark run \"$REPO/scenarios/examples/ttl-visits.sql\" --format csv";
  CHECK(scratch.shell(command).out.ends_with("+U,bob,3\n+I,ann,1\n"));
  CHECK(scratch.shell(command + " --set table.exec.state.ttl=0").out.ends_with("+U,ann,3\n"));
}

TEST_CASE("gzip, a pipe and a folder give the same result", "[cli]") {
  const Scratch scratch;
  const std::string whole = scratch.shell(run_late_orders).out;
  REQUIRE(
      scratch
          .shell("cp \"$REPO/scenarios/examples/late-orders.csv\" o.csv && gzip -k o.csv && mkdir d && touch "
                 "d/_SUCCESS &&"
                 "head -n 6 o.csv >d/part-2 && tail -n +7 o.csv >d/part-10 && head -c 60 o.csv.gz >cut.gz")
          .status == 0);
  CHECK(scratch.shell(run_late_orders + "--input orders=o.csv.gz").out == whole);
  CHECK(scratch.shell(run_late_orders + "--input orders=d").out == whole);
  CHECK(scratch.shell("cat o.csv | " + run_late_orders + "--input orders=-").out == whole);
  CHECK(has(scratch.shell(run_late_orders + "--input orders=cut.gz").err, "cut short"));

  scratch.write("two.sql", "CREATE TABLE t (n INT); SELECT n FROM t; SELECT -n AS m FROM t;");
  CHECK(scratch.shell("echo 4 | tidemark run two.sql --input t=- --format csv").out ==
        "op,n\n+I,4\nop,m\n+I,-4\n");
}

TEST_CASE("an arrival column orders the rows, though the table lacks it", "[cli]") {
  const Scratch scratch;
  scratch.write("q.sql", "CREATE TABLE t (n INT); SELECT n, PROCTIME() AS p FROM t;");
  scratch.write("t.csv", "n,seen\n1,2026-01-01 09:00:02\n2,2026-01-01 09:00:01\n");
  CHECK(scratch.shell("tidemark run q.sql --input t=t.csv --arrival-column seen --format csv").out ==
        "op,n,p\n+I,2,2026-01-01 09:00:01.000Z\n+I,1,2026-01-01 09:00:02.000Z\n");
}

TEST_CASE("CSV text stays text in a spreadsheet", "[cli]") {
  const Scratch scratch;
  scratch.write(
      "q.sql",
      "SELECT '=1+1' AS a, '''@x' AS b, '-5' AS c, -5 AS d, '' AS e, CAST(NULL AS STRING) AS f, 'x;\"' AS g");
  CHECK(scratch.shell("tidemark run q.sql --format csv")
            .out.ends_with("\n+I,'=1+1,''@x,-5,-5,\"\",,\"x;\"\"\"\n"));
  CHECK(has(scratch.shell("tidemark run q.sql --format csv --verbatim").out, "\n+I,=1+1,'@x,"));
}

TEST_CASE("each kind of error has its place and its status", "[cli]") {
  const Scratch scratch;
  scratch.write("t.csv", "1\n0\n");
  const auto run = [&](const std::string& query, const std::string& options = "--input t=t.csv") {
    scratch.write("q.sql", "CREATE TABLE t (n INT);\n" + query);
    const Ran ran = scratch.shell("tidemark run q.sql " + options);
    return std::to_string(ran.status) + ' ' + ran.err;
  };
  CHECK(run("SELECT nn FROM t").starts_with("2 q.sql:2:8: "));
  CHECK(run("SELECT nn FROM t").ends_with("\n  SELECT nn FROM t\n         ^\n"));
  CHECK(run("SELECT * FROM t MATCH_RECOGNIZE (MEASURES A.n AS m PATTERN (A) DEFINE A AS n > 0)")
            .starts_with("4 q.sql:2:"));
  CHECK(run("SELECT 1 / n FROM t").starts_with("2 q.sql"));
  CHECK(run("SELECT 1 / n FROM t").ends_with("stopped at step 1, on the row at t.csv:2\n"));
  CHECK(has(run("SELECT n FROM t", ""), "--input t=FILE"));
  CHECK(run("SELECT n FROM t", "--input t=none.csv").starts_with("2 none.csv: No such file"));
  CHECK(run("SELECT n FROM t", "--input t=t.csv >/dev/full")
            .starts_with("2 tidemark: cannot write the output"));
  for (const char* options :
       {"--input u=t.csv", "--seed -1", "--disorder soon", "--format xml", "--set x", "--nonsense"})
    CHECK(run("SELECT 1", options).starts_with("2 "));
}

TEST_CASE("a closed pipe ends a run quietly", "[cli]") {
  const Scratch scratch;
  scratch.write("q.sql", "CREATE TABLE t (n INT); SELECT n FROM t");
  const Ran ran = scratch.shell("yes 1 | tidemark run q.sql --input t=- --format csv | head -n 2");
  CHECK(ran.out == "op,n\n+I,1\n");
  CHECK(ran.err.empty());
}

TEST_CASE("a folder's files give their partitions, and are never misread or written over", "[cli]") {
  const Scratch scratch;
  const std::string script =
      "CREATE TABLE t (a INT, dt DATE, b INT, c STRING) PARTITIONED BY (dt, c) WITH ('connector' = "
      "'filesystem', "
      "'path' = 'f', 'format' = 'csv'); SELECT * FROM t;";
  scratch.write("q.sql", script);
  scratch.write("f/dt=2026-03-01/c=x%2Fy/part", "1,2\n");
  CHECK(scratch.shell("tidemark run q.sql --format csv").out == "op,a,dt,b,c\n+I,1,2026-03-01,2,x/y\n");

  for (const std::string output :
       {"--html q.sql", "--save ./q.sql", "--late-rows f/dt=2026-03-01/c=x%2Fy/part"})
    CHECK(has(scratch.shell("tidemark run q.sql " + output).err, "will not write over it"));
  CHECK(scratch.read("q.sql") == script);
  CHECK(scratch.read("f/dt=2026-03-01/c=x%2Fy/part") == "1,2\n");

  scratch.write("f/dt=2026-03-01/c=x%2Fy/first", "b,a\n3,4\n");
  CHECK(has(scratch.shell("tidemark run q.sql").err, "part: the file has no header"));
}
