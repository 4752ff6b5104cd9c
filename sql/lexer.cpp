#include "sql/lexer.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>

#include "model/functions/unicode.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }
bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || !is_ascii(c);
}

// What word processors and web pages leave in pasted text.
constexpr std::array<std::string_view, 3> wide_spaces = {"\u00A0", "\u200B", "\uFEFF"};
constexpr std::array<std::string_view, 4> curly_quotes = {"\u2018", "\u2019", "\u201C", "\u201D"};
constexpr std::array<std::string_view, 6> long_punctuation = {"<>", "<=", ">=", "!=", "||", "=>"};

class Lexer {
 public:
  explicit Lexer(std::string_view sql) : rest_(sql) {}

  std::vector<Token> tokens() {
    std::vector<Token> all;
    do {
      skip_blanks();
      start_ = here_;
      all.push_back(token());
    } while (all.back().kind != Token::End);
    return all;
  }

 private:
  char peek(std::size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }

  template <std::size_t N>
  std::size_t length_of_any(const std::array<std::string_view, N>& texts) const {
    for (const std::string_view text : texts)
      if (rest_.starts_with(text)) return text.size();
    return 0;
  }

  std::string take(std::size_t length) {
    std::string text(rest_.substr(0, length));
    rest_.remove_prefix(text.size());
    for (const char c : text) {
      if (c == '\n')
        here_ = {here_.line + 1, 1};
      else if (!continues_character(c))
        ++here_.column;
    }
    return text;
  }

  void skip_blanks() {
    while (!rest_.empty()) {
      if (std::string_view(" \t\r\n\f").contains(peek())) {
        take(1);
      } else if (const std::size_t length = length_of_any(wide_spaces)) {
        take(length);
      } else if (rest_.starts_with("--") || rest_.starts_with("//")) {
        take(rest_.find_first_of("\r\n"));
      } else if (rest_.starts_with("/*") && peek(2) != '+') {
        const std::size_t end = rest_.find("*/", 2);
        if (end == std::string_view::npos) throw InvalidSql("this comment is never closed with */", here_);
        take(end + 2);
      } else {
        return;
      }
    }
  }

  Token token() {
    if (rest_.empty()) return {Token::End, "", "", start_};
    if (rest_.starts_with("/*+")) return hint_edge(Token::HintStart, 3);
    if (in_hint_ && rest_.starts_with("*/")) return hint_edge(Token::HintEnd, 2);
    if (peek() == '\'') return {Token::String, quoted(), "", start_};
    if (peek() == '`') return {Token::QuotedName, quoted(), "", start_};
    if (peek() == '"')
      throw InvalidSql("Flink SQL has no double quotes: write 'text' for a string and `name` for a name",
                       start_);
    if (length_of_any(curly_quotes) > 0)
      throw InvalidSql("this is a typographic quote: write a plain ' for a string", start_);
    if ((peek() == 'x' || peek() == 'X') && peek(1) == '\'') return bytes();
    if (accept_prefix("U&")) return escaped_string(false);
    if (accept_prefix("E")) return escaped_string(true);
    if (accept_prefix("N") || accept_prefix("_UTF8") || accept_prefix("_UTF16")) return token();
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return number();
    if (is_letter(peek())) return word();
    if (!std::string_view("()[]{},;.+-*/%=<>?|^:&").contains(peek()) && peek(1) != '=')
      throw InvalidSql(fmt::format("unexpected character {:?}", peek()), start_);
    const std::string text = take(std::max<std::size_t>(length_of_any(long_punctuation), 1));
    return {Token::Punctuation, text, text, start_};
  }

  Token hint_edge(Token::Kind kind, std::size_t length) {
    in_hint_ = kind == Token::HintStart;
    return {kind, take(length), "", start_};
  }

  /// A doubled quote stands for itself.
  std::string quoted() {
    const char quote = take(1)[0];
    std::string text;
    while (true) {
      const std::size_t end = rest_.find(quote);
      if (end == std::string_view::npos)
        throw InvalidSql(fmt::format("this {} is never closed", quote), start_);
      text += take(end);
      take(1);
      if (peek() != quote) return text;
      text += take(1);
    }
  }

  /// Takes these letters if a quote follows them.
  bool accept_prefix(std::string_view prefix) {
    if (peek(prefix.size()) != '\'' || upper_ascii(rest_.substr(0, prefix.size())) != prefix) return false;
    take(prefix.size());
    return true;
  }

  /// U&'\000A' or E'\n'.
  Token escaped_string(bool by_letters) {
    const std::string written = quoted();
    std::string text;
    for (std::string_view rest = written; !rest.empty(); rest.remove_prefix(1)) {
      if (rest.front() != '\\' || rest.size() == 1) {
        text += rest.front();
        continue;
      }
      rest.remove_prefix(1);
      const std::size_t letter = std::string_view(by_letters ? "\\bfnrt" : "\\").find(rest.front());
      if (letter != std::string_view::npos) {
        text += "\\\b\f\n\r\t"[letter];
        continue;
      }
      const bool has_code = !by_letters || rest.front() == 'u';
      const std::string_view digits = rest.substr(by_letters ? 1 : 0, has_code ? 4 : 0);
      std::uint16_t code = 0;
      if (std::from_chars(digits.begin(), digits.end(), code, 16).ptr - digits.begin() != 4 ||
          code >> 11 == 0x1B)
        throw NotModelled(
            "of the escapes in a string, only letters and four-digit codes of whole characters are modelled",
            start_);
      text += character_with_code(code);
      rest.remove_prefix(by_letters ? 4 : 3);
    }
    return {Token::String, text, "", start_};
  }

  Token bytes() {
    take(1);
    const std::string hex = quoted();
    std::string text;
    for (std::size_t i = 0; i < hex.size(); i += 2) {
      unsigned char byte = 0;
      if (i + 1 == hex.size() || std::from_chars(&hex[i], &hex[i + 2], byte, 16).ptr != &hex[i + 2])
        throw InvalidSql("a binary literal takes pairs of hexadecimal digits", start_);
      text += static_cast<char>(byte);
    }
    return {Token::Bytes, text, "", start_};
  }

  Token number() {
    std::size_t end = 0;
    const auto skip_digits = [&] {
      while (is_digit(peek(end))) ++end;
    };
    skip_digits();
    if (peek(end) == '.') ++end;
    skip_digits();
    const std::size_t sign = peek(end + 1) == '+' || peek(end + 1) == '-' ? 1 : 0;
    if ((peek(end) == 'e' || peek(end) == 'E') && is_digit(peek(end + 1 + sign))) end += 1 + sign;
    skip_digits();
    return {Token::Number, take(end), "", start_};
  }

  Token word() {
    std::string text;
    while ((is_letter(peek()) || is_digit(peek())) &&
           length_of_any(wide_spaces) + length_of_any(curly_quotes) == 0)
      text += take(1);
    return {Token::Word, text, upper_ascii(text), start_};
  }

  std::string_view rest_;
  Position here_{1, 1};
  Position start_;
  bool in_hint_ = false;
};

}  // namespace

std::vector<Token> tokenize(std::string_view sql) { return Lexer(sql).tokens(); }

}  // namespace tidemark
