// Measuring, cutting, joining and searching strings.
#include <absl/strings/ascii.h>
#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <utility>

#include "model/functions/cast.hpp"
#include "model/functions/function.hpp"
#include "model/functions/printf.hpp"
#include "model/functions/unicode.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

Type varying(const Type& type) {
  return {type.is_binary() ? Type::VarBinary : Type::VarChar, type.precision};
}
Type varying_first(Call& call) { return varying(call.type(0)); }

/// The lengths add up, and the result is CHAR only if all parts are.
Type concatenated_type(Call& call) {
  Type type{call.type(0).kind};
  for (const Expr& part : call.arguments) {
    if (part.type.kind != type.kind) type = varying(type);
    type.precision += std::min(part.type.precision, Type::unbounded - type.precision);
  }
  return type;
}

Value concatenate(Args a) { return join_strings(a.values, ""); }

template <bool upper>
Value change_case(Args a) {
  const std::string_view text = a.text(0);
  if (std::ranges::all_of(text, absl::ascii_isascii))
    return Value::text(upper ? upper_ascii(text) : lower_ascii(text));
  auto changed = icu::UnicodeString::fromUTF8(text);
  std::string result;
  return Value::text(
      (upper ? changed.toUpper(icu::Locale::getRoot()) : changed.toLower(icu::Locale::getRoot()))
          .toUTF8String(result));
}

Value capitalise(Args a) {
  std::string text(a.text(0));
  bool in_word = false;
  for (char& c : text) {
    c = in_word ? absl::ascii_tolower(c) : absl::ascii_toupper(c);
    in_word = absl::ascii_isalnum(c);
  }
  return Value::text(text);
}

Value trim_characters(std::string_view text, std::string_view unwanted, bool leading, bool trailing) {
  while (leading && !text.empty() && unwanted.find(take_characters(text, 1)) != nowhere)
    text = drop_characters(text, 1);
  while (trailing && !text.empty() && unwanted.find(last_character(text)) != nowhere) {
    text.remove_suffix(last_character(text).size());
  }
  return Value::text(text);
}

Value substring_of(Args a) {
  const std::int64_t start = a.integer(1);
  const std::int64_t length = a.integer_or(2, Type::unbounded);
  if (length < 0) return {};
  const std::int64_t skipped =
      start < 0 ? character_count(a.text(0)) + start : std::max<std::int64_t>(start - 1, 0);
  return Value::text(skipped < 0 ? "" : take_characters(drop_characters(a.text(0), skipped), length));
}

Value overlay_string(Args a) {
  const std::int64_t start = a.integer(2);
  if (start <= 0 || start > character_count(a.text(0))) return a[0];
  const std::string_view head = take_characters(a.text(0), start - 1);
  const std::int64_t length = a.integer_or(3, character_count(a.text(1)));
  const std::string_view tail = length < 0 ? "" : drop_characters(a.text(0).substr(head.size()), length);
  return Value::text(std::string(head).append(a.text(1)).append(tail));
}

/// Counted from 1, or 0 if `wanted` is not at or after `from`.
std::int64_t position_in(std::string_view text, std::string_view wanted, std::int64_t from) {
  if (wanted.empty()) return 1;
  const std::size_t at = text.find(wanted, take_characters(text, std::max<std::int64_t>(from, 1) - 1).size());
  return at == nowhere ? 0 : character_count(text.substr(0, at)) + 1;
}

std::string reversed_characters(std::string_view text) {
  std::string reversed;
  for (; !text.empty(); text.remove_suffix(last_character(text).size())) reversed += last_character(text);
  return reversed;
}

std::int64_t nth_position(std::string_view text, std::string_view wanted, std::int64_t from,
                          std::int64_t nth) {
  if (nth <= 0) throw QueryFailure("INSTR counts occurrences from 1");
  if (from < 0) {
    const std::int64_t back = nth_position(reversed_characters(text), reversed_characters(wanted),
                                           -std::max(from, -end_of_time), nth);
    return back == 0 ? 0 : character_count(text) + 2 - back - character_count(wanted);
  }
  std::int64_t at = from == 0 ? 0 : position_in(text, wanted, from);
  while (at != 0 && --nth > 0 && !wanted.empty()) at = position_in(text, wanted, at + 1);
  return at;
}

std::string repeated(std::string_view text, std::int64_t times) {
  if (text.empty() || times <= 0) return "";
  check_string_size(std::min(times, max_string_bytes + 1) * std::ssize(text));
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

template <bool left>
Value pad_string(Args a) {
  const std::string_view pad = a.text(2);
  if (a.integer(1) < 0 || pad.empty()) return {};
  const std::string text(take_characters(a.text(0), a.integer(1)));
  const std::int64_t missing = a.integer(1) - character_count(text);
  const std::int64_t cycle = std::max<std::int64_t>(character_count(pad), 1);
  const std::string padding = repeated(pad, missing / cycle).append(take_characters(pad, missing % cycle));
  return Value::text(left ? padding + text : text + padding);
}

/// An empty separator splits off each character, and an empty string has no parts.
Row split_string(std::string_view text, std::string_view separator) {
  Row parts;
  if (separator.empty() || text.empty()) {
    for (const std::string_view character : characters_of(text)) parts.push_back(Value::text(character));
    return parts;
  }
  for (std::size_t at = 0; (at = text.find(separator)) != nowhere;
       text.remove_prefix(at + separator.size())) {
    parts.push_back(Value::text(text.substr(0, at)));
  }
  parts.push_back(Value::text(text));
  return parts;
}

Value replace_all(Args a) {
  Row parts = split_string(a.text(0), a.text(1));
  if (a.text(1).empty()) {
    parts.insert(parts.begin(), Value::text(""));
    parts.push_back(Value::text(""));
  }
  return join_strings(parts, a.text(2));
}

Value split_index(Args a) {
  std::string text(a.text(0));
  std::string separator;
  if (a.type(1).is_text()) {
    separator = a.text(1);
  } else if (a.integer(1) >= 1 && a.integer(1) <= 255) {
    separator = character_with_code(static_cast<int>(a.integer(1)));
  } else {
    return {};
  }
  if (separator.empty()) {  // Which stands for any white space.
    separator = " ";
    std::ranges::replace_if(text, absl::ascii_isspace, ' ');
  }
  const Row parts = split_string(text, separator);
  return a.integer(2) >= 0 && a.integer(2) < std::ssize(parts) ? parts[a.integer(2)] : Value();
}

Value translate_characters(Args a) {
  if (a[0].is_null() || a[1].is_null()) return a[0];
  const std::string_view replacements = a[2].is_null() ? "" : a.text(2);
  std::string result;
  for (const std::string_view character : characters_of(a.text(0))) {
    const std::int64_t position = position_in(a.text(1), character, 1);
    result += position == 0 ? character : take_characters(drop_characters(replacements, position - 1), 1);
  }
  return Value::text(result);
}

Value consists_of(const Value& value, UBool (*holds)(UChar32)) {
  if (value.kind() != Value::Kind::Text) return Value::boolean(false);
  const auto text = icu::UnicodeString::fromUTF8(value.text());
  return Value::boolean(text.length() > 0 &&
                        std::all_of(text.getBuffer(), text.getBuffer() + text.length(), holds));
}

Value is_digits(Args a) {
  return a.type(0).is_integer() ? Value::boolean(!a[0].is_null()) : consists_of(a[0], u_isdigit);
}

Value is_number(Args a) {
  if (a[0].is_null() || !a.type(0).is_text())
    return Value::boolean(!a[0].is_null() && a.type(0).kind != Type::Decimal);
  return Value::boolean(convert_text(a.text(0), {Type::Double}, a.zone).has_value());
}

}  // namespace

Value join_strings(std::span<const Value> parts, std::string_view separator) {
  std::string joined;
  bool first = true;
  for (const Value& part : parts) {
    if (part.is_null()) continue;
    if (!std::exchange(first, false)) joined += separator;
    joined += part.text();
    check_string_size(std::ssize(joined));
  }
  return Value::text(joined);
}

Functions string_functions() {
  const Type string = Type::string();
  const Type integer{Type::Int};
  const Type boolean{Type::Boolean};
  return {
      {"||", "s || t", "The two strings joined.", "STRING STRING", concatenated_type, concatenate},
      {"CONCAT", "CONCAT(s, ...)", "The strings joined.", "STRING STRING...", string, concatenate},
      {"CONCAT_WS", "CONCAT_WS(separator, s, ...)",
       "The strings joined by the separator, skipping those that are NULL.", "STRING STRING...", string,
       SeesNulls{
           [](Args a) { return a[0].is_null() ? Value() : join_strings(a.values.subspan(1), a.text(0)); }}},
      {"CHAR_LENGTH, CHARACTER_LENGTH", "CHAR_LENGTH(s), CHARACTER_LENGTH(s)", "The number of characters.",
       "STRING", integer, [](Args a) { return Value::integer(character_count(a.text(0))); }},
      {"UPPER", "UPPER(s)", "In upper case.", "STRING", type_of_first, change_case<true>},
      {"LOWER", "LOWER(s)", "In lower case.", "STRING", type_of_first, change_case<false>},
      {"INITCAP", "INITCAP(s)",
       "Each run of ASCII letters and digits with a capital first, and the rest in lower case.", "STRING",
       type_of_first, capitalise},
      {"TRIM", "TRIM([BOTH | LEADING | TRAILING] [characters] FROM s)",
       "Without the characters, by default spaces, at its ends.", "KEYWORD STRING STRING",
       [](Call& call) { return varying(call.type(2)); },
       [](Args a) {
         return trim_characters(a.text(2), a.text(1), a.text(0) != "TRAILING", a.text(0) != "LEADING");
       }},
      {"LTRIM", "LTRIM(s [, characters])", "Trimmed at the start.", "STRING STRING?", varying_first,
       [](Args a) { return trim_characters(a.text(0), a.text_or(1, " "), true, false); }},
      {"RTRIM", "RTRIM(s [, characters])", "Trimmed at the end.", "STRING STRING?", varying_first,
       [](Args a) { return trim_characters(a.text(0), a.text_or(1, " "), false, true); }},
      {"BTRIM", "BTRIM(s [, characters])", "Trimmed at both ends.", "STRING STRING?", string,
       [](Args a) { return trim_characters(a.text(0), a.text_or(1, " "), true, true); }, or_bare_null},
      {"SUBSTRING, SUBSTR", "SUBSTRING(s FROM start [FOR length]), SUBSTR(s, start [, length])",
       "A part of the string. A negative start counts from the end, and a negative length gives NULL.",
       "STRING INTEGER INTEGER?", varying_first, substring_of},
      {"LEFT", "LEFT(s, n)", "The first n characters.", "STRING INTEGER", varying_first,
       [](Args a) { return Value::text(take_characters(a.text(0), a.integer(1))); }},
      {"RIGHT", "RIGHT(s, n)", "The last n characters.", "STRING INTEGER", varying_first,
       [](Args a) {
         return Value::text(drop_characters(
             a.text(0), character_count(a.text(0)) - std::max<std::int64_t>(a.integer(1), 0)));
       }},
      {"OVERLAY", "OVERLAY(s PLACING t FROM start [FOR length])",
       "With t in place of a part, by default as long as t.", "STRING STRING INTEGER INTEGER?",
       [](Call& call) { return varying(concatenated_type(call)); }, overlay_string},
      {"POSITION, LOCATE", "POSITION(part IN s [FROM start]), LOCATE(part, s [, start])",
       "Where the part first occurs, or 0.", "STRING STRING INTEGER?", integer,
       [](Args a) { return Value::integer(position_in(a.text(1), a.text(0), a.integer_or(2, 1))); }},
      {"INSTR", "INSTR(s, part [, start [, n]])",
       "Where the part occurs for the nth time, or 0. A negative start searches backwards.",
       "STRING STRING INTEGER? INTEGER?", integer,
       [](Args a) {
         return Value::integer(nth_position(a.text(0), a.text(1), a.integer_or(2, 1), a.integer_or(3, 1)));
       }},
      {"STARTSWITH", "STARTSWITH(s, prefix)", "Whether s begins so.", "STRING STRING | BYTES BYTES", boolean,
       [](Args a) { return Value::boolean(a.text(0).starts_with(a.text(1))); }, or_bare_null},
      {"ENDSWITH", "ENDSWITH(s, suffix)", "Whether s ends so.", "STRING STRING | BYTES BYTES", boolean,
       [](Args a) { return Value::boolean(a.text(0).ends_with(a.text(1))); }, or_bare_null},
      {"REPLACE", "REPLACE(s, old, new)", "With every old replaced.", "STRING STRING STRING", string,
       replace_all},
      {"TRANSLATE", "TRANSLATE(s, from, to)",
       "With each character of from replaced by its match in to, or removed. NULL for from or to is empty.",
       "STRING STRING STRING", string, SeesNulls{translate_characters}},
      {"REPEAT", "REPEAT(s, n)", "The string n times.", "STRING INTEGER", string,
       [](Args a) { return Value::text(repeated(a.text(0), a.integer(1))); }},
      {"REVERSE", "REVERSE(s)", "The characters in reverse order.", "STRING", string,
       [](Args a) { return Value::text(reversed_characters(a.text(0))); }},
      {"LPAD", "LPAD(s, length, pad)", "Padded at the start, or cut, to the length.", "STRING INTEGER STRING",
       string, pad_string<true>},
      {"RPAD", "RPAD(s, length, pad)", "Padded at the end, or cut, to the length.", "STRING INTEGER STRING",
       string, pad_string<false>},
      {"SPLIT", "SPLIT(s, separator)", "An array of the parts between the separators.", "STRING STRING",
       Type::array(string), [](Args a) { return Value::list(split_string(a.text(0), a.text(1))); },
       or_bare_null},
      {"SPLIT_INDEX", "SPLIT_INDEX(s, separator, n)",
       "Part number n, counted from 0, or NULL. The separator may be a character's code.",
       "STRING STRING INTEGER | STRING INTEGER INTEGER", string, split_index},
      {"ELT", "ELT(n, s, ...)", "The nth string, or NULL if there is none.",
       "INTEGER STRING STRING... | INTEGER BYTES BYTES...", [](Call& call) { return call.unify(1); },
       SeesNulls{[](Args a) {
         return !a[0].is_null() && a.integer(0) >= 1 && a.integer(0) < std::ssize(a) ? a[a.integer(0)]
                                                                                     : Value();
       }},
       or_bare_null},
      {"PRINTF", "PRINTF(format, a, ...)",
       "The values, which may be NULL, written by a Java format with %s, %d, %x, %f and %b. NULL if they do "
       "not fit it.",
       "STRING ANY...", string, SeesNulls{format_arguments}, or_bare_null},
      {"IS_ALPHA", "IS_ALPHA(s)", "Whether it is one or more letters; FALSE for NULL.", "STRING | NUMERIC",
       boolean, SeesNulls{[](Args a) { return consists_of(a[0], u_isalpha); }}},
      {"IS_DIGIT", "IS_DIGIT(s)", "Whether it is one or more digits; FALSE for NULL.", "STRING | NUMERIC",
       boolean, SeesNulls{is_digits}},
      {"IS_DECIMAL", "IS_DECIMAL(s)", "Whether it reads as a number; FALSE for NULL.", "STRING | NUMERIC",
       boolean, SeesNulls{is_number}},
  };
}

}  // namespace tidemark
