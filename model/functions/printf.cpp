#include "model/functions/printf.hpp"

#include <fmt/format.h>

#include <cmath>

#include "model/decimal.hpp"
#include "model/functions/unicode.hpp"
#include "model/scanner.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

/// %[index$][flags][width][.precision]letter
struct Conversion {
  int index = 0;
  std::string flags;
  int width = 0;
  std::optional<int> precision;
  char letter = 0;

  explicit Conversion(Scanner& in) {
    Scanner ahead = in;
    if (const int number = ahead.digits(0, 9); ahead.take('$')) {
      index = number;
      in = ahead;
    }
    flags = in.rest.substr(0, in.rest.find_first_not_of("-+0,# (<"));
    in.take(flags);
    width = in.digits(0, 9);
    if (in.take('.')) precision = in.digits(1, 9);
    letter = in.rest.empty() ? '\0' : in.rest[0];
    in.expect(letter);
    check_string_size(width);
    if (flags.find_first_of("# (<") != std::string::npos) refuse();
  }

  bool has(char flag) const { return flags.contains(flag); }
  [[noreturn]] void refuse() const {
    throw NotModelled(fmt::format("Tidemark does not model this use of %{}{} in PRINTF", flags, letter));
  }
};

std::string signed_number(const Conversion& conversion, std::string digits) {
  const std::string sign = digits.starts_with('-') ? "-" : conversion.has('+') ? "+" : "";
  if (sign == "-") digits.erase(0, 1);
  for (std::size_t at = std::min(digits.find('.'), digits.size()); conversion.has(',') && at > 3;)
    digits.insert(at -= 3, ",");
  const std::int64_t zeros =
      conversion.has('0') ? conversion.width - std::ssize(sign) - std::ssize(digits) : 0;
  return sign + std::string(std::max<std::int64_t>(zeros, 0), '0') + digits;
}

std::optional<std::string> converted_argument(const Conversion& conversion, const Value& value,
                                              const Type& type) {
  const auto cut = [&](std::string_view text) {
    return std::string(take_characters(text, conversion.precision.value_or(Type::unbounded)));
  };
  const char letter = conversion.letter;
  if (std::string_view("SBhHcCoeEgGaAtT").contains(letter)) conversion.refuse();
  if (letter == 'b')
    return cut(value.is_null() || (type.kind == Type::Boolean && value.is_false()) ? "false" : "true");
  if (value.is_null()) return cut(letter == 'X' ? "NULL" : "null");
  if (letter == 's') {
    if (type.kind > Type::VarChar) conversion.refuse();
    return cut(type.kind == Type::Boolean ? lower_ascii(to_text(value, type)) : to_text(value, type));
  }
  if (letter == 'f' && type.is_floating()) {
    const Type fixed{Type::Decimal, max_decimal_digits,
                     std::min(conversion.precision.value_or(6), max_decimal_digits)};
    const auto rounded = parse_value(fmt::to_string(std::abs(value.real())), fixed);
    if (!rounded) conversion.refuse();
    return signed_number(conversion, (std::signbit(value.real()) ? "-" : "") + to_text(*rounded, fixed));
  }
  if (!type.is_integer() || conversion.precision) return std::nullopt;
  if (letter == 'd') return signed_number(conversion, to_text(value, type));
  if (letter != 'x' && letter != 'X') return std::nullopt;
  const int unused_bits = 64 - (8 << (type.kind - Type::TinyInt));
  const std::string digits =
      fmt::format("{:x}", static_cast<std::uint64_t>(value.integer()) << unused_bits >> unused_bits);
  return signed_number(conversion, letter == 'X' ? upper_ascii(digits) : digits);
}

}  // namespace

Value format_arguments(Args a) {
  if (a[0].is_null()) return {};
  std::string result;
  std::size_t used = 0;
  for (Scanner in{a.text(0)}; !in.rest.empty(); check_string_size(std::ssize(result))) {
    const std::string_view plain = in.rest.substr(0, in.rest.find('%'));
    result += plain;
    in.take(plain);
    if (!in.take('%')) break;
    if (in.rest.starts_with('%') || in.rest.starts_with('n')) {
      result += in.take('%') || !in.take('n') ? '%' : '\n';
      continue;
    }
    const Conversion conversion(in);
    const std::size_t i = conversion.index > 0 ? conversion.index : ++used;
    const auto text =
        !in.failed && i < a.size() ? converted_argument(conversion, a[i], a.type(i)) : std::nullopt;
    if (!text) return {};
    const std::string padding(std::max<std::int64_t>(conversion.width - character_count(*text), 0), ' ');
    result += conversion.has('-') ? *text + padding : padding + *text;
  }
  return Value::text(result);
}

}  // namespace tidemark
