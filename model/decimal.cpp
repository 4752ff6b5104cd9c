// Each operation is written once over a number type: 128 bits when its operands are small enough that
// nothing can overflow, and 512 bits otherwise.
#include "model/decimal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <charconv>

#include "model/errors.hpp"

namespace tidemark {
namespace {

using Wide = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<512, 512>>;

constexpr auto powers_of_ten = [] {
  std::array<Int128, max_decimal_digits + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

template <class Number>
Number ten_to(int exponent) {
  if (exponent <= max_decimal_digits) return Number(powers_of_ten[exponent]);
  return Number(powers_of_ten.back()) * ten_to<Number>(exponent - max_decimal_digits);
}

template <class Number>
Number magnitude(const Number& number) {
  return number < 0 ? Number(-number) : number;
}

/// Whether `number` times ten to the `shift` leaves room in 128 bits for one more addition.
bool is_narrow(Int128 number, int shift) {
  return shift < max_decimal_digits && magnitude(number) < powers_of_ten[max_decimal_digits - 1 - shift];
}

template <class Number>
Number rounded_quotient(const Number& dividend, const Number& divisor, Rounding rounding) {
  const Number quotient = dividend / divisor;
  const auto rest = magnitude<Number>(dividend - quotient * divisor);
  const bool negative = (dividend < 0) != (divisor < 0);
  const bool away = rounding == Rounding::HalfUp
                        ? rest >= magnitude(divisor) - rest
                        : rounding == (negative ? Rounding::Floor : Rounding::Ceiling);
  return rest != 0 && away ? Number(quotient + (negative ? -1 : 1)) : quotient;
}

template <class Number>
Value fit_digits(Number digits, int scale, const Type& result) {
  if (scale > result.scale) {
    digits = rounded_quotient(digits, ten_to<Number>(scale - result.scale), Rounding::HalfUp);
  }
  const int shift = std::max(result.scale - scale, 0);
  if (magnitude(digits) >= ten_to<Number>(std::max(result.precision - shift, 0))) return {};
  return Value::decimal({static_cast<Int128>(digits) * powers_of_ten[shift], result.scale});
}

/// Calls `operation` with the digits of `a` and `b`, each shifted left.
template <class Operation>
auto with_shifted(Int128 a, int a_shift, Int128 b, int b_shift, Operation operation) {
  if (is_narrow(a, a_shift) && is_narrow(b, b_shift)) {
    return operation(a * powers_of_ten[a_shift], b * powers_of_ten[b_shift]);
  }
  return operation(Wide(a) * ten_to<Wide>(a_shift), Wide(b) * ten_to<Wide>(b_shift));
}

/// Calls `operation` with the digits of `a` and `b` at the larger of their scales, and that scale.
template <class Operation>
auto with_aligned(Decimal a, Decimal b, Operation operation) {
  const int scale = std::max(a.scale, b.scale);
  return with_shifted(a.unscaled, scale - a.scale, b.unscaled, scale - b.scale,
                      [&](const auto& x, const auto& y) { return operation(x, y, scale); });
}

void check_divisor(Decimal divisor) {
  if (divisor.unscaled == 0) throw QueryFailure("division by zero");
}

}  // namespace

Type decimal_type_of(const Type& exact) {
  switch (exact.kind) {
    case Type::TinyInt: return {Type::Decimal, 3};
    case Type::SmallInt: return {Type::Decimal, 5};
    case Type::Int: return {Type::Decimal, 10};
    case Type::BigInt: return {Type::Decimal, 19};
    default: return exact;
  }
}

std::strong_ordering compare_decimals(Decimal a, Decimal b) {
  if (a.scale == b.scale) return a.unscaled <=> b.unscaled;
  return with_aligned(a, b, [](const auto& x, const auto& y, int) { return (x > y) <=> (x < y); });
}

double to_double(Decimal number) {
  // One division rounds correctly if a double holds both of its operands exactly.
  if (is_narrow(number.unscaled, 22) && number.scale <= 22) {
    return static_cast<double>(number.unscaled) / static_cast<double>(powers_of_ten[number.scale]);
  }
  const std::string text = decimal_text(number);
  double real = 0;
  std::from_chars(text.data(), text.data() + text.size(), real);
  return real;
}

Value fit_decimal(Decimal number, const Type& result) {
  return fit_digits(number.unscaled, number.scale, result);
}

Value add_decimals(Decimal a, Decimal b, const Type& result) {
  return with_aligned(
      a, b, [&](const auto& x, const auto& y, int scale) { return fit_digits(x + y, scale, result); });
}

Value multiply_decimals(Decimal a, Decimal b, const Type& result) {
  const int scale = a.scale + b.scale;
  if (is_narrow(a.unscaled, 18) && is_narrow(b.unscaled, 18) && scale <= max_decimal_digits) {
    return fit_digits(a.unscaled * b.unscaled, scale, result);
  }
  return fit_digits(Wide(a.unscaled) * Wide(b.unscaled), scale, result);
}

Value divide_decimals(Decimal a, Decimal b, const Type& result) {
  check_divisor(b);
  const int shift = result.scale + b.scale - a.scale;
  return with_shifted(a.unscaled, std::max(shift, 0), b.unscaled, std::max(-shift, 0),
                      [&](const auto& x, const auto& y) {
                        return fit_digits(rounded_quotient(x, y, Rounding::HalfUp), result.scale, result);
                      });
}

Value remainder_of_decimals(Decimal a, Decimal b, const Type& result) {
  check_divisor(b);
  return with_aligned(
      a, b, [&](const auto& x, const auto& y, int scale) { return fit_digits(x % y, scale, result); });
}

Value round_decimal(Decimal number, std::int64_t places, Rounding rounding, const Type& result) {
  if (places >= number.scale) return fit_decimal(number, result);
  const int dropped =
      number.scale - static_cast<int>(std::max<std::int64_t>(places, -max_decimal_digits - 1));
  return with_shifted(number.unscaled, 0, 1, dropped, [&](const auto& digits, const auto& unit) {
    return fit_digits(rounded_quotient(digits, unit, rounding) * unit, number.scale, result);
  });
}

std::optional<Value> parse_decimal(std::string_view text, const Type& result) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  int exponent = 0;
  if (const auto* mark = std::ranges::find_if(text, [](char c) { return c == 'e' || c == 'E'; });
      mark != text.end()) {
    const char* first = mark + (std::string_view(mark + 1, text.end()).starts_with('+') ? 2 : 1);
    const auto [end, error] = std::from_chars(first, text.end(), exponent);
    if (error != std::errc() || end != text.end()) return std::nullopt;
    text = {text.begin(), mark};
  }
  const std::size_t point = std::min(text.find('.'), text.size());
  if (text.empty() || text == ".") return std::nullopt;

  // How many more digits belong to the result. The one after them decides the rounding.
  std::int64_t wanted = static_cast<std::int64_t>(point) + exponent + result.scale;
  Int128 digits = 0;
  bool fits = true;
  const auto append = [&](int digit) {
    fits = fits && digits < powers_of_ten[max_decimal_digits - 1];
    if (fits) digits = digits * 10 + digit;
  };
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i == point) continue;
    if (text[i] < '0' || text[i] > '9') return std::nullopt;
    if (wanted > 0) append(text[i] - '0');
    if (wanted == 0 && text[i] >= '5') ++digits;
    --wanted;
  }
  for (; wanted > 0 && fits && digits != 0; --wanted) append(0);
  return fits ? fit_decimal({negative ? -digits : digits, result.scale}, result) : Value();
}

std::string decimal_text(Decimal number) {
  std::string text = fmt::format("{:0{}}", magnitude(number.unscaled), number.scale + 1);
  if (number.scale > 0) text.insert(text.size() - number.scale, 1, '.');
  return number.unscaled < 0 ? '-' + text : text;
}

}  // namespace tidemark
