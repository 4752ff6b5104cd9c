// The operators + - * / %, on numbers, times and intervals.
#include <algorithm>

#include "model/decimal.hpp"
#include "model/functions/cast.hpp"
#include "model/functions/function.hpp"
#include "model/functions/time_units.hpp"
#include "model/numbers.hpp"

namespace tidemark {
namespace {

/// Beyond 38 digits the fraction gives way, but keeps six digits.
Type capped_decimal(int whole, int scale) {
  if (whole + scale <= max_decimal_digits) return {Type::Decimal, whole + scale, scale};
  return {Type::Decimal, max_decimal_digits, std::max(max_decimal_digits - whole, std::min(scale, 6))};
}

Type decimal_result(char operation, const Type& a, const Type& b) {
  const int a_whole = a.precision - a.scale;
  const int b_whole = b.precision - b.scale;
  switch (operation) {
    case '*': return capped_decimal(a_whole + b_whole + 1, a.scale + b.scale);
    case '/': return capped_decimal(a_whole + b.scale, std::max(6, a.scale + b.precision + 1));
    case '%': return capped_decimal(std::min(a_whole, b_whole), std::max(a.scale, b.scale));
    default: return capped_decimal(std::max(a_whole, b_whole) + 1, std::max(a.scale, b.scale));
  }
}

template <char operation>
Type arithmetic_type(Call& call) {
  if (call.size() == 1) return call.type(0);
  const Type& a = call.type(0);
  const Type& b = call.type(1);
  if (is_datetime(a) || is_datetime(b)) return is_datetime(a) ? a : b;
  if (a.is_interval() && b.is_interval() && a.kind != b.kind) call.refuse("intervals of one kind");
  if (a.is_interval() || b.is_interval()) return a.is_interval() ? a : b;
  Type common = *common_type(a, b);
  if (common.is_floating()) return call.unify();
  if (operation == '%' && a.scale == 0 && b.scale == 0) return b;
  if (operation == '/' && common.is_integer() &&
      call.settings.profile.integer_division == Profile::Quotient::Double)
    return {Type::Double};
  return common.is_integer() ? common : decimal_result(operation, decimal_type_of(a), decimal_type_of(b));
}

template <char operation, class Number>
Number operate(Number a, Number b) {
  if constexpr (operation == '+') return a + b;
  if constexpr (operation == '-') return a - b;
  if constexpr (operation == '*') return a * b;
  if constexpr (operation == '%' && !std::is_floating_point_v<Number>) return a % b;
  return a / b;
}

Value divided_by_zero(Args a) {
  if (a.profile.division_by_zero == Profile::DivisionByZero::Fails) throw QueryFailure("division by zero");
  return {};
}

template <char operation>
Value on_integers(Args a) {
  if ((operation == '/' || operation == '%') && a.integer(1) == 0) return divided_by_zero(a);
  if (operation == '/' && a.result().is_floating())
    return Value::real(static_cast<double>(a.integer(0)) / static_cast<double>(a.integer(1)));
  return fit_integer(operate<operation, Int128>(a.integer(0), a.integer(1)), a.result().kind,
                     a.profile.integer_overflow);
}

template <char operation>
Value on_reals(Args a) {
  return real_of_kind(operate<operation>(a.real(0), a.real(1)), a.result().kind);
}

template <char operation>
Value on_decimals(Args a) {
  const Decimal x = as_decimal(a[0]);
  const Decimal y = as_decimal(a[1]);
  if ((operation == '/' || operation == '%') && y.unscaled == 0) return divided_by_zero(a);
  if (operation == '*') return multiply_decimals(x, y, a.result());
  if (operation == '/') return divide_decimals(x, y, a.result());
  if (operation != '%')
    return add_decimals(x, {operation == '-' ? -y.unscaled : y.unscaled, y.scale}, a.result());
  const Type exact = decimal_type_of(a.result());
  return convert(remainder_of_decimals(x, y, exact), exact, a.result(), a.zone);
}

/// An interval times or over a number that has a fraction.
template <char operation>
Value scale_interval(Args a) {
  const auto real = [&](std::size_t i) { return convert(a[i], a.type(i), {Type::Double}, a.zone).real(); };
  const Value scaled = Value::real(operate<operation>(real(0), real(1)));
  return convert(scaled, {Type::Double}, {Type::BigInt}, a.zone);
}

template <char operation>
Value on_time(Args a) {
  const std::size_t interval = a.type(0).is_interval() ? 0 : 1;
  const std::int64_t amount = wrap_integer(operate<operation, Int128>(0, a.integer(interval)), Type::BigInt);
  return shift_time(a[1 - interval], a.result(), amount, a.type(interval).kind == Type::IntervalMonths);
}

Value negate(Args a) {
  if (a.result().is_floating()) return Value::real(-a.real(0));
  if (a.result().kind == Type::Decimal)
    return Value::decimal({-a[0].decimal().unscaled, a[0].decimal().scale});
  return fit_integer(-Int128{a.integer(0)}, a.result().kind, a.profile.integer_overflow);
}

template <char operation>
Strict choose_operation(const Call& call) {
  if (call.size() == 1) return operation == '-' ? negate : +[](Args a) { return a[0]; };
  const Type& a = call.type(0);
  const Type& b = call.type(1);
  if (is_datetime(a) || is_datetime(b)) return on_time < operation == '-' ? '-' : '+' > ;
  const bool exact = !a.is_floating() && !b.is_floating();
  if (exact && a.kind != Type::Decimal && b.kind != Type::Decimal) return on_integers<operation>;
  if (a.is_interval() || b.is_interval()) return scale_interval<operation>;
  return exact ? on_decimals<operation> : on_reals<operation>;
}

template <char operation>
Run prepare_operation(const Call& call) {
  return run_strict(choose_operation<operation>(call), call.settings);
}

}  // namespace

Functions arithmetic_functions() {
  return {
      {"+", "a + b",
       "The sum of numbers or intervals, or a time moved on by an interval. Integers wrap around, and a "
       "DECIMAL that does not fit is NULL.",
       "NUMERIC NUMERIC? | DATETIME INTERVAL | INTERVAL DATETIME | INTERVAL INTERVAL?", arithmetic_type<'+'>,
       prepare_operation<'+'>},
      {"-", "a - b, -a", "The difference, a time moved back by an interval, or the negation.",
       "NUMERIC NUMERIC? | DATETIME INTERVAL | INTERVAL INTERVAL?", arithmetic_type<'-'>,
       prepare_operation<'-'>},
      {"*", "a * b", "The product of numbers, or of a number and an interval.",
       "NUMERIC NUMERIC | INTERVAL NUMERIC | NUMERIC INTERVAL", arithmetic_type<'*'>, prepare_operation<'*'>},
      {"/", "a / b",
       "The quotient, cut towards zero for integers. An integer or DECIMAL divisor of zero stops the query.",
       "NUMERIC NUMERIC | INTERVAL NUMERIC", arithmetic_type<'/'>, prepare_operation<'/'>},
      {"%, MOD", "a % b, MOD(a, b)", "The remainder, with the sign of a.", "EXACT EXACT",
       arithmetic_type<'%'>, prepare_operation<'%'>},
  };
}

}  // namespace tidemark
