// Java's regular expressions, run by ICU.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace tidemark {

/// Remembers the text that it searches, so each thread needs its own: see cache.hpp.
class Regex {
 public:
  /// Throws NotModelled for syntax that only Java has.
  explicit Regex(std::string_view pattern);
  ~Regex();

  bool is_valid() const;
  int group_count() const;

  /// Starts on `text`, which must outlive the search.
  void search(std::string_view text);
  /// Moves to the next match. Throws NotModelled if that takes too many steps.
  bool next();
  /// A part of the text; nothing for a group that took no part in the match.
  std::optional<std::string_view> group(int number) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tidemark
