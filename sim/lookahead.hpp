// Lets a simulator with much state prepare for the rows that are about to come.
#pragma once

#include "sim/arrival.hpp"
#include "sim/simulator.hpp"

namespace tidemark {

/// Gives the records of `input`, and its errors, in the same order. While the simulator wants hints, it reads
/// a few records ahead and announces them.
std::unique_ptr<Feed> looking_ahead(std::unique_ptr<Feed> input, Simulator& simulator);

}  // namespace tidemark
