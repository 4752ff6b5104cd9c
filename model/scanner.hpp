// A cursor for reading dates, times and other short texts from left to right.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tidemark {

constexpr bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }

/// Without the spaces and control characters at both ends.
constexpr std::string_view trim_blanks(std::string_view text) {
  while (!text.empty() && static_cast<unsigned char>(text.front()) <= ' ') text.remove_prefix(1);
  while (!text.empty() && static_cast<unsigned char>(text.back()) <= ' ') text.remove_suffix(1);
  return text;
}

/// The number that is the whole of `text`, which may begin with a plus sign. It is inlined because
/// returning the optional stalls the processor, which costs more than the parsing.
template <class Number>
[[gnu::always_inline]] inline std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// `expect` and `digits` remember a mismatch, so a reader checks once, at its end.
struct Scanner {
  std::string_view rest;
  bool failed = false;

  bool finished() const { return !failed && rest.empty(); }

  bool take(char c) {
    const bool found = rest.starts_with(c);
    if (found) rest.remove_prefix(1);
    return found;
  }
  bool take(std::string_view text) {
    const bool found = rest.starts_with(text);
    if (found) rest.remove_prefix(text.size());
    return found;
  }
  void expect(char c) { require(take(c)); }
  void require(bool condition) { failed = failed || !condition; }

  /// At most nine.
  int digits(std::size_t fewest, std::size_t most) {
    int number = 0;
    std::size_t count = 0;
    for (; count < most && count < rest.size() && is_ascii_digit(rest[count]); ++count) {
      number = number * 10 + (rest[count] - '0');
    }
    rest.remove_prefix(count);
    require(count >= fewest);
    return number;
  }

  /// The digits after a decimal point, as nanoseconds.
  int fraction(std::size_t fewest, std::size_t most) {
    const std::size_t before = rest.size();
    int nanos = digits(fewest, most);
    for (std::size_t count = before - rest.size(); count < 9; ++count) nanos *= 10;
    return nanos;
  }
};

}  // namespace tidemark
