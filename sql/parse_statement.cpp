// The statements of a script.
#include <fmt/format.h>

#include "model/text.hpp"
#include "sql/parser.hpp"

namespace tidemark {
namespace {

void skip_comment(Parser& parser) {
  if (parser.accept("COMMENT")) parser.string();
}

ast::Options with_options(Parser& parser) {
  ast::Options options;
  if (!parser.accept("WITH (")) return options;
  for (bool more = !parser.at(")"); more; more = parser.accept(",")) {
    const std::string key = parser.string();
    parser.expect("=");
    options[key] = parser.string();
  }
  parser.expect_any({")", ","});
  return options;
}

bool at_primary_key(Parser& parser) {
  if (parser.accept("CONSTRAINT")) parser.name();
  return parser.accept("PRIMARY KEY");
}

void set_primary_key(Parser& parser, ast::CreateTable& table, std::vector<ast::Name> key) {
  if (!table.key.empty()) throw InvalidSql("a table has only one primary key", key.front().where);
  if (!parser.accept("NOT ENFORCED")) parser.fail("NOT ENFORCED, since Flink does not check primary keys");
  table.key = std::move(key);
}

void column_definition(Parser& parser, ast::CreateTable& table) {
  const ast::Name name = parser.name();
  ast::ColumnDefinition definition{{name.text}, name.where};
  if (parser.accept("AS")) {
    definition.computed = parse_expr(parser);
  } else {
    definition.column.type = parse_data_type(parser);
    definition.column.not_null = parser.accept_any({"NOT NULL", "NULL"}) == "NOT NULL";
    if (parser.accept("METADATA")) {
      definition.column.metadata = parser.accept("FROM") ? parser.string() : name.text;
      definition.is_virtual = parser.accept("VIRTUAL");
    }
    if (at_primary_key(parser)) set_primary_key(parser, table, {name});
  }
  skip_comment(parser);
  table.columns.push_back(std::move(definition));
}

void table_element(Parser& parser, ast::CreateTable& table) {
  if (parser.accept("WATERMARK FOR")) {
    ast::Name column = parser.name();
    if (table.watermark) throw InvalidSql("a table has only one watermark", column.where);
    parser.expect("AS");
    table.watermark = {std::move(column), parse_expr(parser)};
  } else if (at_primary_key(parser)) {
    set_primary_key(parser, table, parser.names_in_parentheses());
  } else {
    column_definition(parser, table);
  }
}

ast::CreateTable::Like like_clause(Parser& parser) {
  ast::CreateTable::Like like{parser.object_name()};
  if (!parser.accept("(")) return like;
  const std::initializer_list<std::string_view> parts = {
      "CONSTRAINTS", "PARTITIONS", "DISTRIBUTION", "GENERATED", "METADATA", "OPTIONS", "WATERMARKS", "ALL"};
  while (!parser.accept(")")) {
    const bool exclude = parser.expect_any({"INCLUDING", "EXCLUDING", "OVERWRITING"}) == "EXCLUDING";
    const std::string named = parser.expect_any(parts);
    for (const std::string_view part : parts) {
      if (named != "ALL" && named != part) continue;
      std::erase(like.excluded, part);
      if (exclude) like.excluded.emplace_back(part);
    }
  }
  return like;
}

ast::CreateTable table_definition(Parser& parser, const ast::Name& name) {
  ast::CreateTable table{name};
  if (parser.accept("(")) {
    do table_element(parser, table);
    while (parser.accept(","));
    parser.expect_any({")", ","});
  }
  skip_comment(parser);
  if (parser.accept("DISTRIBUTED")) {
    if (!parser.accept_any({"BY HASH", "BY RANGE", "BY"}).empty()) parser.names_in_parentheses();
    if (parser.accept("INTO")) {
      parser.count();
      parser.expect("BUCKETS");
    }
  }
  if (parser.accept("PARTITIONED BY")) table.partitions = parser.names_in_parentheses();
  table.options = with_options(parser);
  if (parser.accept("LIKE"))
    table.like = like_clause(parser);
  else if (parser.accept("AS"))
    table.as = parse_query(parser);
  return table;
}

ast::NamedQuery view_definition(Parser& parser, const ast::Name& name) {
  ast::NamedQuery view{name};
  if (parser.at("(")) view.columns = parser.names_in_parentheses();
  skip_comment(parser);
  parser.expect("AS");
  view.query = parse_query(parser);
  return view;
}

std::optional<ast::Statement> create_statement(Parser& parser) {
  const Position where = parser.here();
  const bool temporary = !parser.accept_any({"TEMPORARY SYSTEM", "TEMPORARY"}).empty();
  const std::string kind = parser.expect_any(
      {"TABLE", "VIEW", "FUNCTION", "CATALOG", "DATABASE", "MODEL", "MATERIALIZED TABLE", "OR"});
  if (kind == "MATERIALIZED TABLE" || kind == "OR")
    throw NotModelled("materialized tables and CREATE OR REPLACE are not modelled", where);
  const bool if_not_exists = parser.accept("IF NOT EXISTS");
  const ast::Name name = parser.object_name();
  if (kind != "TABLE" && kind != "VIEW") {
    parser.skip_statement();
    if (kind == "FUNCTION") return ast::CreateFunction{name};
    return kind == "CATALOG" ? std::optional<ast::Statement>(ast::UseCatalog{}) : std::nullopt;
  }
  try {
    if (kind == "VIEW") return ast::Create{view_definition(parser, name), name, temporary, if_not_exists};
    return ast::Create{table_definition(parser, name), name, temporary, if_not_exists};
  } catch (const NotModelled& reason) {
    parser.skip_statement();
    return ast::Create{reason, name, temporary, if_not_exists};
  }
}

std::optional<ast::Statement> drop_statement(Parser& parser) {
  parser.accept_any({"TEMPORARY SYSTEM", "TEMPORARY"});
  if (parser.accept_any({"TABLE", "VIEW"}).empty()) {
    parser.skip_statement();
    return std::nullopt;
  }
  const bool if_exists = parser.accept("IF EXISTS");
  return ast::Drop{parser.object_name(), if_exists};
}

/// The SQL client also takes keys and values without quotes.
std::string option_text(Parser& parser) {
  if (parser.peek().kind == Token::String) return parser.take().text;
  std::string text;
  while (!parser.at("=") && !parser.at(";") && parser.peek().kind != Token::End) text += parser.take().text;
  return text;
}

std::optional<ast::Statement> set_statement(Parser& parser, bool reset) {
  const Position where = parser.here();
  const ast::Name key{option_text(parser), where};
  if (reset) return ast::Set{key};
  if (key.text.empty()) return std::nullopt;
  parser.expect("=");
  return ast::Set{key, option_text(parser)};
}

ast::Select::Item partition_value(Parser& parser) {
  std::string column = parser.name().text;
  parser.expect("=");
  return {parse_operand(parser), std::move(column)};
}

ast::Insert insert_statement(Parser& parser) {
  const bool overwrite = parser.expect_any({"INTO", "OVERWRITE"}) == "OVERWRITE";
  ast::Insert insert{.table = parser.object_name(), .overwrite = overwrite};
  parse_hints(parser);
  if (parser.accept("PARTITION"))
    insert.partition = parser.in_parentheses([](Parser& p) { return p.list(partition_value); });
  if (parser.at("(") && !parser.at_query()) insert.columns = parser.names_in_parentheses();
  insert.query = parse_query(parser);
  return insert;
}

/// Nothing for a statement that has no bearing on results.
std::optional<ast::Statement> statement(Parser& parser) {
  if (parser.accept("CREATE")) return create_statement(parser);
  if (parser.accept("DROP")) return drop_statement(parser);
  if (parser.at("SET") || parser.at("RESET")) return set_statement(parser, parser.take().keyword == "RESET");
  if (parser.accept("INSERT")) return insert_statement(parser);
  if (parser.at("SELECT") || parser.at("WITH") || parser.at("VALUES") || parser.at("(") || parser.at("TABLE"))
    return parse_query(parser);
  if (parser.accept("END")) return std::nullopt;
  const std::string word = parser.peek().keyword;
  const auto is_one_of = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::contains(words, word);
  };
  if (is_one_of({"ALTER", "CALL", "UPDATE", "DELETE", "TRUNCATE", "REPLACE", "COMPILE", "ANALYZE"}))
    throw NotModelled(fmt::format("the {} statement is not modelled", word), parser.here());
  if (!is_one_of(
          {"USE", "SHOW", "DESCRIBE", "DESC", "EXPLAIN", "ADD", "REMOVE", "LOAD", "UNLOAD", "QUIT", "EXIT"}))
    parser.fail("a statement, such as CREATE TABLE or SELECT");
  const bool catalog = word == "USE" && !parser.at("USE MODULES");
  parser.skip_statement();
  return catalog ? std::optional<ast::Statement>(ast::UseCatalog{}) : std::nullopt;
}

}  // namespace

std::vector<ast::Statement> parse_script(Parser& parser) {
  std::vector<ast::Statement> statements;
  while (parser.peek().kind != Token::End) {
    // The INSERTs of a statement set are independent of each other, so its brackets mean nothing here.
    if (!parser.accept_any({";", "BEGIN STATEMENT SET", "STATEMENT SET BEGIN", "EXECUTE"}).empty()) continue;
    if (std::optional<ast::Statement> next = statement(parser)) statements.push_back(std::move(*next));
    if (parser.peek().kind != Token::End && !parser.accept(";")) parser.fail("';' to end the statement");
  }
  return statements;
}

}  // namespace tidemark
