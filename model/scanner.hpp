// A cursor for reading dates, times and other short texts from left to right.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tidemark {

/// What a digit is worth in each place after the seconds' point. Place 0 is that of whole seconds.
inline constexpr std::array nanos_of_place{1'000'000'000, 100'000'000, 10'000'000, 1'000'000, 100'000,
                                           10'000,        1000,        100,        10,        1};

constexpr bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }

/// A space or a control character.
constexpr bool is_blank(char c) { return static_cast<unsigned char>(c) <= ' '; }

/// Without the blanks at both ends.
constexpr std::string_view trim_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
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
#pragma GCC unroll 9
    for (; count < most; ++count) {
      if (count == rest.size() || !is_ascii_digit(rest[count])) break;
      number = number * 10 + (rest[count] - '0');
    }
    rest.remove_prefix(count);
    require(count >= fewest);
    return number;
  }

  /// The digits after a decimal point, as nanoseconds.
  int fraction(std::size_t fewest, std::size_t most) {
    const std::size_t before = rest.size();
    const int number = digits(fewest, most);
    return number * nanos_of_place[before - rest.size()];
  }
};

}  // namespace tidemark
