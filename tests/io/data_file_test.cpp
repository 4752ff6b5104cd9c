#include "io/data_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/tableau.hpp"
#include "model/text.hpp"
#include "sql/compile.hpp"
#include "tests/catch.hpp"
#include "tests/scratch.hpp"

using namespace tidemark;

namespace {

const std::string order_columns = "id INT, shop STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts";
const std::string two_orders = "+I 1|north|2026-02-01 09:00:00.000\n+I 2|south|2026-02-01 13:05:00.000\n";

/// A line for each row of the file and each note, or else the error.
std::string read_as_text(std::string_view bytes, const std::string& options = "",
                         const std::string& columns = order_columns) {
  const Scratch scratch;
  const Plan plan =
      compile(fmt::format("CREATE TABLE t ({}) WITH ('connector' = 'kafka'{}{}); SELECT * FROM t", columns,
                          options.empty() ? "" : ", ", options));
  std::string text;
  try {
    DataFile file(scratch.write("f", bytes), plan.tables[0], plan.settings.zone);
    while (const DataFile::Entry* entry = file.next()) {
      std::vector<std::string> values;
      for (const Value& value : entry->step.row)
        values.push_back(to_text(value, plan.tables[0].columns[values.size()].type));
      text += fmt::format("{} {}\n", to_string(entry->step.op), fmt::join(values, "|"));
    }
    for (const std::string& line : file.notes())
      text += line.substr(line.starts_with('/') ? scratch.path("").size() : 0) + '\n';
  } catch (const BadInput& error) {
    return fmt::format("{}:{}: {}", error.where.line, error.where.column, error.what());
  }
  return text;
}

}  // namespace

TEST_CASE("a file gives the same rows however it was saved", "[io]") {
  for (const char* bytes : {
           "1,north,2026-02-01 09:00:00\n2,south,2026-02-01 13:05:00",
           "\xEF\xBB\xBFid,shop,ts\r\n1,north,2026-02-01 09:00:00\r\n\r\n2,south,2026-02-01 13:05:00\r\n",
           "1,north,2026-02-01 09:00:00\r2,south,2026-02-01 13:05:00\r",
           "TS;Extra;Shop;ID\n2026-02-01T09:00:00Z;x;north;1\n2026-02-01T15:05:00+02:00;y;south;2\n",
           "1e+00\tnorth\t1 Feb 2026 9:00\n2.0\tsouth\t2026/02/01 1:05 PM\n",
           "\"1\",\"north\",\"2026-02-01 09:00:00\",\n\"2\",\"south\",\"2026-02-01 13:05:00 UTC\",\n",
           "id, shop, ts\n1, north, 2026-02-01 09:00:00\n2, \"south\", 2026-02-01 13:05:00\n",
           "{\"id\":1,\"shop\":\"north\",\"ts\":\"2026-02-01 "
           "09:00:00\"}\n\n{\"TS\":\"2026-02-01T13:05:00Z\",\"x\":[{}],\"Shop\":\"south\",\"id\":\"2\"}",
           "[\n {\"id\": 1, \"shop\": \"north\",\n  \"ts\": \"2026-02-01 09:00:00\"},\n {\"id\": 2, "
           "\"shop\": \"s\\u006futh\", \"ts\": \"2026-02-01 13:05:00\"}\n]\n",
       }) {
    CAPTURE(bytes);
    CHECK(read_as_text(bytes) == two_orders);
  }
}

TEST_CASE("a line is split at its delimiters, wherever they lie", "[io]") {
  // The hyphen, and the last byte of the not sign, differ from a comma by one bit.
  for (const char* middle : {"", "-", "¬-"}) {
    std::string lines;
    std::string rows;
    for (std::size_t before = 1; before < 140; ++before)
      for (std::size_t after = 0; after < 10; ++after) {
        lines += fmt::format("{},{},{}\n", std::string(before, 'x'), middle, std::string(after, '-'));
        rows += fmt::format("+I {}|{}|{}\n", std::string(before, 'x'), middle, std::string(after, '-'));
      }
    CHECK(read_as_text(lines, "", "a STRING, b STRING, c STRING") == rows);
  }
}

TEST_CASE("whatever is passed over is told", "[io]") {
  CHECK(read_as_text("Orders,,\nid,shop,ts\n1,north,2026-02-01 09:00:00\n,,\nid,shop,ts\n2,south,2026-02-01 "
                     "13:05:00\n") == two_orders +
                                          "f:1: skipped a line above the header\nf:4: skipped a line of "
                                          "empty cells\nf:5: skipped a repeat of the header\n");
  CHECK(read_as_text("x,a\n1,b,c\n2,d\n", "'csv.ignore-parse-errors' = 'true'", "i INT, s STRING") ==
        "+I NULL|a\n+I 2|d\nf:2: skipped a malformed row, as 'csv.ignore-parse-errors' asks\n"
        "f:1: took a bad value of i for NULL, as 'csv.ignore-parse-errors' asks\n");
  CHECK(read_as_text("{\"i\":1}\n", "", "i INT, s STRING") ==
        "+I 1|NULL\nf: no row has the key \"s\", so that column is NULL\n");
}

TEST_CASE("an ambiguous value names the option that settles it", "[io]") {
  const std::string spelt = "1,north,01/02/2026 09:00\n2,south,01/02/2026 13:05\n";
  CHECK(read_as_text(spelt).starts_with("1:9: column ts: '01/02/2026 09:00'"));
  CHECK(has(read_as_text(spelt), "tidemark.date-order"));
  CHECK(read_as_text(spelt, "'tidemark.date-order' = 'dmy'") == two_orders);
  CHECK(has(read_as_text(spelt, "'tidemark.date-order' = 'mdy'"), "2026-01-02 09:00"));

  const std::string epoch = "1,north,1769936400\n2,south,1769951100\n";
  CHECK(has(read_as_text(epoch), "tidemark.epoch-unit"));
  CHECK(read_as_text(epoch, "'tidemark.epoch-unit' = 's'") == two_orders);
  CHECK(read_as_text("-1\n", "'tidemark.epoch-unit' = 'us'", "t TIMESTAMP(6)") ==
        "+I 1969-12-31 23:59:59.999999\n");

  CHECK(has(read_as_text("a;1,5\n", "'csv.field-delimiter' = ';'", "s STRING, d DOUBLE"),
            "tidemark.decimal-mark"));
  CHECK(read_as_text("s;d\na;1,5\n", "'tidemark.decimal-mark' = ','", "s STRING, d DOUBLE") == "+I a|1.5\n");
}

TEST_CASE("a file with no header is split where its values fit, or not at all", "[io]") {
  const std::string comma = "'tidemark.decimal-mark' = ','";
  CHECK(read_as_text("a;1,5\nb;2,25\n", comma, "s STRING, d DOUBLE") == "+I a|1.5\n+I b|2.25\n");
  CHECK(read_as_text("1;1,5\n", comma, "i INT, d DOUBLE") == "+I 1|1.5\n");
  CHECK(read_as_text("1,a;b\n", "", "i INT, s STRING") == "+I 1|a;b\n");
  CHECK(read_as_text("1\tSmith, John\n", "", "i INT, s STRING") == "+I 1|Smith, John\n");
  CHECK(has(read_as_text("a;1,5\n", "", "s STRING, d DOUBLE"), "'csv.field-delimiter' = ',' or ';'"));
  CHECK(has(read_as_text("x\tSmith, John\n", "", "a STRING, b STRING"),
            "'csv.field-delimiter' = ',' or '\\t'"));
  CHECK(read_as_text("a;1,5\n", "'csv.field-delimiter' = ','", "s STRING, d DOUBLE") == "+I a;1|5.0\n");
}

TEST_CASE("a header is never taken for a row in silence", "[io]") {
  const std::string texts = "a STRING, b STRING";
  CHECK(read_as_text("Export,March\nb,a\n1,2\n", "", texts).starts_with("2:1: this line is a header"));
  CHECK(has(read_as_text("id,b\n1,2\n", "", texts), "f:1: took a line that names a column for a row"));
  CHECK(read_as_text("a,b\n1,2\n\xEF\xBB\xBF"
                     "a,b\n",
                     "", texts) == "+I 1|2\nf:3: skipped a repeat of the header\n");
  CHECK(read_as_text("op,a,b\n-D,1,2\nbuy,3,4\n", "", texts) == "-D 1|2\n+I 3|4\n");
  CHECK(has(read_as_text("1,2\n", "'csv.field-delimeter' = ';'", texts),
            "did you mean 'csv.field-delimiter'?"));
  CHECK(has(read_as_text("{\"a\":1}\n{\"error\":2}\n", "", texts), "f:2: took an object with none"));
}

TEST_CASE("bad data is refused at its line and column", "[io]") {
  for (const auto& [bytes, start] : std::vector<std::pair<std::string, std::string>>{
           {"1,é\n2,b,c\n", "2:5: the row has 3 fields"},
           {"1,a\n2\n", "2:1: the row has 1 field"},
           {"s,i\né,1.000\n", "2:3: column i: '1.000' is not a value of type INT"},
           {"1,a\n2,\"b\n3,c\n", "2:3: this quote is never closed"},
           {"1,\"a\"b\n", "1:3: text follows the closing quote"},
           {"1,a\n2,\xE9\n", "2:3: the text is not UTF-8"},
           {"n,s\n1,a\n", "1:1: the header lacks the column i"},
           {"i,s,i\n1,a,2\n", "1:1: the header names 'i' twice"},
           {"{\"i\":1}\n{\"i\":true}\n", "2:6: column i: 'true'"},
           {"{\"i\":1}\n{\"i\":2\n{\"i\":3}\n", "2:7: invalid JSON"},
           {"{\"i\":1} oops\n", "1:9: expected a JSON object"},
           {"{\"other\":1}\n", "1:1: the object has none of the columns"},
           {"[{\"i\":1},\n", "1:1: the list is never closed"},
       }) {
    CHECK(read_as_text(bytes, "", "i INT, s STRING").substr(0, start.size()) == start);
  }
}

// The rows are those that Flink 2.2.0 reads from these files.
TEST_CASE("CSV follows Flink's dialect", "[io]") {
  CHECK(read_as_text("1,,,a;b\n2,\"\",,\n3, x ,4,\"a;;b\"\n4,\"q\"\"r\",  5 ,c\n", "",
                     "i INT, s STRING, n INT, l ARRAY<STRING>") ==
        "+I 1||NULL|[a, b]\n+I 2||NULL|[]\n+I 3| x |4|[a, , b]\n+I 4|q\"r|5|[c]\n");
  CHECK(read_as_text("1,N,N\n2,\"N\",3\n3,a\\,b,4\n4,\"a\\\"b\\n\",5\n",
                     "'csv.null-literal' = 'N', 'csv.escape-character' = '\\'",
                     "i INT, s STRING, n INT") == "+I 1|NULL|NULL\n+I 2|NULL|3\n+I 3|a,b|4\n+I 4|a\"b\n|5\n");
}

TEST_CASE("JSON has nested values, exact decimals and metadata", "[io]") {
  CHECK(
      read_as_text(
          R"({"r": {"a": [1, null]}, "m": {"k": 2}, "d": 12345678901234567890.12, "s": {"x": 1}, "offset": 7})",
          "",
          "r ROW<a ARRAY<INT>>, m MAP<STRING, INT>, d DECIMAL(22, 2), s STRING, o BIGINT METADATA FROM "
          "'offset'") == "+I ([1, NULL])|{k=2}|12345678901234567890.12|{\"x\":1}|7\n");
}

TEST_CASE("Debezium events are changes", "[io]") {
  const std::string format = "'format' = 'debezium-json'";
  CHECK(read_as_text(R"({"before": null, "after": {"i": 1}, "op": "c", "source": {"ts_ms": 1000}}
{"schema": {}, "payload": {"op": "u", "before": {"i": 1}, "after": {"i": 2}}}
{"op": "d", "before": {"i": 2}}
null)",
                     format, "i INT, t TIMESTAMP_LTZ(3) METADATA FROM 'value.source.timestamp'") ==
        "+I 1|1970-01-01 00:00:01.000\n-U 1|NULL\n+U 2|NULL\n-D 2|NULL\nf:4: skipped a tombstone\n");
  CHECK(has(read_as_text(R"({"op": "u", "after": {"i": 1}})", format, "i INT"), "REPLICA IDENTITY"));
}

TEST_CASE("a file of many batches keeps its order, and its error comes in its turn", "[io]") {
  std::string bytes;
  std::string rows;
  for (int i = 0; i < 50'000; ++i) {
    bytes += fmt::format("{0},\"two\nlines é {0}\"\n", i);
    rows += fmt::format("+I {0}|two\nlines é {0}\n", i);
  }
  CHECK((read_as_text(bytes, "", "i INT, s STRING") == rows));
  CHECK(read_as_text(bytes + "x,y\n", "", "i INT, s STRING").starts_with("100001:1: column i"));
}

// As Flink 2.2.0 prints it.
TEST_CASE("a tableau pads, cuts and counts as Flink does", "[io]") {
  Tableau tableau(
      {{"b", {Type::Boolean}}, {"名前", Type::string()}, {"e", Type::string()}, {"bin", {Type::Binary, 2}}},
      {}, true);
  CHECK(tableau.ending() == "Empty set\n");
  const auto lines =
      split(tableau.row(Op::Insert, {Value(), Value::text("日本語日本語日本語日本語日本語日本語日本語"),
                                     Value::text("a😀b"), Value::text("\x0a\xff")}),
            "\n");
  CHECK(lines[1] ==
        "| op |      b |                           名前 |                              e |                   "
        "         bin |");
  CHECK(lines[3] ==
        "| +I | <NULL> |  日本語日本語日本語日本語日... |                          a😀b |                    "
        "    x'0aff' |");
  CHECK(tableau.ending().ends_with("+\n1 row in set\n"));
}
