// The tables, views and functions that a script has declared so far.
#pragma once

#include <set>

#include "sql/ast.hpp"

namespace tidemark {

class Catalog {
 public:
  /// Returns false if the name exists and the statement allows that.
  bool add(ast::Create declaration);
  void drop(const ast::Drop& statement);
  /// Turns the newest declaration into one that stops the queries that use it.
  void mark_unmodelled(const NotModelled& reason) { declarations_.back().what = reason; }
  void add_function(const ast::Name& name);
  void add_external() { has_external_ = true; }

  /// Dropped ones too, so that a place in this list never changes its meaning.
  const std::vector<ast::Create>& declarations() const { return declarations_; }

  /// The place of what `name` meant when only `visible` declarations had been made. Throws if it meant
  /// nothing.
  std::size_t find(const ast::Name& name, std::size_t visible) const;
  bool is_dropped(std::size_t place) const { return dropped_at_.contains(place); }
  bool has_function(const std::string& upper_case_name) const { return functions_.contains(upper_case_name); }

 private:
  std::optional<std::size_t> look_up(const std::string& name, std::size_t visible) const;
  ast::CreateTable with_likeness(ast::CreateTable table) const;

  std::vector<ast::Create> declarations_;
  std::map<std::size_t, std::size_t> dropped_at_;  ///< By place: how many declarations there were then.
  std::set<std::string> functions_;
  bool has_external_ = false;
};

}  // namespace tidemark
