// Integers and floating-point numbers behave as Java's do.
#pragma once

#include "model/errors.hpp"
#include "model/profile.hpp"
#include "model/type.hpp"
#include "model/value.hpp"

namespace tidemark {

/// The low bits of `number` that an integer of this kind keeps.
constexpr std::int64_t wrap_integer(Int128 number, Type::Kind kind) {
  switch (kind) {
    case Type::TinyInt: return static_cast<std::int8_t>(number);
    case Type::SmallInt: return static_cast<std::int16_t>(number);
    case Type::Int:
    case Type::IntervalMonths: return static_cast<std::int32_t>(number);
    default: return static_cast<std::int64_t>(number);
  }
}

/// `number` as an integer of this kind. If it does not fit, it wraps or throws QueryFailure.
inline Value fit_integer(Int128 number, Type::Kind kind, Profile::Overflow overflow) {
  const std::int64_t wrapped = wrap_integer(number, kind);
  if (wrapped != number && overflow == Profile::Overflow::Fails) throw QueryFailure("an integer overflows");
  return Value::integer(wrapped);
}

/// A FLOAT or a DOUBLE.
inline Value real_of_kind(double number, Type::Kind kind) {
  return Value::real(kind == Type::Float ? static_cast<float>(number) : number);
}

/// An integer or a decimal.
inline Decimal as_decimal(const Value& exact) {
  return exact.kind() == Value::Kind::Decimal ? exact.decimal() : Decimal{exact.integer()};
}

}  // namespace tidemark
