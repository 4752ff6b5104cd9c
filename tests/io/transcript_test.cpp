#include "io/transcript.hpp"

#include "io/files.hpp"
#include "io/tableau.hpp"
#include "properties/generate/dice.hpp"
#include "tests/catch.hpp"

namespace tidemark {
namespace {

const std::string client_session =
    "\x1b[34;1m[INFO] Executing SQL from file.\x1b[0m\r\n"
    "\r\n"
    "\x1b[32mFlink SQL\x1b[0m> SET 'a' = 'b'\x1b[34;1m[INFO] Execute statement succeeded.\x1b[0m\r\n"
    "Flink SQL> \r\n"
    "> SELECT shop, n -- +---+\r\n"
    "> FROM t+----+------------+-------------+\r\n"
    "| op |       shop |           n |\r\n"
    "+----+------------+-------------+\r\n"
    "| +I |      a | b |      <NULL> |\r\n"
    "2026-03-02 09:00:00,000 WARN  a log line\r\n"
    "| -U | north-e... |           1 |\r\n"
    "| +U |    wait... |           2 |\r\n"
    "+----+------------+-------------+\r\n"
    "Received a total of 3 rows (1.25 seconds)\r\n"
    "\r\n"
    "Flink SQL> SELECT y FROM t\x1b[31;1m[ERROR] Could not execute SQL statement. Reason:\r\n"
    "Column 'y' not found\x1b[0m\r\n"
    "Flink SQL> \r\n"
    "Shutting down the session...\r\n";

std::string as_utf16(std::string_view ascii, bool little) {
  std::string bytes = little ? "\xFF\xFE" : "\xFE\xFF";
  for (const char byte : ascii) bytes += little ? std::string{byte, '\0'} : std::string{'\0', byte};
  return bytes;
}

}  // namespace

TEST_CASE("a client's session is read however it was saved", "[io][transcript]") {
  const Transcript transcript =
      read_transcript(GENERATE(std::string(client_session), "\xEF\xBB\xBF" + client_session,
                               as_utf16(client_session, true), as_utf16(client_session, false)));
  REQUIRE(transcript.tables.size() == 1);
  const PrintedTable& table = transcript.tables[0];
  CHECK(table.names == std::vector<std::string>{"shop", "n"});
  CHECK(table.announced == 3);
  CHECK(table.bad_line == 0);
  REQUIRE(table.rows.size() == 3);
  CHECK(table.rows[0].cells[0].text == "a | b");
  CHECK(table.rows[0].cells[1].is_null);
  CHECK(table.rows[1].op == Op::UpdateBefore);
  CHECK(table.rows[1].line == 11);
  CHECK(table.rows[1].cells[0] == PrintedCell{"north-e", false, true});
  CHECK(table.rows[2].cells[0] == PrintedCell{"wait..."});
  CHECK(transcript.errors == std::vector<std::string>{"Column 'y' not found"});
}

TEST_CASE("every footer is read", "[io][transcript]") {
  const std::string heading = "+---+\n| n |\n+---+\n";
  const auto announced = [](const std::string& text) { return read_transcript(text).tables.at(0).announced; };
  CHECK(announced(heading + "| 1 |\n+---+\n1 row in set") == 1);
  CHECK(announced(heading + "| 1 |\n| 2 |\n+---+\n2 rows in set (0.51 seconds)\n") == 2);
  CHECK(announced(heading + "Received a total of 0 row\n") == 0);
  CHECK(announced(heading + "| 1 |\n^CQuery terminated, received a total of 1 row\n") == 1);
  CHECK(announced("Flink SQL> SELECT n FROM tEmpty set\n") == 0);
  CHECK(announced(heading + "| 1 |\n") == std::nullopt);
  CHECK(read_transcript(heading + "| 1 |\n| 2").tables.at(0).bad_line == 5);
}

TEST_CASE("what a tableau prints is read back", "[io][transcript]") {
  const std::vector<std::string> pieces = {
      "a", "|", "x | y", "+---+", "\xE6\x97\xA5", "\xC3\xA9", "1 row in set", "[ERROR]"};
  Dice dice(1, 0, 0);
  for (int round = 0; round < 200; ++round) {
    std::string value = "v";
    for (std::size_t count = dice.below(14); count > 0; --count) value += dice.pick(pieces);
    INFO(value);
    Tableau tableau({{"s", Type::string()}, {"n", {Type::Int}}}, {}, dice.percent(50));
    const std::string text(tableau.row(Op::Insert, {Value::text(value), Value::integer(7)}));
    const std::vector<PrintedCell> cells =
        read_transcript(text + tableau.ending()).tables.at(0).rows.at(0).cells;
    CHECK((cells.at(0).cut ? value.starts_with(cells[0].text) : value == cells[0].text));
    CHECK(cells.at(1).text == "7");
  }
}

TEST_CASE("a damaged session still gives whole rows", "[io][transcript]") {
  Dice dice(2, 0, 0);
  for (int round = 0; round < 500; ++round) {
    std::string text = client_session;
    for (std::size_t count = dice.below(8); count > 0; --count) {
      const std::size_t at = dice.below(text.size());
      text[at] = static_cast<char>(dice.below(256));
    }
    for (const PrintedTable& table : read_transcript(text).tables)
      for (const PrintedRow& row : table.rows) CHECK(row.cells.size() == table.names.size());
  }
}

}  // namespace tidemark
