// The FROM clause: tables, window functions and joins.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/text.hpp"
#include "sql/parser.hpp"

namespace tidemark {
namespace {

std::optional<Window::Kind> at_window_function(const Parser& parser) {
  for (const Window::Kind kind : {Window::Tumble, Window::Hop, Window::Cumulate, Window::Session})
    if (parser.at(to_string(kind) + " (")) return kind;
  return std::nullopt;
}

std::vector<std::string> window_parameters(Window::Kind kind) {
  switch (kind) {
    case Window::Tumble: return {"DATA", "TIMECOL", "SIZE", "OFFSET"};
    case Window::Hop: return {"DATA", "TIMECOL", "SLIDE", "SIZE", "OFFSET"};
    case Window::Cumulate: return {"DATA", "TIMECOL", "STEP", "SIZE", "OFFSET"};
    case Window::Session: break;
  }
  return {"DATA", "TIMECOL", "GAP"};
}

void parse_window_data(Parser& parser, ast::From::WindowCall& window) {
  const Position where = parser.here();
  if (parser.at("(")) {
    window.data = std::make_shared<ast::From>(
        ast::From{ast::From::Subquery{parser.in_parentheses(parse_query)}, where});
  } else {
    if (!parser.accept("TABLE")) parser.fail("TABLE and the table's name");
    window.data = std::make_shared<ast::From>(
        ast::From{ast::From::Table{parser.object_name(), parse_hints(parser)}, where});
  }
  if (parser.at("PARTITION") && window.kind != Window::Session)
    throw InvalidSql("of the window functions, only SESSION takes PARTITION BY", parser.here());
  if (parser.accept("PARTITION BY"))
    window.partition =
        parser.at("(") ? parser.in_parentheses(parse_exprs) : std::vector{parse_operand(parser)};
}

ast::From::WindowCall parse_window_call(Parser& parser, Window::Kind kind) {
  const Position where = parser.take().where;
  const std::vector<std::string> parameters = window_parameters(kind);
  const std::string usage = fmt::format("{} takes {}", to_string(kind), fmt::join(parameters, ", "));
  ast::From::WindowCall window{kind};
  std::map<std::size_t, ast::Expr> intervals;
  parser.expect("(");
  std::size_t place = 0;
  do {
    if (parser.peek(1).keyword == "=>") {
      place = std::ranges::find(parameters, upper_ascii(parser.take().text)) - parameters.begin();
      parser.take();
    }
    if (place >= parameters.size()) throw InvalidSql(usage + ", and no other argument", parser.here());
    if (place == 0) {
      parse_window_data(parser, window);
    } else if (place == 1) {
      if (!parser.accept("DESCRIPTOR"))
        parser.fail("DESCRIPTOR(time column); several partition keys go in parentheses");
      window.time = parser.in_parentheses([](Parser& p) { return p.name(); });
    } else {
      intervals[place] = parse_expr(parser);
    }
    ++place;
  } while (parser.accept(","));
  parser.expect(")");
  for (place = 2; intervals.contains(place); ++place) window.intervals.push_back(intervals[place]);
  if (!window.data || window.time.text.empty() ||
      (place < parameters.size() && parameters[place] != "OFFSET"))
    throw InvalidSql(usage + "; an argument is missing", where);
  return window;
}

ast::From table_function(Parser& parser) {
  const Position where = parser.here();
  if (const std::optional<Window::Kind> kind = at_window_function(parser))
    return {parse_window_call(parser, *kind), where};
  if (parser.peek(1).keyword != "(" && parser.peek(1).keyword != ".")
    parser.fail("a call of a table function");
  throw NotModelled(fmt::format("the table function {} is not modelled", parser.peek().text), where);
}

ast::From unaliased_table(Parser& parser) {
  const Position where = parser.here();
  const bool lateral = parser.accept("LATERAL");
  if (parser.accept("TABLE")) return parser.in_parentheses(table_function);
  if (parser.accept("UNNEST")) {
    const std::vector<ast::Expr> collections = parser.in_parentheses(parse_exprs);
    if (collections.size() > 1) throw NotModelled("UNNEST of several collections is not modelled", where);
    return {ast::From::Unnest{collections.front(), parser.accept("WITH ORDINALITY")}, where};
  }
  if (parser.accept("(")) {
    ast::From inner = parser.at_query() || (parser.at("TABLE") && !parser.at("TABLE ("))
                          ? ast::From{ast::From::Subquery{parse_query(parser), lateral}, where}
                          : parse_from(parser);
    parser.expect(")");
    return inner;
  }
  if (parser.at_name() && parser.peek(1).keyword == "(") return table_function(parser);
  ast::From::Table table{parser.object_name(), parse_hints(parser)};
  if (parser.accept("FOR SYSTEM_TIME AS OF")) table.as_of = parse_operand(parser);
  return {std::move(table), where};
}

ast::From aliased_table(Parser& parser) {
  const Parser::Nested nested(parser);
  ast::From from = unaliased_table(parser);
  if (parser.accept("AS") || parser.at_name()) {
    from.alias = parser.name().text;
    if (parser.at("(")) from.column_aliases = parser.names_in_parentheses();
  }
  for (const std::string_view clause : {"MATCH_RECOGNIZE", "TABLESAMPLE", "PIVOT", "UNPIVOT"})
    if (parser.at(clause)) throw NotModelled(fmt::format("{} is not modelled", clause), parser.here());
  return from;
}

/// Reads what joins the next table on, and says whether a condition must follow it.
std::optional<bool> parse_join_words(Parser& parser, ast::From::Join& join) {
  if (parser.accept(",") || parser.accept("CROSS JOIN")) return false;
  join.natural = parser.accept("NATURAL");
  const std::string side = parser.accept_any({"INNER", "LEFT", "RIGHT", "FULL"});
  if (side.empty() && !join.natural && !parser.at("JOIN")) return std::nullopt;
  if (side == "LEFT") join.kind = Join::Left;
  if (side == "RIGHT") join.kind = Join::Right;
  if (side == "FULL") join.kind = Join::Full;
  if (join.kind != Join::Inner) parser.accept("OUTER");
  parser.expect("JOIN");
  return !join.natural;
}

}  // namespace

ast::From parse_from(Parser& parser) {
  ast::From from = aliased_table(parser);
  for (std::size_t joins = 1;; ++joins) {
    const Position where = parser.here();
    ast::From::Join join;
    const std::optional<bool> needs_condition = parse_join_words(parser, join);
    if (!needs_condition) return from;
    const Parser::Nested nested(parser, joins);
    join.left = std::make_shared<ast::From>(std::move(from));
    join.right = std::make_shared<ast::From>(aliased_table(parser));
    if (*needs_condition) {
      if (parser.expect_any({"ON", "USING"}) == "ON")
        join.on = parse_expr(parser);
      else
        join.using_columns = parser.names_in_parentheses();
    }
    from = {std::move(join), where};
  }
}

std::vector<ast::Hint> parse_hints(Parser& parser) {
  if (parser.peek().kind != Token::HintStart) return {};
  parser.take();
  std::vector<ast::Hint> hints;
  while (parser.peek().kind != Token::HintEnd) {
    if (parser.peek().kind != Token::Word) parser.fail("a hint, or */");
    ast::Hint& hint = hints.emplace_back(ast::Hint{{parser.peek().keyword, parser.take().where}});
    static const std::vector<std::string> known = {"OPTIONS",      "STATE_TTL",     "LOOKUP",   "BROADCAST",
                                                   "SHUFFLE_HASH", "SHUFFLE_MERGE", "NEST_LOOP"};
    if (std::ranges::count(known, hint.name.text) == 0)
      throw InvalidSql(fmt::format("unknown hint '{}'{}", hint.name.text, suggestion(hint.name.text, known)),
                       hint.name.where);
    if (parser.accept("(")) {
      for (bool more = !parser.at(")"); more; more = parser.accept(",")) {
        const std::string key = parser.take().text;
        hint.options[key] = parser.accept("=") ? parser.string() : "";
      }
      parser.expect(")");
    }
    parser.accept(",");
  }
  parser.take();
  return hints;
}

}  // namespace tidemark
