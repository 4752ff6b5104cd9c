// Exact arithmetic on DECIMAL(38). Results round half away from zero, and are NULL if they do not fit.
#pragma once

#include "model/type.hpp"
#include "model/value.hpp"

namespace tidemark {

std::strong_ordering compare_decimals(Decimal a, Decimal b);
double to_double(Decimal number);

Value fit_decimal(Decimal number, const Type& result);
Value add_decimals(Decimal a, Decimal b, const Type& result);
Value multiply_decimals(Decimal a, Decimal b, const Type& result);
Value divide_decimals(Decimal a, Decimal b, const Type& result);

}  // namespace tidemark
