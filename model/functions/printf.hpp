// PRINTF, with the usual conversions of Java's String.format.
#pragma once

#include "model/functions/function.hpp"

namespace tidemark {

/// NULL if the arguments do not fit the format.
Value format_arguments(Args a);

}  // namespace tidemark
