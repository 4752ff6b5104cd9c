#include "model/functions/regex.hpp"

#include <fmt/format.h>
#include <unicode/regex.h>

#include <algorithm>
#include <array>
#include <utility>

#include "model/errors.hpp"
#include "model/functions/unicode.hpp"
#include "model/scanner.hpp"

namespace tidemark {
namespace {

/// In ICU's units of 10,000 steps, so the limit is the same on every machine. It is about a second.
constexpr int most_regex_steps = 5000;

/// Java's shorthand classes hold only ASCII, where ICU's hold all of Unicode.
constexpr std::array<std::pair<std::string_view, std::string_view>, 21> java_escapes{{
    {R"(\d)", "[0-9]"},
    {R"(\D)", "[^0-9]"},
    {R"(\w)", "[a-zA-Z0-9_]"},
    {R"(\W)", "[^a-zA-Z0-9_]"},
    {R"(\s)", R"([\x20\t-\r])"},
    {R"(\S)", R"([^\x20\t-\r])"},
    {R"(\p{Lower})", "[a-z]"},
    {R"(\p{Upper})", "[A-Z]"},
    {R"(\p{Alpha})", "[a-zA-Z]"},
    {R"(\p{Digit})", "[0-9]"},
    {R"(\p{Alnum})", "[a-zA-Z0-9]"},
    {R"(\p{XDigit})", "[a-fA-F0-9]"},
    {R"(\p{Punct})", R"([\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e])"},
    {R"(\p{Graph})", R"([\x21-\x7e])"},
    {R"(\p{Print})", R"([\x20-\x7e])"},
    {R"(\p{Blank})", R"([\x20\t])"},
    {R"(\p{Cntrl})", R"([\x00-\x1f\x7f])"},
    {R"(\p{Space})", R"([\x20\t-\r])"},
    {R"(\pL)", R"(\p{L})"},
    {R"(\pN)", R"(\p{N})"},
    {R"(\pP)", R"(\p{P})"},
}};

/// Without the flag u, Java ignores the case only of ASCII letters, which ICU cannot be told to do.
void check_flags(std::string_view group, std::string_view pattern) {
  const std::string_view flags = group.substr(0, group.find_first_not_of("idmsuxU"));
  const auto has = [&](char flag) { return flags.contains(flag); };
  if (has('U') || (has('i') && !has('u') && character_count(pattern) < std::ssize(pattern))) {
    throw NotModelled(fmt::format("Tidemark does not model the flags in the regular expression {}",
                                  quoted_excerpt(pattern)));
  }
}

std::string icu_syntax(std::string_view pattern) {
  std::string translated;
  int depth = 0;  // Of character classes.
  bool in_braces = false;
  for (Scanner in{pattern}; !in.rest.empty();) {
    const auto* escape =
        std::ranges::find_if(java_escapes, [&](const auto& entry) { return in.take(entry.first); });
    if (escape != java_escapes.end()) {
      translated += escape->second;
      continue;
    }
    const char c = in.rest[0];
    std::size_t length = c == '\\' ? 2 : 1;
    if (in.rest.starts_with("\\Q")) length = std::min(in.rest.find("\\E"), in.rest.size());
    if (depth == 0 && in.rest.starts_with("(?")) check_flags(in.rest.substr(2), pattern);
    if (c == '{') in_braces = true;
    if (c == '}' && !std::exchange(in_braces, false)) translated += '\\';
    if (c == '[') ++depth;
    if (c == ']' && depth > 0 && !translated.ends_with('[') && !translated.ends_with("[^")) --depth;
    if (c == ':' && depth > 0) translated += '\\';  // Or ICU would read [:alpha:] as a named class.
    translated += in.rest.substr(0, length);
    in.rest.remove_prefix(std::min(length, in.rest.size()));
  }
  return translated;
}

}  // namespace

struct Regex::State {
  std::unique_ptr<icu::RegexMatcher> matcher;
  icu::LocalUTextPointer input;
  std::string_view text;
};

Regex::Regex(std::string_view pattern) : state_(std::make_unique<State>()) {
  UErrorCode status = U_ZERO_ERROR;
  // An empty group stands for the empty pattern, which ICU refuses.
  const auto source = icu::UnicodeString::fromUTF8(pattern.empty() ? "(?:)" : icu_syntax(pattern));
  auto matcher = std::make_unique<icu::RegexMatcher>(source, 0, status);
  matcher->setTimeLimit(most_regex_steps, status);
  if (status == U_REGEX_UNIMPLEMENTED || status == U_REGEX_PROPERTY_SYNTAX ||
      status == U_REGEX_PATTERN_TOO_BIG) {
    throw NotModelled(
        fmt::format("Tidemark does not model the regular expression {}", quoted_excerpt(pattern)));
  }
  if (U_SUCCESS(status)) state_->matcher = std::move(matcher);
}

Regex::~Regex() = default;

bool Regex::is_valid() const { return state_->matcher != nullptr; }

int Regex::group_count() const { return state_->matcher->groupCount(); }

void Regex::search(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  state_->text = text;
  state_->input.adoptInstead(
      utext_openUTF8(state_->input.orphan(), std::to_address(text.begin()), std::ssize(text), &status));
  state_->matcher->reset(state_->input.getAlias());
}

bool Regex::next() {
  UErrorCode status = U_ZERO_ERROR;
  const bool found = state_->matcher->find(status);
  if (U_FAILURE(status))
    throw NotModelled("Tidemark does not model a regular expression that backtracks this much");
  return found;
}

std::optional<std::string_view> Regex::group(int number) const {
  UErrorCode status = U_ZERO_ERROR;
  const std::int64_t start = state_->matcher->start64(number, status);
  if (start < 0) return std::nullopt;
  return state_->text.substr(start, state_->matcher->end64(number, status) - start);
}

}  // namespace tidemark
