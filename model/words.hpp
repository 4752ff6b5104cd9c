// Reads text several bytes at a time.
#pragma once

#include <cstdint>
#include <cstring>

namespace tidemark {

/// The bytes need not be aligned.
template <class Word = std::uint64_t>
std::uint64_t load_word(const char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

}  // namespace tidemark
