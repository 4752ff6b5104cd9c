// The parts of +, -, FLOOR and CEIL that work on times.
#pragma once

#include "model/functions/function.hpp"

namespace tidemark {

/// A date, time or timestamp moved by so many milliseconds, or months.
Value shift_time(const Value& time, const Type& type, std::int64_t amount, bool by_months);

/// Both take the arguments (time, unit).
void check_rounding_unit(const Call& call);
Value round_time(Args a, bool up);

}  // namespace tidemark
