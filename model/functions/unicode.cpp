#include "model/functions/unicode.hpp"

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "model/errors.hpp"

namespace tidemark {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

}  // namespace

void check_string_size(std::int64_t bytes) {
  if (bytes > max_string_bytes)
    throw NotModelled(fmt::format("a string of more than {} MiB", max_string_bytes >> 20));
}

std::int64_t character_count(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::string_view take_characters(std::string_view text, std::int64_t count) {
  if (count >= std::ssize(text)) return text;
  std::size_t end = 0;
  while (end < text.size() && (!starts_character(text[end]) || count-- > 0)) ++end;
  return text.substr(0, end);
}

std::vector<std::string_view> characters_of(std::string_view text) {
  std::vector<std::string_view> characters;
  for (; !text.empty(); text.remove_prefix(characters.back().size()))
    characters.push_back(take_characters(text, 1));
  return characters;
}

std::string repair_utf8(std::string_view bytes) {
  std::string text;
  return icu::UnicodeString::fromUTF8(bytes).toUTF8String(text);
}

std::string hex_text(std::string_view bytes) { return absl::BytesToHexString({bytes.data(), bytes.size()}); }

std::string quoted_excerpt(std::string_view text) {
  const std::string_view shown = take_characters(text, 80);
  return fmt::format("'{}{}'", shown, shown.size() < text.size() ? "..." : "");
}

}  // namespace tidemark
