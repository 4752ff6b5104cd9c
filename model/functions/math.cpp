// Rounding, and the functions of real numbers.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "model/decimal.hpp"
#include "model/functions/cast.hpp"
#include "model/functions/function.hpp"
#include "model/functions/time_units.hpp"
#include "model/numbers.hpp"

namespace tidemark {
namespace {

/// A DECIMAL keeps the digits that are left, and one more for a carry.
Type rounded_type(Call& call) {
  const Type& type = call.type(0);
  const auto places = call.size() == 1 ? Value::integer(0) : constant_value(call.arguments[1]);
  if (type.kind != Type::Decimal || !places || places->is_null() || places->integer() >= type.scale)
    return type;
  const int scale = static_cast<int>(std::max<std::int64_t>(places->integer(), 0));
  return {Type::Decimal, std::min(type.precision - type.scale + 1 + scale, max_decimal_digits), scale};
}

/// Rounds the decimal digits that the number prints as, so 2.675 goes up though the double lies below it.
double round_real(double number, std::int64_t places, Rounding rounding) {
  if (!std::isfinite(number)) throw QueryFailure("cannot round a number that is NaN or infinite");
  if (number == 0) return 0;
  const int exponent = static_cast<int>(std::floor(std::log10(std::abs(number))));
  // The digits, at a scale at which all 17 of them fit.
  const int scale = 20 - exponent;
  if (places >= scale) return number;
  const std::string text = fmt::to_string(number);
  const std::size_t mark = std::min(text.find('e'), text.size());
  const int shift = scale + (mark < text.size() ? std::stoi(text.substr(mark + 1)) : 0);
  const Type whole{Type::Decimal, max_decimal_digits};
  const Value digits = *parse_decimal(fmt::format("{}e{}", text.substr(0, mark), shift), whole);
  const Value rounded =
      round_decimal(digits.decimal(), std::max<std::int64_t>(places, -400) - scale, rounding, whole);
  return std::strtod(fmt::format("{}e{}", rounded.decimal().unscaled, -scale).c_str(), nullptr);
}

template <Rounding rounding>
Value round_number(Args a) {
  const std::int64_t places = a.integer_or(1, 0);
  const Type& type = a.result();
  if (type.is_floating()) return real_of_kind(round_real(a.real(0), places, rounding), type.kind);
  if (type.kind == Type::Decimal) return round_decimal(a[0].decimal(), places, rounding, type);
  const Value rounded =
      round_decimal(as_decimal(a[0]), places, rounding, {Type::Decimal, max_decimal_digits});
  return Value::integer(wrap_integer(rounded.decimal().unscaled, type.kind));
}

Type whole_type(Call& call) {
  if (call.size() == 2) check_rounding_unit(call);
  Type type = call.type(0);
  type.scale = 0;
  return type;
}

template <Rounding rounding>
Value to_whole(Args a) {
  if (a.size() == 2) return round_time(a, rounding == Rounding::Ceiling);
  if (!a.result().is_floating()) return round_number<rounding>(a);
  return Value::real(rounding == Rounding::Ceiling ? std::ceil(a.real(0)) : std::floor(a.real(0)));
}

Value absolute(Args a) {
  if (a.result().is_floating()) return Value::real(std::abs(a.real(0)));
  Decimal number = as_decimal(a[0]);
  if (number.unscaled < 0) number.unscaled = -number.unscaled;
  if (a.result().kind == Type::Decimal) return Value::decimal(number);
  return fit_integer(number.unscaled, a.result().kind, a.profile.integer_overflow);
}

Value sign_of(Args a) {
  if (a.result().is_floating())
    return a.real(0) > 0 ? Value::real(1) : a.real(0) < 0 ? Value::real(-1) : a[0];
  const Int128 digits = as_decimal(a[0]).unscaled;
  Type type = a.result();
  type.precision = max_decimal_digits;  // Even DECIMAL(3, 3) holds the sign.
  return convert(Value::integer(digits > 0 ? 1 : digits < 0 ? -1 : 0), {Type::Int}, type, a.zone);
}

/// Unlike C, Java has no answer for 1 to the power of NaN or infinity.
Value power_of(Args a) {
  const bool undefined = std::abs(a.real(0)) == 1 && !std::isfinite(a.real(1));
  return Value::real(undefined ? std::nan("") : std::pow(a.real(0), a.real(1)));
}

template <double (*compute)(double)>
Value of_real(Args a) {
  return Value::real(compute(a.real(0)));
}

}  // namespace

Functions math_functions() {
  const Type real{Type::Double};
  return {
      {"ABS", "ABS(x)", "The absolute value.", "NUMERIC | INTERVAL", type_of_first, absolute},
      {"SIGN", "SIGN(x)", "-1, 0 or 1, in the type of x.", "NUMERIC", type_of_first, sign_of},
      {"FLOOR", "FLOOR(x), FLOOR(time TO unit)",
       "Rounds down to a whole number or unit. Weeks start on Sunday.", "NUMERIC | DATETIME KEYWORD",
       whole_type, to_whole<Rounding::Floor>},
      {"CEIL, CEILING", "CEIL(x), CEILING(x), CEIL(time TO unit)", "Rounds up to a whole number or unit.",
       "NUMERIC | DATETIME KEYWORD", whole_type, to_whole<Rounding::Ceiling>},
      {"ROUND", "ROUND(x [, places])",
       "Rounds half away from zero. Negative places round to tens, hundreds and so on.", "NUMERIC INTEGER?",
       rounded_type, round_number<Rounding::HalfUp>},
      {"TRUNCATE", "TRUNCATE(x [, places])", "Rounds towards zero.", "NUMERIC INTEGER?", rounded_type,
       round_number<Rounding::Down>},
      {"POWER", "POWER(x, y)", "x to the power of y.", "DOUBLE DOUBLE", real, power_of},
      {"SQRT", "SQRT(x)", "The square root.", "DOUBLE", real,
       [](Args a) { return Value::real(std::pow(a.real(0), 0.5)); }},
      {"EXP", "EXP(x)", "e to the power of x.", "DOUBLE", real, of_real<std::exp>},
      {"LN", "LN(x)", "The natural logarithm.", "DOUBLE", real, of_real<std::log>},
      {"LOG", "LOG([base,] x)", "The logarithm, by default the natural one.", "DOUBLE DOUBLE?", real,
       [](Args a) {
         return Value::real(a.size() == 1 ? std::log(a.real(0)) : std::log(a.real(1)) / std::log(a.real(0)));
       }},
      {"LOG2", "LOG2(x)", "The logarithm to base 2.", "DOUBLE", real,
       [](Args a) { return Value::real(std::log(a.real(0)) / std::numbers::ln2); }},
      {"LOG10", "LOG10(x)", "The logarithm to base 10.", "DOUBLE", real, of_real<std::log10>},
      {"SIN", "SIN(x)", "The sine.", "DOUBLE", real, of_real<std::sin>},
      {"COS", "COS(x)", "The cosine.", "DOUBLE", real, of_real<std::cos>},
      {"TAN", "TAN(x)", "The tangent.", "DOUBLE", real, of_real<std::tan>},
      {"COT", "COT(x)", "The cotangent.", "DOUBLE", real,
       [](Args a) { return Value::real(1 / std::tan(a.real(0))); }},
      {"ASIN", "ASIN(x)", "The arc sine.", "DOUBLE", real, of_real<std::asin>},
      {"ACOS", "ACOS(x)", "The arc cosine.", "DOUBLE", real, of_real<std::acos>},
      {"ATAN", "ATAN(x)", "The arc tangent.", "DOUBLE", real, of_real<std::atan>},
      {"ATAN2", "ATAN2(y, x)", "The angle of the point (x, y).", "DOUBLE DOUBLE", real,
       [](Args a) { return Value::real(std::atan2(a.real(0), a.real(1))); }},
      {"SINH", "SINH(x)", "The hyperbolic sine.", "DOUBLE", real, of_real<std::sinh>},
      {"COSH", "COSH(x)", "The hyperbolic cosine.", "DOUBLE", real, of_real<std::cosh>},
      {"TANH", "TANH(x)", "The hyperbolic tangent.", "DOUBLE", real, of_real<std::tanh>},
      {"DEGREES", "DEGREES(x)", "Radians as degrees.", "DOUBLE", real,
       [](Args a) { return Value::real(a.real(0) * (180 / std::numbers::pi)); }},
      {"RADIANS", "RADIANS(x)", "Degrees as radians.", "DOUBLE", real,
       [](Args a) { return Value::real(a.real(0) * (std::numbers::pi / 180)); }},
      {"PI", "PI()", "The number pi.", "", real, [](Args) { return Value::real(std::numbers::pi); }},
      {"E", "E()", "The number e.", "", real, [](Args) { return Value::real(std::numbers::e); }},
  };
}

}  // namespace tidemark
