#include "model/value.hpp"

#include <limits>

#include "tests/catch.hpp"

using namespace tidemark;

TEST_CASE("NULL sorts lowest and NaN highest", "[model]") {
  const Value nan = Value::real(std::numeric_limits<double>::quiet_NaN());
  CHECK(Value() < Value::real(-std::numeric_limits<double>::infinity()));
  CHECK(Value::real(std::numeric_limits<double>::infinity()) < nan);
  CHECK(nan == nan);
}

TEST_CASE("equal values hash alike", "[model]") {
  const std::string long_text(100, 'x');
  for (const auto& [a, b] : {std::pair(Value::real(0.0), Value::real(-0.0)),
                             std::pair(Value::decimal({10, 1}), Value::decimal({100, 2})),
                             std::pair(Value::text(long_text), Value::text(long_text))}) {
    CHECK(a == b);
    CHECK(a.hash() == b.hash());
  }
}

TEST_CASE("text survives at every length around the inline limit", "[model]") {
  for (std::size_t length = 0; length < 40; ++length) {
    std::string text;
    while (text.size() < length) text += static_cast<char>(0x71 + 7 * text.size());
    CHECK(Value::text(text).text() == text);
    CHECK(Value::text(text) < Value::text(text + '\0'));
    CHECK(Value::text(text) != Value::text(text + '\0'));
  }
}
