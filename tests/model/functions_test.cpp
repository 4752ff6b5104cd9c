// What scenarios cannot say about functions: the reference page, messages, limits and the shape of calls.
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "model/functions/function.hpp"
#include "tests/catch.hpp"

namespace tidemark {
namespace {

Expr text_literal(std::string_view text) { return literal(Value::text(text), Type::string()); }
Expr int_literal(std::int64_t number) { return literal(Value::integer(number), {Type::Int}); }

Value value_of_call(std::string_view name, std::vector<Expr> arguments) {
  return evaluate(call(name, std::move(arguments), {}, {3, 7}), {}, {});
}

TEST_CASE("the function reference is up to date", "[model]") {
  if (std::getenv("TIDEMARK_UPDATE_DOCS") != nullptr)
    std::ofstream("docs/functions.md") << function_reference();
  std::ostringstream page;
  page << std::ifstream("docs/functions.md").rdbuf();
  INFO(
      "To regenerate docs/functions.md: TIDEMARK_UPDATE_DOCS=1 build/tests/tidemark_tests '*function "
      "reference*'");
  REQUIRE((page.str() == function_reference()));
}

TEST_CASE("a call that cannot be bound says why", "[model]") {
  REQUIRE_THROWS_WITH(value_of_call("uper", {text_literal("a")}),
                      "unknown function 'UPER'; did you mean 'UPPER'?");
  REQUIRE_THROWS_WITH(value_of_call("LEFT", {int_literal(1)}),
                      "cannot apply LEFT to (INT): it takes (STRING, INTEGER), as in LEFT(s, n)");
  REQUIRE_THROWS_AS(value_of_call("UUID", {}), NotModelled);
}

TEST_CASE("a failure has the position of its call", "[model]") {
  const Expr quotient = call("/", {int_literal(1), int_literal(0)}, {}, {2, 5});
  try {
    value_of_call("ABS", {quotient});
    FAIL("no failure");
  } catch (const QueryFailure& failure) {
    REQUIRE(failure.where.line == 2);
    REQUIRE(failure.where.column == 5);
  }
  REQUIRE(!constant_value(quotient));
}

TEST_CASE("what is too large or not modelled is refused, not guessed", "[model]") {
  const Expr huge = int_literal(2'000'000'000);
  REQUIRE_THROWS_AS(value_of_call("REPEAT", {text_literal("ab"), huge}), NotModelled);
  REQUIRE_THROWS_AS(value_of_call("LPAD", {text_literal("a"), huge, text_literal("b")}), NotModelled);
  REQUIRE_THROWS_AS(value_of_call("REGEXP", {text_literal(std::string(60, 'a')), text_literal("(a+)+b")}),
                    NotModelled);
  REQUIRE_THROWS_AS(value_of_call("FROM_UNIXTIME", {int_literal(0), text_literal("zzzz")}), NotModelled);
  const Expr on_error = literal(Value::text("FALSE"), {Type::Symbol});
  REQUIRE_THROWS_AS(value_of_call("JSON_EXISTS", {text_literal("[]"), text_literal("$[?(@.a)]"), on_error}),
                    NotModelled);
}

TEST_CASE("a comparison casts only to change the representation", "[model]") {
  const auto compared = [](Type a, Type b) {
    return to_string(call("=", {column_ref(0, std::move(a)), column_ref(1, std::move(b))}, {}), {"a", "b"});
  };
  REQUIRE(compared({Type::Int}, {Type::BigInt}) == "a = b");
  REQUIRE(compared({Type::Timestamp, 0}, {Type::Timestamp, 3}) == "a = b");
  REQUIRE(compared({Type::Char, 2}, Type::string()) == "a = b");
  REQUIRE(compared({Type::Int}, {Type::Decimal, 5, 2}) == "CAST(a AS DECIMAL(10, 0)) = b");
}

TEST_CASE("the clock functions read the context", "[model]") {
  const Settings tokyo{*TimeZone::named("Asia/Tokyo")};
  const Context now{.watermark = 5, .clock = 16 * one_hour + 1500};
  const auto read = [&](std::string_view name, std::vector<Expr> arguments = {}) {
    const Expr expr = call(name, std::move(arguments), tokyo);
    REQUIRE(reads_context(expr));
    return evaluate(expr, {Value()}, now);
  };
  REQUIRE(read("NOW") == Value::timestamp(now.clock));
  REQUIRE(read("LOCALTIMESTAMP") == Value::timestamp(25 * one_hour + 1500));
  REQUIRE(read("CURRENT_DATE") == Value::integer(1));
  REQUIRE(read("CURRENT_TIME") == Value::integer(one_hour + 1000));
  REQUIRE(read("UNIX_TIMESTAMP") == Value::integer(16 * 3600 + 1));
  REQUIRE(read("CURRENT_WATERMARK", {column_ref(0, {Type::Timestamp, 3})}) == Value::timestamp(5));
  REQUIRE(!reads_context(call("PI", {}, tokyo)));
}

}  // namespace
}  // namespace tidemark
