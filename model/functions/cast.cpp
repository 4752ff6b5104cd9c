#include "model/functions/cast.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/calendar.hpp"
#include "model/decimal.hpp"
#include "model/functions/function.hpp"
#include "model/functions/unicode.hpp"
#include "model/numbers.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

/// Cuts a string to the length of its type, and pads it if that is fixed.
Value fit_length(std::string_view text, const Type& type) {
  text = type.is_text() ? take_characters(text, type.precision) : text.substr(0, type.precision);
  if (type.kind == Type::VarChar || type.kind == Type::VarBinary) return Value::text(text);
  check_string_size(type.precision);
  const std::int64_t missing = type.precision - (type.is_text() ? character_count(text) : std::ssize(text));
  return Value::text(std::string(text).append(missing, type.is_text() ? ' ' : '\0'));
}

/// Java saturates at the bounds of a long or an int, and only then drops bits for the smaller types.
std::int64_t real_to_integer(double number, Type::Kind kind) {
  if (std::isnan(number)) return 0;
  const Int128 bound = Int128{1} << (kind == Type::BigInt ? 63 : 31);
  return wrap_integer(std::clamp(static_cast<Int128>(std::clamp(number, -1e19, 1e19)), -bound, bound - 1),
                      kind);
}

Value convert_real(double number, const Type& to) {
  if (to.is_floating()) return real_of_kind(number, to.kind);
  if (to.is_integer()) return Value::integer(real_to_integer(number, to.kind));
  if (!std::isfinite(number)) {
    throw QueryFailure(
        fmt::format("cannot cast {} to {}", to_text(Value::real(number), {Type::Double}), to_string(to)));
  }
  return *parse_decimal(fmt::to_string(number), to);
}

Value convert_number(const Value& value, const Type& from, const Type& to) {
  if (from.is_floating()) return convert_real(value.real(), to);
  if (to.kind == Type::Decimal) return fit_decimal(as_decimal(value), to);
  if (from.kind == Type::Decimal) {
    if (to.is_floating()) return real_of_kind(to_double(value.decimal()), to.kind);
    const Value whole =
        round_decimal(value.decimal(), 0, Rounding::Down, {Type::Decimal, max_decimal_digits});
    return Value::integer(wrap_integer(whole.decimal().unscaled, to.kind));
  }
  if (to.kind == Type::Float) return Value::real(static_cast<float>(value.integer()));
  if (to.kind == Type::Double) return Value::real(static_cast<double>(value.integer()));
  return Value::integer(wrap_integer(value.integer(), to.kind));
}

Value convert_nested(Row items, const Type& from, const Type& to, const TimeZone& zone) {
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (to.kind == Type::Array || to.kind == Type::Row) {
      const std::size_t field = to.kind == Type::Row ? i : 0;
      items[i] = convert(items[i], from.fields[field].type, to.fields[field].type, zone);
      continue;
    }
    Row entry = items[i].list();
    for (std::size_t part = 0; part < to.fields.size(); ++part) {
      entry[part] = convert(entry[part], from.fields[part].type, to.fields[part].type, zone);
    }
    items[i] = Value::list(std::move(entry));
  }
  if (to.kind == Type::Multiset) std::ranges::sort(items);
  return Value::list(std::move(items));
}

/// The whole part of a number. For one beyond BIGINT, or NaN, it is some other number beyond BIGINT.
Int128 whole_part(const Value& number, const Type& type) {
  if (type.is_floating()) return static_cast<Int128>(std::abs(number.real()) < 1e19 ? number.real() : 1e19);
  return round_decimal(as_decimal(number), 0, Rounding::Down, {Type::Decimal, max_decimal_digits})
      .decimal()
      .unscaled;
}

Value convert_argument(Args a) {
  if (a.profile.integer_overflow == Profile::Overflow::Fails && a.type(0).is_numeric() &&
      a.result().is_integer())
    return fit_integer(whole_part(a[0], a.type(0)), a.result().kind, a.profile.integer_overflow);
  return convert(a[0], a.type(0), a.result(), a.zone);
}

Value try_convert_argument(Args a) {
  if (a.type(0).is_text() && !a.result().is_text() && !a.result().is_binary()) {
    return convert_text(a.text(0), a.result(), a.zone).value_or(Value());  // Far quicker than throwing.
  }
  try {
    return convert_argument(a);
  } catch (const QueryFailure&) {
    return {};
  }
}

std::string_view cast_advice(const Type& from, const Type& to) {
  if (from.is_numeric() && to.is_timestamp()) return "; use TO_TIMESTAMP_LTZ(number, precision)";
  if (from.is_timestamp() && to.is_numeric()) return "; use UNIX_TIMESTAMP(CAST(time AS STRING))";
  return "";
}

}  // namespace

bool is_castable(const Type& from, const Type& to) {
  if (from.kind == Type::Null || from == to || to.is_text()) return true;
  if (from.is_nested() || to.is_nested()) {
    return from.kind == to.kind &&
           std::ranges::equal(from.fields, to.fields, is_castable, &Field::type, &Field::type);
  }
  if (from.is_text()) return !to.is_interval();
  if (to.is_binary()) return from.is_binary();
  if (to.kind == Type::Boolean) return from.is_numeric();
  if (to.is_interval())
    return from.kind == to.kind || from.kind == (to.kind == Type::IntervalMonths ? Type::Int : Type::BigInt);
  if (to.is_numeric()) return from.is_numeric() || from.kind == Type::Boolean;
  return is_datetime(from) && is_datetime(to) &&
         (from.kind == to.kind || from.is_timestamp() || to.is_timestamp());
}

Timestamp to_wall(const Value& value, const Type& type, const TimeZone& zone) {
  if (type.kind == Type::Timestamp) return value.timestamp();
  if (type.kind == Type::TimestampLtz) return {zone.wall_clock(value.millis()), value.timestamp().nanos};
  return {type.kind == Type::Date ? value.integer() * one_day : value.integer()};
}

Value from_wall(Timestamp wall, const Type& type, const TimeZone& zone) {
  if (type.kind == Type::Date) return Value::integer(floor_div(wall.millis, one_day));
  if (type.kind == Type::Time) return Value::integer(floor_mod(wall.millis, one_day));
  if (type.kind == Type::TimestampLtz) wall.millis = zone.instant(wall.millis);
  return Value::timestamp(wall);
}

Value convert(const Value& value, const Type& from, const Type& to, const TimeZone& zone) {
  if (value.is_null()) return value;
  if (to.is_text() || to.is_binary()) {
    if (to.is_text() && from.is_binary()) return fit_length(repair_utf8(value.text()), to);
    if (!from.is_text() && !from.is_binary()) return fit_length(to_text(value, from, zone), to);
    return to.precision == Type::unbounded ? value : fit_length(value.text(), to);
  }
  if (from.is_text()) {
    if (auto converted = convert_text(value.text(), to, zone)) return *converted;
    throw QueryFailure(fmt::format("cannot cast {} to {}; TRY_CAST would give NULL",
                                   quoted_excerpt(value.text()), to_string(to)));
  }
  if (to.is_numeric()) return convert_number(value, from, to);
  if (to.kind == Type::Boolean)
    return Value::boolean(value != convert_number(Value::integer(0), {Type::Int}, from));
  if (to.is_nested()) return convert_nested(value.list(), from, to, zone);
  if (to.is_interval()) return value;
  if (from.kind == to.kind && to.is_timestamp())
    return Value::timestamp(cut_fraction(value.timestamp(), to.precision));
  return from_wall(cut_fraction(to_wall(value, from, zone), to.precision), to, zone);
}

Expr cast(Expr expr, const Type& type, const Settings& settings, bool or_null) {
  if (expr.type == type) return expr;
  if (!is_castable(expr.type, type)) {
    throw InvalidSql(fmt::format("cannot cast {} to {}{}", to_string(expr.type), to_string(type),
                                 cast_advice(expr.type, type)),
                     expr.where);
  }
  Expr converted{.kind = Expr::Call,
                 .type = type,
                 .function = or_null ? "TRY_CAST" : "CAST",
                 .run = run_strict(or_null ? try_convert_argument : convert_argument, settings),
                 .where = expr.where};
  converted.arguments.push_back(std::move(expr));
  return converted;
}

}  // namespace tidemark
