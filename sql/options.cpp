#include "sql/options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/text.hpp"

namespace tidemark {

void SetOptions::apply(const ast::Set& statement) {
  if (statement.value)
    set_[statement.key.text] = {*statement.value, statement.key.where};
  else if (statement.key.text.empty())
    set_.clear();
  else
    set_.erase(statement.key.text);
}

std::optional<ast::Name> SetOptions::find(const std::string& key) const {
  if (const auto found = overrides_.find(key); found != overrides_.end()) return ast::Name{found->second};
  if (const auto found = set_.find(key); found != set_.end()) return found->second;
  return std::nullopt;
}

std::map<std::string, std::string> SetOptions::all() const {
  std::map<std::string, std::string> values = overrides_;
  for (const auto& [key, value] : set_) values.emplace(key, value.text);
  return values;
}

bool SetOptions::is(const std::string& key, std::string_view value) const {
  const std::optional<ast::Name> found = find(key);
  return found && lower_ascii(found->text) == value;
}

TimeZone SetOptions::zone() const {
  const std::optional<ast::Name> name = find("table.local-time-zone");
  if (!name || name->text == "default") return {};
  if (std::optional<TimeZone> zone = TimeZone::named(name->text)) return *zone;
  throw InvalidSql(
      fmt::format("unknown time zone '{}'; write a name such as Europe/Berlin, or GMT+08:00", name->text),
      name->where);
}

Millis SetOptions::ttl() const {
  const std::optional<ast::Name> text = find("table.exec.state.ttl");
  return text ? duration_option(*text) : 0;
}

void SetOptions::refuse_unmodelled(const Node& root) const {
  const auto only = [&](const std::string& key, std::string_view modelled) {
    if (const std::optional<ast::Name> value = find(key); value && !is(key, modelled))
      throw NotModelled(
          fmt::format("'{}' = '{}' would change the result, and is not modelled", key, value->text),
          value->where);
  };
  only("execution.runtime-mode", "streaming");
  only("table.sql-dialect", "default");
  only("table.exec.legacy-cast-behaviour", "disabled");
  only("table.exec.sink.nested-constraint-enforcer", "ignore");
  only("table.column-expansion-strategy", "");
  if (std::ranges::any_of(nodes_of(root),
                          [](const Node* node) { return node->as<WindowAggregate>() != nullptr; })) {
    only("table.exec.emit.early-fire.enabled", "false");
    only("table.exec.emit.late-fire.enabled", "false");
    if (const auto lateness = find("table.exec.emit.allow-lateness");
        lateness && duration_option(*lateness) > 0)
      only("table.exec.emit.allow-lateness", "0");
  }
}

Millis duration_option(const ast::Name& text) {
  if (const std::optional<Millis> duration = parse_duration(text.text)) return *duration;
  throw InvalidSql(fmt::format("'{}' is not a duration, such as '30 s' or '1 h'", text.text), text.where);
}

}  // namespace tidemark
