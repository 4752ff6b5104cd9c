// LIKE, SIMILAR TO and the functions of regular expressions.
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "model/functions/cache.hpp"
#include "model/functions/function.hpp"
#include "model/functions/regex.hpp"
#include "model/functions/unicode.hpp"

namespace tidemark {
namespace {

std::string_view escape_character(Args a, std::string_view usual) {
  const std::string_view escape = a.text_or(2, usual);
  if (a.size() > 2 && character_count(escape) != 1) {
    throw QueryFailure(fmt::format("ESCAPE takes one character, not {}", quoted_excerpt(escape)));
  }
  return escape;
}

/// Removes an escape and what it protects from the front of `pattern`, and returns the latter.
std::optional<std::string_view> take_escaped(std::string_view& pattern, std::string_view escape,
                                             std::string_view special) {
  if (escape.empty() || !pattern.starts_with(escape)) return std::nullopt;
  const std::string_view character = take_characters(pattern.substr(escape.size()), 1);
  if (character.empty() || (character != escape && !special.contains(character))) {
    throw QueryFailure(
        fmt::format("in a pattern, {} must be followed by itself or one of {}", escape, special));
  }
  pattern.remove_prefix(escape.size() + character.size());
  return character;
}

/// After a mismatch the last % takes one more character. No earlier one ever needs to.
Value matches_like(Args a) {
  // Flink has a quicker way for a literal pattern with no _, and that knows no default escape.
  const bool plain = a.call.arguments[1].kind == Expr::Literal && !a.text(1).contains('_');
  const std::string_view escape = escape_character(a, plain ? "" : "\\");
  std::string_view text = a.text(0);
  std::string_view pattern = a.text(1);
  for (std::string_view rest = pattern; !escape.empty() && !rest.empty();) {  // Fail whatever the text is.
    if (!take_escaped(rest, escape, "%_")) rest.remove_prefix(1);
  }
  std::optional<std::string_view> after_wildcard;
  std::string_view unmatched;
  while (!text.empty() || !pattern.empty()) {
    const auto escaped = take_escaped(pattern, escape, "%_");
    const std::string_view wanted = escaped.value_or(pattern.substr(0, 1));
    if (!escaped) pattern.remove_prefix(wanted.size());
    if (!escaped && wanted == "%") {
      if (pattern.empty()) break;
      after_wildcard = pattern;
      unmatched = text;
    } else if (!escaped && wanted == "_" && !text.empty()) {
      text = drop_characters(text, 1);
    } else if (!wanted.empty() && text.starts_with(wanted)) {
      text.remove_prefix(wanted.size());
    } else if (after_wildcard && !unmatched.empty()) {
      pattern = *after_wildcard;
      text = unmatched = drop_characters(unmatched, 1);
    } else {
      return Value::boolean(false);
    }
  }
  return Value::boolean(true);
}

std::string similar_as_regex(std::string_view pattern, std::string_view escape) {
  std::string regex;
  bool in_class = false;
  while (!pattern.empty()) {
    if (const auto escaped = take_escaped(pattern, escape, "[]()|^-+*_%?{}")) {
      regex += fmt::format("\\Q{}\\E", *escaped);
      continue;
    }
    const char c = pattern[0];
    pattern.remove_prefix(1);
    in_class = c == '[' || (in_class && c != ']');
    if (c == '\\' || c == '$') regex += '\\';
    regex += in_class || (c != '%' && c != '_') ? std::string(1, c) : c == '%' ? ".*" : ".";
  }
  absl::StrReplaceAll({{"[:ALPHA:]", "a-zA-Z"},
                       {"[:alpha:]", "a-zA-Z"},
                       {"[:UPPER:]", "A-Z"},
                       {"[:upper:]", "A-Z"},
                       {"[:LOWER:]", "a-z"},
                       {"[:lower:]", "a-z"},
                       {"[:DIGIT:]", "0-9"},
                       {"[:digit:]", "0-9"},
                       {"[:ALNUM:]", "a-zA-Z0-9"},
                       {"[:alnum:]", "a-zA-Z0-9"},
                       {"[:SPACE:]", " "},
                       {"[:space:]", " "},
                       {"[:WHITESPACE:]", "\\s"},
                       {"[:whitespace:]", "\\s"}},
                      &regex);
  return fmt::format("(?s)\\A(?:{})\\z", regex);
}

/// Null if the pattern is invalid, which most functions answer with NULL.
std::shared_ptr<Regex> start_search(std::string_view text, std::string_view pattern) {
  auto regex = compiled<Regex>(pattern);
  if (!regex->is_valid()) return nullptr;
  regex->search(text);
  return regex;
}

Value matches_similar(Args a) {
  const auto regex = start_search(a.text(0), similar_as_regex(a.text(1), escape_character(a, "")));
  if (!regex)
    throw QueryFailure(fmt::format("{} is not a pattern for SIMILAR TO", quoted_excerpt(a.text(1))));
  return Value::boolean(regex->next());
}

Value group_value(const Regex& regex, std::int64_t number) {
  const auto group = regex.group(static_cast<int>(number));
  return group ? Value::text(*group) : Value();
}

Value extract_first(Args a) {
  const auto regex = start_search(a.text(0), a.text(1));
  const std::int64_t group = a.integer_or(2, 0);
  return regex && group >= 0 && group <= regex->group_count() && regex->next() ? group_value(*regex, group)
                                                                               : Value();
}

Value extract_all(Args a) {
  const auto regex = start_search(a.text(0), a.text(1));
  const std::int64_t group = a.integer_or(2, 1);
  if (!regex || group < 0 || group > regex->group_count()) return {};
  Row found;
  while (regex->next()) found.push_back(group_value(*regex, group));
  return Value::list(std::move(found));
}

Value count_matches(Args a) {
  const auto regex = start_search(a.text(0), a.text(1));
  std::int64_t count = 0;
  while (regex && regex->next()) ++count;
  return regex ? Value::integer(count) : Value();
}

Value match_position(Args a) {
  const auto regex = start_search(a.text(0), a.text(1));
  if (!regex) return {};
  return Value::integer(regex->next() ? character_count({a.text(0).begin(), regex->group(0)->begin()}) + 1
                                      : 0);
}

Value replace_matches(Args a) {
  const auto regex = start_search(a.text(0), a.text(1));
  if (!regex) return {};
  std::string result;
  const char* done = a.text(0).begin();
  for (; regex->next(); done = regex->group(0)->end()) {
    result.append(done, regex->group(0)->begin()).append(a.text(2));
    check_string_size(std::ssize(result));
  }
  return Value::text(result.append(done, a.text(0).end()));
}

/// As Java's String.split.
std::vector<std::string_view> split_at_matches(std::string_view text, std::string_view pattern,
                                               std::size_t most_parts) {
  const auto regex = start_search(text, pattern);
  if (!regex) throw QueryFailure(fmt::format("{} is not a regular expression", quoted_excerpt(pattern)));
  std::vector<std::string_view> parts;
  const char* done = text.begin();
  while (parts.size() + 1 < most_parts && regex->next()) {
    if (regex->group(0)->end() == text.begin()) continue;
    parts.emplace_back(done, regex->group(0)->begin());
    done = regex->group(0)->end();
  }
  parts.emplace_back(done, text.end());
  return parts;
}

Value string_to_map(Args a) {
  auto pairs = split_at_matches(a.text(0), a.text_or(1, ","), std::string_view::npos);
  while (!pairs.empty() && pairs.back().empty()) pairs.pop_back();
  std::map<std::string_view, std::pair<std::size_t, Value>> by_key;
  for (const std::string_view pair : pairs) {
    const auto parts = split_at_matches(pair, a.text_or(2, "="), 2);
    by_key.try_emplace(parts[0], by_key.size(), Value()).first->second.second =
        parts.size() == 2 ? Value::text(parts[1]) : Value();
  }
  // The entries lie as in Java's hash table: by bucket, and then by arrival.
  const std::size_t buckets =
      std::bit_ceil(pairs.size() <= 2 ? pairs.size() + 1 : (pairs.size() * 4 + 2) / 3);
  std::map<std::pair<std::size_t, std::size_t>, Value> ordered;
  for (const auto& [key, entry] : by_key) {
    const auto hash = static_cast<std::uint32_t>(java_hash(key));
    ordered[{(hash ^ hash >> 16U) % buckets, entry.first}] = Value::list({Value::text(key), entry.second});
  }
  Row entries;
  for (const auto& entry : ordered) entries.push_back(entry.second);
  return Value::list(std::move(entries));
}

}  // namespace

Functions pattern_functions() {
  const Type string = Type::string();
  const Type boolean{Type::Boolean};
  return {
      {"LIKE", "s LIKE pattern [ESCAPE c]",
       "Whether all of s matches, with % for any characters and _ for one. The escape is by default a "
       "backslash, except in a literal pattern with no _.",
       "STRING STRING STRING?", boolean, matches_like},
      {"SIMILAR TO", "s SIMILAR TO pattern [ESCAPE c]",
       "As LIKE, with the alternatives, repeats and classes of SQL's regular expressions.",
       "STRING STRING STRING?", boolean, matches_similar},
      {"REGEXP", "REGEXP(s, regex)",
       "Whether a part of s matches the Java regular expression; FALSE if that is empty or invalid.",
       "STRING STRING", boolean,
       [](Args a) { return Value::boolean(!a.text(1).empty() && !extract_first(a).is_null()); }},
      {"REGEXP_EXTRACT", "REGEXP_EXTRACT(s, regex [, group])",
       "A group of the first match, by default all of it, or NULL.", "STRING STRING INTEGER?", string,
       extract_first},
      {"REGEXP_EXTRACT_ALL", "REGEXP_EXTRACT_ALL(s, regex [, group])",
       "An array with a group of each match, by default the first group.", "STRING STRING INTEGER?",
       Type::array(string), extract_all, or_bare_null},
      {"REGEXP_SUBSTR", "REGEXP_SUBSTR(s, regex)", "The first match, or NULL.", "STRING STRING", string,
       extract_first, or_bare_null},
      {"REGEXP_INSTR", "REGEXP_INSTR(s, regex)", "Where the first match starts, or 0.", "STRING STRING",
       Type{Type::Int}, match_position, or_bare_null},
      {"REGEXP_COUNT", "REGEXP_COUNT(s, regex)", "The number of matches.", "STRING STRING", Type{Type::Int},
       count_matches, or_bare_null},
      {"REGEXP_REPLACE", "REGEXP_REPLACE(s, regex, new)",
       "With every match replaced. $1 in the replacement is plain text.", "STRING STRING STRING", string,
       replace_matches},
      {"STR_TO_MAP", "STR_TO_MAP(s [, between_pairs, within_pair])",
       "A map of the pairs in s. The separators are regular expressions, by default a comma and =.",
       "STRING | STRING STRING STRING", Type::map(string, string), string_to_map},
  };
}

}  // namespace tidemark
