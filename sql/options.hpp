// What a script's SET statements mean for results. Options that only tune a job are ignored.
#pragma once

#include "sql/ast.hpp"

namespace tidemark {

class SetOptions {
 public:
  explicit SetOptions(std::map<std::string, std::string> overrides) : overrides_(std::move(overrides)) {}

  void apply(const ast::Set& statement);

  std::map<std::string, std::string> all() const;
  /// Whether the option is set to this lower-case value, in any case.
  bool is(const std::string& key, std::string_view value) const;
  TimeZone zone() const;
  Millis ttl() const;

  /// Throws NotModelled for an option that would change the result of `root`.
  void refuse_unmodelled(const Node& root) const;

 private:
  /// Its value, and the place of its SET.
  std::optional<ast::Name> find(const std::string& key) const;

  std::map<std::string, std::string> overrides_;
  std::map<std::string, ast::Name> set_;
};

/// Throws InvalidSql if the text is no duration.
Millis duration_option(const ast::Name& text);

}  // namespace tidemark
