#include "sql/catalog.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/text.hpp"

namespace tidemark {

bool Catalog::add(ast::Create declaration) {
  const std::optional<std::size_t> existing = look_up(declaration.name.text, declarations_.size());
  if (existing && (declarations_[*existing].temporary || !declaration.temporary)) {
    if (declaration.if_not_exists) return false;
    if (has_external_)
      throw NotModelled("tables of one name in several databases are not modelled", declaration.name.where);
    throw InvalidSql(fmt::format("'{}' is already declared, on line {}", declaration.name.text,
                                 declarations_[*existing].name.where.line),
                     declaration.name.where);
  }
  if (auto* table = std::get_if<ast::CreateTable>(&declaration.what); table != nullptr && table->like) {
    try {
      *table = with_likeness(*table);
    } catch (const NotModelled& reason) {
      declaration.what = reason;
    }
  }
  declarations_.push_back(std::move(declaration));
  return true;
}

ast::CreateTable Catalog::with_likeness(ast::CreateTable table) const {
  const auto& original = declarations_[find(table.like->table, declarations_.size())].what;
  if (const auto* reason = std::get_if<NotModelled>(&original)) throw NotModelled(*reason);
  const auto* source = std::get_if<ast::CreateTable>(&original);
  if (source == nullptr) throw InvalidSql("LIKE takes a table, not a view", table.like->table.where);
  const auto takes = [&](std::string_view part) {
    return std::ranges::count(table.like->excluded, part) == 0;
  };

  std::vector<ast::ColumnDefinition> inherited = source->columns;
  std::erase_if(inherited, [&](const ast::ColumnDefinition& old) {
    if (!old.computed && !old.column.metadata) return false;
    return !takes(old.computed ? "GENERATED" : "METADATA") ||
           std::ranges::any_of(table.columns,
                               [&](const auto& own) { return own.column.name == old.column.name; });
  });
  table.columns.insert(table.columns.begin(), inherited.begin(), inherited.end());
  if (!table.watermark && takes("WATERMARKS")) table.watermark = source->watermark;
  if (table.key.empty() && takes("CONSTRAINTS")) table.key = source->key;
  if (table.partitions.empty() && takes("PARTITIONS")) table.partitions = source->partitions;
  if (takes("OPTIONS")) table.options.insert(source->options.begin(), source->options.end());
  return table;
}

void Catalog::drop(const ast::Drop& statement) {
  if (statement.if_exists && !look_up(statement.name.text, declarations_.size())) return;
  dropped_at_[find(statement.name, declarations_.size())] = declarations_.size();
}

void Catalog::add_function(const ast::Name& name) { functions_.insert(upper_ascii(name.text)); }

std::optional<std::size_t> Catalog::look_up(const std::string& name, std::size_t visible) const {
  for (std::size_t place = visible; place-- > 0;) {
    const auto dropped = dropped_at_.find(place);
    const std::string& declared = declarations_[place].name.text;
    // After USE, a name means the same with and without its database.
    const bool same = declared == name ||
                      (has_external_ && (declared.ends_with("." + name) || name.ends_with("." + declared)));
    if (same && (dropped == dropped_at_.end() || dropped->second > visible)) return place;
  }
  return std::nullopt;
}

std::size_t Catalog::find(const ast::Name& name, std::size_t visible) const {
  if (const std::optional<std::size_t> place = look_up(name.text, visible)) return *place;
  if (has_external_)
    throw NotModelled(
        fmt::format("the script does not declare '{}', and the tables of a catalog are not modelled; "
                    "add its CREATE TABLE",
                    name.text),
        name.where);
  std::vector<std::string> names;
  for (std::size_t place = 0; place < visible; ++place)
    if (!is_dropped(place)) names.push_back(declarations_[place].name.text);
  throw InvalidSql(fmt::format("unknown table '{}'{}", name.text, suggestion(name.text, names)), name.where);
}

}  // namespace tidemark
