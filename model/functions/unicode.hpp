// Strings are UTF-8, and SQL counts them in code points.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tidemark {

/// No function builds a string of more bytes than this.
constexpr std::int64_t max_string_bytes = std::int64_t{64} << 20;

/// Throws NotModelled beyond the limit.
void check_string_size(std::int64_t bytes);

std::int64_t character_count(std::string_view text);
/// The first `count` characters, or all if there are fewer.
std::string_view take_characters(std::string_view text, std::int64_t count);
inline std::string_view drop_characters(std::string_view text, std::int64_t count) {
  return text.substr(take_characters(text, count).size());
}
/// For a string that is not empty.
std::string_view last_character(std::string_view text);
std::vector<std::string_view> characters_of(std::string_view text);
std::string character_with_code(int code_point);

std::u16string utf16_of(std::string_view text);

/// Java's String.hashCode.
std::int32_t java_hash(std::string_view text);

/// With U+FFFD for each malformed sequence.
std::string repair_utf8(std::string_view bytes);

/// Two lower-case digits for each byte.
std::string hex_text(std::string_view bytes);

/// In quotes, and cut short if it is long. For messages.
std::string quoted_excerpt(std::string_view text);

}  // namespace tidemark
