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
    throw NotModelled(
        fmt::format("Tidemark does not model a string of more than {} MiB", max_string_bytes >> 20));
}

std::int64_t character_count(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::string_view take_characters(std::string_view text, std::int64_t count) {
  if (count >= std::ssize(text)) return text;
  std::size_t end = 0;
  for (; count > 0 && end < text.size(); --count) {
    ++end;
    while (end < text.size() && !starts_character(text[end])) ++end;
  }
  return text.substr(0, end);
}

std::vector<std::string_view> characters_of(std::string_view text) {
  std::vector<std::string_view> characters;
  for (; !text.empty(); text.remove_prefix(characters.back().size()))
    characters.push_back(take_characters(text, 1));
  return characters;
}

std::string_view last_character(std::string_view text) {
  std::size_t start = text.size() - 1;
  while (start > 0 && !starts_character(text[start])) --start;
  return text.substr(start);
}

std::string character_with_code(int code_point) {
  std::string text;
  return icu::UnicodeString(code_point).toUTF8String(text);
}

std::u16string utf16_of(std::string_view text) {
  const auto units = icu::UnicodeString::fromUTF8(text);
  return {units.getBuffer(), static_cast<std::size_t>(units.length())};
}

std::int32_t java_hash(std::string_view text) {
  std::uint32_t hash = 0;
  for (const char16_t unit : utf16_of(text)) hash = hash * 31 + unit;
  return static_cast<std::int32_t>(hash);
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
