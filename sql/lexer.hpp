// SQL text to tokens.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/errors.hpp"

namespace tidemark {

struct Token {
  enum Kind { Word, QuotedName, String, Bytes, Number, Punctuation, HintStart, HintEnd, End };

  Kind kind = End;
  std::string text;     ///< Without quotes or escapes.
  std::string keyword;  ///< A word in upper case, or the punctuation; empty for the other kinds.
  Position where;
};

/// The last token is End. Throws InvalidSql.
std::vector<Token> tokenize(std::string_view sql);

/// Whether Flink takes this upper-case word as a name only in backticks.
bool is_reserved(std::string_view word);

}  // namespace tidemark
