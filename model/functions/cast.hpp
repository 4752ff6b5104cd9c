// The conversions of CAST, for functions that share them.
#pragma once

#include "model/expr.hpp"

namespace tidemark {

bool is_castable(const Type& from, const Type& to);

/// For types that are castable. Throws QueryFailure.
Value convert(const Value& value, const Type& from, const Type& to, const TimeZone& zone);

/// A string as a boolean, a number, a date or a time, or nothing if CAST would fail.
std::optional<Value> convert_text(std::string_view text, const Type& to, const TimeZone& zone);

/// A date, a time (on 1970-01-01) or a timestamp as the wall clock shows it.
Timestamp to_wall(const Value& value, const Type& type, const TimeZone& zone);
Value from_wall(Timestamp wall, const Type& type, const TimeZone& zone);

inline bool is_datetime(const Type& type) {
  return type.kind >= Type::Date && type.kind <= Type::TimestampLtz;
}

}  // namespace tidemark
