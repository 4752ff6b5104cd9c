// The late-data commands as users run them: the recipes of the manual, and what those do not show.
#include <fmt/format.h>

#include "tests/catch.hpp"
#include "tests/scratch.hpp"

using namespace tidemark;

namespace {

/// Runs commands in a copy of scenarios/examples/late, and gives all that they print.
class LateExamples : public Scratch {
 public:
  LateExamples() { shell("cp -r \"$REPO\"/scenarios/examples ."); }

  std::string say(const std::string& command) const {
    return shell("cd examples/late && { " + command + "\n} 2>&1").out;
  }
  void put(const std::string& name, std::string_view text) const { write("examples/late/" + name, text); }
};

const std::string pings_table =
    "CREATE TABLE t (k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND) WITH "
    "('connector' = 'kafka');\n";
const std::string pings_per_minute =
    "SELECT k, window_end, COUNT(*) AS n FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE) GROUP BY "
    "k, window_start, window_end;\n";

/// Rows a second apart, from midnight.
std::string pings(int count) {
  std::string text;
  for (int i = 0; i < count; ++i)
    text += fmt::format("k{},2026-01-01 {:02}:{:02}:{:02}\n", i * i % 7, i / 3600, i / 60 % 60, i % 60);
  return text;
}

}  // namespace

TEST_CASE("the recipes print what the manual shows", "[cli]") {
  const LateExamples examples;
  const std::string page = read_text(GENERATE(as<std::string>(), "docs/late-data.md", "docs/arrival.md"));
  const std::vector<std::string_view> blocks = split(page, "```console");
  REQUIRE(blocks.size() > 4);
  for (std::size_t i = 1; i < blocks.size(); ++i) {
    const std::vector<std::string_view> commands =
        split(blocks[i].substr(0, blocks[i].find("\n```")), "\n$ ");
    for (std::size_t j = 1; j < commands.size(); ++j) {
      const std::string text = std::string(commands[j]) + '\n';
      const std::string command = text.substr(0, text.find('\n'));
      INFO(command);
      CHECK(examples.say(command) == text.substr(command.size() + 1));
    }
  }
}

TEST_CASE("explain finds nothing wrong with healthy jobs", "[cli]") {
  const LateExamples examples;
  examples.put("pings.sql", pings_table + pings_per_minute);
  examples.put("pings.csv", pings(3000));
  examples.put("night.csv",
               pings(100) + "k1,2026-01-02 08:00:00\nk1,2026-01-02 07:59:58\nk2,2026-01-02 08:01:00\n");
  examples.put("view.sql", pings_table +
                               "CREATE VIEW v AS SELECT * FROM t WHERE MINUTE(ts) <> 3;\n"
                               "SELECT k, COUNT(*) FROM SESSION(TABLE v PARTITION BY k, DESCRIPTOR(ts), "
                               "INTERVAL '1' MINUTE) WHERE k <> 'k1' "
                               "GROUP BY k, window_start, window_end;\n"
                               "SELECT MAX(n) FROM (" +
                               pings_per_minute.substr(0, pings_per_minute.find(';')) + ");");
  const std::string arguments = GENERATE(
      as<std::string>(), "healthy.sql", "healthy.sql --partition-by shop", "healthy.sql --partitions 5",
      "utc-day.sql --set table.local-time-zone=UTC", "utc-day.sql --set table.local-time-zone=Asia/Tokyo",
      "kafka.sql", "pings.sql --input t=pings.csv --disorder 5s --partition-by k",
      "pings.sql --input t=night.csv", "pings.sql --input t=pings.csv --partitions 90",
      "view.sql --input t=pings.csv", "../lab/tumble.sql", "../lab/hop.sql", "../lab/cumulate.sql",
      "../lab/session.sql", "../lab/top-shops.sql", "../lab/top-orders.sql");
  const std::string report = examples.say("tidemark explain " + arguments);
  INFO(arguments << '\n' << report);
  CHECK(has(report, "No problem found."));
  CHECK_FALSE(has(report, "\n! "));
}

TEST_CASE("explain names other causes", "[cli]") {
  const LateExamples examples;
  examples.put("pings.sql", pings_table + pings_per_minute);
  examples.put("pings.csv", pings(3000));
  examples.put("first.csv", "k,2031-01-01 00:00:00\n" + pings(100));
  examples.put("null.csv", pings(2) + "k,\n");
  examples.put("last.csv", pings(100) + "k,2036-01-01 00:00:00\n");
  examples.put("quiet.csv", "once,2026-01-01 00:00:00\n" + pings(3000));
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"pings.sql --input t=pings.csv --partitions 3 --lag 1=10min", "partition 1 of table t lags"},
      {"pings.sql --input t=first.csv", "one timestamp from the future made 100 rows late"},
      {"pings.sql --input t=null.csv", "the job stops at row 3 (null.csv:3)"},
      {"kafka.sql --input orders=kafka.jsonl --partitions 4", "partition 3 of table orders is idle"},
      {"healthy.sql --partition-by shop --outage east=2min+25min --idle-timeout 5min",
       "while the partition was idle"},
      {"pings.sql --input t=first.csv --partitions 2", "one timestamp is from the future"},
      {"pings.sql --input t=last.csv", "one timestamp is from the future"},
      {"pings.sql --input t=quiet.csv --partition-by k --idle-timeout 1h",
       "partition once of table t is idle"},
      {"visits.sql", "came after the session that it belongs to had closed"},
      {"../lab/unwindowed.sql", "UNBOUNDED"},
  }));
  const std::string report = examples.say("tidemark explain " + arguments);
  INFO(report);
  CHECK(has(report, cause));
}

TEST_CASE("explain blames no healthy row or partition", "[cli]") {
  const LateExamples examples;
  examples.put("pings.sql", pings_table + pings_per_minute);
  examples.put("first.csv", "k,2031-01-01 00:00:00\n" + pings(100));
  CHECK_FALSE(has(examples.say("tidemark explain pings.sql --input t=first.csv --partitions 2"), " lags "));
  const std::string stragglers = "k,2025-12-31 00:00:00\nk,2025-12-31 00:00:01\nk,2025-12-31 00:00:02\n";
  examples.put("gap.csv", stragglers + pings(1) + stragglers + pings(100));
  CHECK_FALSE(has(examples.say("tidemark explain pings.sql --input t=gap.csv"), "future"));

  examples.put("odd.jsonl",
               R"({"k": null, "ts": "2026-01-01 00:00:00"} {"k": "@bob", "ts": "2026-01-01 00:00:00"})");
  const std::string job = " pings.sql --input t=odd.jsonl ";
  CHECK(has(examples.say("tidemark run" + job + "--format csv >own.csv; tidemark explain" + job +
                         "--actual own.csv"),
            "They are the same"));
  CHECK(
      has(examples.say("tidemark explore visits.sql --disorder 1min"), "their own order is not among these"));
}

TEST_CASE("a dump gives the same replay however its lines are interleaved", "[cli]") {
  const LateExamples examples;
  const std::string run = "tidemark run kafka.sql --format json --input orders=";
  const std::string usual = examples.say(run + "kafka.jsonl 2>/dev/null");
  CHECK(has(usual, "changelog"));
  for (const std::string filter :
       {"sort kafka.jsonl", "tac kafka.jsonl", "cat kafka.jsonl kafka.jsonl", "gzip <kafka.jsonl"})
    CHECK(examples.say(fmt::format("{} | {}- 2>/dev/null", filter, run)) == usual);
}

TEST_CASE("a dump feeds keys, metadata, Avro and tombstones", "[cli]") {
  const LateExamples examples;
  examples.put("avro.sql", R"(CREATE TABLE t (id INT, name STRING, price DECIMAL(5, 2), seen TIMESTAMP(3),
      sent TIMESTAMP_LTZ(3) METADATA FROM 'timestamp', place BIGINT METADATA FROM 'offset', headers MAP<STRING, BYTES> METADATA,
      PRIMARY KEY (id) NOT ENFORCED) WITH ('connector' = 'upsert-kafka', 'value.format' = 'avro-confluent');
    SELECT id, name, price, seen, sent, place, CAST(headers['h'] AS STRING) AS h FROM t;)");
  examples.put(
      "avro.jsonl",
      R"({"topic":"t","partition":0,"offset":7,"ts":2000,"headers":["h","x"],"key":{"id":1},"payload":{"name":{"string":"tea"},"price":"\u00ff8","seen":{"long":1500}}})"
      "\n"
      R"({"topic":"t","partition":0,"offset":8,"ts":3000,"key":"{\"id\":1}","payload":null})"
      "\n");
  CHECK(examples.say("tidemark run avro.sql --input t=avro.jsonl --format csv 2>/dev/null") ==
        "op,id,name,price,seen,sent,place,h\n"
        "+I,1,tea,-2.00,1970-01-01 00:00:01.500,1970-01-01 00:00:02.000Z,7,x\n"
        "-D,1,tea,-2.00,1970-01-01 00:00:01.500,1970-01-01 00:00:02.000Z,7,x\n");
  examples.put("binary.jsonl",
               R"({"topic":"t","partition":0,"offset":7,"key":null,"payload":"\u0000\u0000"})");
  CHECK(has(examples.say("tidemark run avro.sql --input t=binary.jsonl"),
            "binary.jsonl:1:1: the payload is no JSON object"));
}

TEST_CASE("the clause that sweep prints loses nothing once pasted", "[cli]") {
  const LateExamples examples;
  const std::string time = GENERATE(as<std::string>(), "00:01:00.250", "00:03:07.001", "05:00:00");
  examples.put("pings.sql", pings_table + pings_per_minute);
  examples.put("two.csv", "k,2026-01-01 " + time + "\nk,2026-01-01 00:00:30\n");
  const std::string clause = examples.say("tidemark sweep pings.sql --input t=two.csv | tail -1");
  examples.put("mended.sql",
               "CREATE TABLE t (k STRING, ts TIMESTAMP(3), " + clause + ");" + pings_per_minute);
  CHECK(has(examples.say("tidemark run pings.sql --input t=two.csv --watermark-delay 0s"), "1 dropped"));
  CHECK(has(examples.say("tidemark run mended.sql --input t=two.csv"), "0 late"));
}

TEST_CASE("options of arrival are refused with their cause", "[cli]") {
  const LateExamples examples;
  const auto [option, cause] =
      GENERATE(table<std::string, std::string>({{"--stragglers 5:1min", "a share"},
                                                {"--latency normal:1s", "heavy-tailed"},
                                                {"--lag 0=1s", "needs partitions"},
                                                {"--partition-by shop --lag nort=1s", "did you mean 'north'"},
                                                {"--partition-by city", "'city'"},
                                                {"--watermark-every 100", "100rows"}}));
  CHECK(has(examples.say("tidemark run healthy.sql " + option), cause));
}

TEST_CASE("the timeline page steps, shows a result's rows, and keeps text as text", "[cli][slow]") {
  const LateExamples examples;
  if (examples.shell("command -v chromium").status != 0) {
    WARN("Chromium is not installed, so the page is not tried");
    return;
  }
  // The driver's findings replace the page, which the browser then prints.
  const auto drive = [&](const std::string& arguments, const std::string& script) {
    examples.put("driver.html",
                 "<script>const press = (key) => document.dispatchEvent(new KeyboardEvent('keydown', {key}));"
                 "const count = (selector) => document.querySelectorAll(selector).length, seen = [];" +
                     script + ";document.body.textContent = 'seen ' + seen.join('|')</script>");
    return examples.say(
        "tidemark " + arguments +
        " --html page.html >/dev/null; cat page.html driver.html >driven.html && "
        "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --user-data-dir=profile $([ $(id -u) = 0 ] && echo "
        "--no-sandbox) "
        "--dump-dom \"file://$PWD/driven.html\" 2>/dev/null | grep -o '<body>seen.*'");
  };
  examples.say("sed 's|south|</script><img src=x>|' ../late-orders.csv >odd.csv");
  const std::string stepped =
      drive("run ../late-orders.sql --input orders=odd.csv",
            "seen.push(count('#chart .dropped'), count('#chart .window.closed'));"
            "press('Home'); seen.push(count('tr[tabindex]'));"
            "for (let i = 0; i < 5; ++i) press('ArrowRight'); seen.push(count('tr[tabindex]'));"
            "document.querySelector('tr[tabindex]').click(); seen.push(count('.ring.picked'), count('img'),"
            "byId('panels').textContent.includes('<img src=x>'))");
  INFO(stepped);
  CHECK(has(stepped, "seen 1|3|0|2|3|0|true<"));

  examples.put("pings.sql", pings_table + pings_per_minute);
  examples.put("pings.csv", pings(20'000));
  const std::string summary =
      drive("sweep pings.sql --input t=pings.csv --disorder 20s",
            "seen.push(count('#sweep .curve'), count('#chart svg'), byId('totals').firstChild.textContent)");
  INFO(summary);
  CHECK(has(summary, "seen 4|3|20,000 rows<"));

  const std::string failure =
      drive("check healthy.sql --cases 20 --adapter \"sed -u 's/SUM(/MIN(/' | tidemark serve\"",
            "seen.push(count('#panels .card'), count('tr.differs') > 0)");
  INFO(failure);
  CHECK(has(failure, "seen 3|true<"));
}

TEST_CASE("a dump that kcat wrote gives its rows and metadata", "[cli]") {
  const Scratch scratch;
  scratch.write(
      "job.sql",
      "CREATE TABLE t (shop STRING, p INT METADATA FROM 'partition', o BIGINT METADATA FROM 'offset', "
      "h MAP<STRING, BYTES> METADATA FROM 'headers') WITH ('connector' = 'kafka', 'format' = 'json');"
      "SELECT shop, p, o, CAST(h['trace'] AS STRING) AS trace FROM t WHERE o < 2;");
  const Ran ran =
      scratch.shell(R"(tidemark run job.sql --format csv --input t="$REPO"/tests/cli/kcat-1.7.1.jsonl)");
  CHECK(
      ran.out ==
      "op,shop,p,o,trace\n+I,north,0,0,abc\n+I,\"nörth \"\"q\"\"\",0,1,abc\n+I,south,1,0,\n+I,south,1,1,\n");
  CHECK(has(ran.err, "skipped a tombstone"));
}
