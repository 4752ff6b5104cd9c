#include "io/scenario.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "sql/compile.hpp"
#include "tests/catch.hpp"

using namespace tidemark;

TEST_CASE("values of every type survive JSON", "[io]") {
  for (const auto& [type, text] :
       std::vector<std::pair<std::string, std::string>>{{"BOOLEAN", "true"},
                                                        {"BIGINT", "-9223372036854775808"},
                                                        {"DOUBLE", "0.1"},
                                                        {"FLOAT", "0.1"},
                                                        {"DOUBLE", R"("NaN")"},
                                                        {"DOUBLE", R"("-Infinity")"},
                                                        {"DECIMAL(5, 2)", R"("1.50")"},
                                                        {"BYTES", R"("AP8=")"},
                                                        {"DATE", R"("1969-12-31")"},
                                                        {"TIME", R"("09:00:00")"},
                                                        {"TIMESTAMP(1)", R"("2026-01-01 09:00:00.5")"},
                                                        {"TIMESTAMP_LTZ(3)", R"("2026-01-01 09:00:00.000Z")"},
                                                        {"ROW<a INT, b ARRAY<STRING>>", R"([1,["x",null]])"},
                                                        {"MAP<STRING, INT>", R"([["k",1]])"},
                                                        {"MULTISET<STRING>", R"([["a",2],["b",1]])"}}) {
    CHECK(json_line(value_json(read_value(parse_json(text), parse_type(type), {}, ""), parse_type(type))) ==
          text);
  }
}

TEST_CASE("a decimal written as a number keeps its digits", "[io]") {
  const Type type = parse_type("DECIMAL(30, 2)");
  CHECK(value_json(read_value(parse_json("1234567890123456789012.34"), type, {}, ""), type) ==
        "1234567890123456789012.34");
}

TEST_CASE("a fault in a scenario is placed in its file", "[io]") {
  const auto fault = [](const std::string& steps) {
    try {
      const Scenario scenario = parse_scenario(
          "{\"sql\": \"CREATE TABLE t (n INT); SELECT n FROM t\", \"steps\": [\n" + steps + "]}");
      read_steps(scenario, compile(scenario.sql));
    } catch (const BadInput& error) {
      return fmt::format("{}:{}: {}", error.where.line, error.where.column, error.what());
    }
    return std::string();
  };
  CHECK(fault(R"({"table": "t", "row": [1.5]})") == "2:24: 1.5 is not a value of type INT");
  CHECK(fault(R"({"table": "t", "row": [1, 2]})") == "2:23: the row has 2 values, for 1 column: n");
  CHECK(fault(R"({"table": "t", "row": {"zzz": 1}})") == "2:31: unknown column 'zzz'");
  CHECK(fault(R"({"tabel": "t", "row": [1]})") == "2:11: unknown key 'tabel'; did you mean 'table'?");
  CHECK(fault(R"({"end": true}, {"end": true})") == "2:16: no step can follow the end of input");
  CHECK(fault(R"({"end": true},)").starts_with("2:15: invalid JSON"));
  CHECK(fault(std::string(100'000, '[')) == "2:199: JSON is nested over 200 deep");
}

TEST_CASE("a new expectation leaves the rest of the text alone", "[io]") {
  const Expectation refused{{.rejected = "no"}};
  CHECK(with_expectation(parse_scenario(R"({"sql":  "", "expect": {"table": [[1]]} , "n": 1.50})"),
                         refused) == R"({"sql":  "", "expect": {"rejected":"no"} , "n": 1.50})");
  CHECK(with_expectation(parse_scenario("{\r\n  \"sql\": \"\"\r\n}\r\n"), refused) ==
        "{\r\n  \"sql\": \"\",\r\n  \"expect\": {\"rejected\": \"no\"}\r\n}\r\n");
}
