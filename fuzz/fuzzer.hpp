// Any bytes may be refused with an Error. A crash, a hang or any other exception is a fault.
#pragma once

#include <cstdint>
#include <string>

#include "model/errors.hpp"

/// Each fuzzer defines this.
void try_input(const std::string& text);

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    try_input({data, data + size});
  } catch (const tidemark::Error&) {
    return 0;
  }
  return 0;
}
