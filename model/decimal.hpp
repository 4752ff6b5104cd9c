// Exact arithmetic on DECIMAL(38). Results round half away from zero, and are NULL if they do not fit.
#pragma once

#include <optional>
#include <string_view>

#include "model/type.hpp"
#include "model/value.hpp"

namespace tidemark {

constexpr int max_decimal_digits = 38;

enum class Rounding { HalfUp, Down, Floor, Ceiling };

/// The DECIMAL type that holds every value of an integer or decimal type.
Type decimal_type_of(const Type& exact);

std::strong_ordering compare_decimals(Decimal a, Decimal b);
double to_double(Decimal number);

Value fit_decimal(Decimal number, const Type& result);
Value add_decimals(Decimal a, Decimal b, const Type& result);
Value multiply_decimals(Decimal a, Decimal b, const Type& result);
/// Both throw QueryFailure if `b` is zero.
Value divide_decimals(Decimal a, Decimal b, const Type& result);
Value remainder_of_decimals(Decimal a, Decimal b, const Type& result);
/// To `places` fraction digits; -2 rounds to hundreds.
Value round_decimal(Decimal number, std::int64_t places, Rounding rounding, const Type& result);

/// Reads "-1.5" or "15e-1". Nothing if it is not a number, and NULL if it does not fit.
std::optional<Value> parse_decimal(std::string_view text, const Type& result);
std::string decimal_text(Decimal number);

}  // namespace tidemark
