// The options of arrival, as they are typed.
#pragma once

#include "cli/command.hpp"
#include "sim/arrival.hpp"

namespace tidemark {

void declare_arrival(Options& options, ArrivalOptions& arrival);

/// "0.1%". Throws BadInput, in the name of `option`.
Share option_share(const std::string& option, std::string_view text);

}  // namespace tidemark
