// What a refusal says and where it points, and that invalid SQL is told apart from SQL that is not modelled.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sql/compile.hpp"
#include "tests/catch.hpp"

namespace tidemark {
namespace {

const std::string declarations =
    "CREATE TABLE orders (shop STRING, amount INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);\n"
    "CREATE TABLE shops (shop STRING, opened TIMESTAMP(3));\n";

/// A ^ in `marked` stands before the place that the error must name.
template <class Refusal>
void check_refusal(std::string marked, const std::string& words) {
  INFO(marked);
  const std::size_t mark = marked.find('^');
  try {
    compile(declarations + marked.erase(mark, 1));
    FAIL_CHECK("it was accepted");
  } catch (const Refusal& error) {
    INFO(error.what());
    CHECK(std::string(error.what()).contains(words));
    CHECK(error.where.line == 3);
    CHECK(error.where.column == static_cast<int>(mark) + 1);
  }
}

const auto invalid = check_refusal<InvalidSql>;
const auto not_modelled = check_refusal<NotModelled>;

std::string repeated(std::string_view text, std::size_t times) {
  return fmt::format("{}", fmt::join(std::vector(times, text), ""));
}

TEST_CASE("a syntax error names what was expected", "[sql]") {
  invalid("SELECT shop, ^FROM orders", "expected an expression");
  invalid("SELECT ^'north FROM orders", "never closed");
  invalid("SELECT 1 ^/* note", "never closed");
  invalid("SELECT ^\"shop\" FROM orders", "`name`");
  invalid("SELECT ^\u2018north\u2019", "typographic quote");
  invalid("SELECT amount ^!= 1 FROM orders", "<>");
  invalid("SELECT amount AS ^value FROM orders", "`value`");
  invalid("SELECT * FROM orders ^SELECT 1", "';'");
  invalid("SELECT ts + ^INTERVAL '120' SECOND FROM orders", "SECOND(3)");
  invalid("CREATE TABLE t (id INT PRIMARY KEY^)", "NOT ENFORCED");
}

TEST_CASE("an unknown name comes with the nearest known one", "[sql]") {
  invalid("SELECT /*+ ^STATE_TLL('orders' = '1h') */ * FROM orders", "STATE_TTL");
  invalid("SELECT ^amout FROM orders", "amount");
  invalid("SELECT * FROM ^order_s", "orders");
  invalid("SELECT ^shop FROM orders, shops", "orders.shop or shops.shop");
  invalid("INSERT INTO shops (^shap) SELECT shop FROM orders", "shop");
}

TEST_CASE("what a stream cannot do comes with the likely mend", "[sql]") {
  invalid("SELECT * FROM ^TUMBLE(TABLE shops, DESCRIPTOR(opened), INTERVAL '1' DAY)", "WATERMARK FOR opened");
  invalid("SELECT * FROM ^CUMULATE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' DAY, INTERVAL '1' HOUR)",
          "swap the two intervals");
  invalid("SELECT * FROM orders ORDER BY ^amount", "LIMIT");
  invalid("SELECT ^amount FROM orders GROUP BY shop", "add it to GROUP BY");
  invalid("SELECT shop FROM orders WHERE ^SUM(amount) > 1", "use HAVING");
  invalid("SELECT ^ROW_NUMBER() OVER (ORDER BY amount DESC) FROM orders", "rn <= 3");
  invalid("INSERT INTO ^shops SELECT shop, MIN(ts) FROM orders GROUP BY shop", "aggregate on line 3");
  invalid("INSERT INTO ^shops SELECT amount, ts FROM orders", "add a CAST");
}

TEST_CASE("valid SQL that is not modelled names the feature", "[sql]") {
  not_modelled("SELECT * FROM orders ^MATCH_RECOGNIZE (ORDER BY ts PATTERN (A+?) DEFINE A AS TRUE)",
               "MATCH_RECOGNIZE");
  not_modelled("CREATE FUNCTION tax AS 'shop.Tax'; SELECT ^tax(amount) FROM orders", "user-defined");
  not_modelled("SELECT * FROM orders, LATERAL TABLE(^words(shop))", "table function words");
  not_modelled("USE CATALOG lake; SELECT * FROM ^events", "catalog");
  not_modelled("SET ^'execution.runtime-mode' = 'batch'; SELECT * FROM orders", "execution.runtime-mode");
  not_modelled("CREATE TABLE t (x ^VARIANT); SELECT * FROM t", "VARIANT");
}

TEST_CASE("tuning options and unused declarations do not stop a query", "[sql]") {
  CHECK_NOTHROW(compile(declarations +
                        "SET 'table.exec.mini-batch.enabled' = 'true'; SET 'parallelism.default' = '8';"
                        "CREATE FUNCTION tax AS 'shop.Tax'; CREATE TABLE t (x VARIANT);"
                        "CREATE VIEW taxed AS SELECT tax(amount) FROM orders; SELECT * FROM orders"));
}

TEST_CASE("a setting from outside overrides the script's own", "[sql]") {
  const std::string sql = declarations + "SET 'execution.runtime-mode' = 'batch'; SELECT * FROM orders";
  CHECK_NOTHROW(compile(sql, {{{"execution.runtime-mode", "streaming"}}}));
}

TEST_CASE("SQL past a limit is refused, and the limit is named", "[sql]") {
  std::string doubling = "WITH v0 AS (SELECT 1)";
  for (int i = 0; i < 40; ++i)
    doubling += fmt::format(", v{0} AS (TABLE v{1} UNION ALL TABLE v{1})", i + 1, i);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"SELECT " + repeated("(", 5000) + "1" + repeated(")", 5000), "200 levels"},
      {"SELECT " + repeated("NOT ", 5000) + "TRUE", "200 levels"},
      {"SELECT CAST(NULL AS " + repeated("ARRAY<", 5000), "200 levels"},
      {"SELECT 1" + repeated(" + 1", 5000), "1000 operators"},
      {"SELECT 1 FROM orders GROUP BY CUBE (shop" + repeated(", shop", 40) + ")", "4096 grouping sets"},
      {doubling + " TABLE v40", "2000 SELECTs"},
      {"SELECT * FROM HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '0.001' SECOND, INTERVAL '9' DAY)",
       "windows"},
  };
  for (const auto& [sql, limit] : cases)
    CHECK_THROWS_WITH(
        compile(declarations + sql),
        Catch::Matchers::Predicate<std::string>([&](const auto& text) { return text.contains(limit); }));
  CHECK_NOTHROW(compile("SELECT " + repeated("(", 150) + "1" + repeated(" + 1", 900) + repeated(")", 150)));
}

TEST_CASE("a short text that stands for a huge query is refused", "[sql][slow]") {
  std::string chain = "WITH v0 AS (SELECT 1)";
  for (int i = 0; i < 1500; ++i) chain += fmt::format(", v{} AS (TABLE v{})", i + 1, i);
  CHECK_THROWS_AS(compile(chain + " TABLE v1500"), InvalidSql);
  CHECK_THROWS_AS(compile("SELECT " + repeated("NULLIF(", 40) + "1" + repeated(", 2)", 40)), InvalidSql);
}

}  // namespace
TEST_CASE("an outer column anywhere but in a subquery's condition is not modelled", "[sql]") {
  const std::string subquery =
      GENERATE(as<std::string>(), "SELECT amount FROM shops", "SELECT 1 FROM shops ORDER BY amount LIMIT 1",
               "SELECT 1 FROM shops UNION SELECT amount FROM shops",
               "SELECT COUNT(*) OVER (PARTITION BY amount ORDER BY opened) FROM shops",
               "SELECT COUNT(*) OVER (ORDER BY ts) FROM shops",
               "SELECT COUNT(*) FROM shops GROUP BY TUMBLE(ts, INTERVAL '1' SECOND)");
  INFO(subquery);
  CHECK_THROWS_AS(compile(declarations + "SELECT shop FROM orders WHERE amount IN (" + subquery + ")"),
                  NotModelled);
}

}  // namespace tidemark
