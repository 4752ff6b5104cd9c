#include "properties/generate/rows.hpp"

#include <algorithm>
#include <cmath>

#include "model/text.hpp"
#include "properties/features.hpp"

namespace tidemark {
namespace {

std::vector<const char*> plain_texts(const Type& type) {
  if (type.is_integer()) return {"1", "2", "0", "3", "-1", "5", "4", "-3"};
  if (type.is_floating()) return {"1", "2.5", "0", "0.25", "-1.5", "3"};
  if (type.is_text()) return {"a", "b", "c", "ab", "", "1", "B"};
  if (type.kind == Type::Decimal) return {"1", "2.5", "0", "0.35", "-1.25", "3", "0.01"};
  if (type.kind == Type::Boolean) return {"true", "false"};
  if (type.kind == Type::Date) return {"2026-01-01", "2026-01-31", "1969-12-31"};
  if (type.kind == Type::Time) return {"09:00:00", "00:00:00", "23:59:59"};
  return {};
}

/// The value of `type` at a literal of the query, or `nudge` steps beside it.
std::optional<Value> near_literal(const Expr& literal, const Type& type, std::int64_t nudge) {
  if (literal.type.is_text() && type.is_text()) {
    std::string text(literal.value.text());
    std::erase(text, '%');  // So that a pattern of LIKE gives what it matches.
    return parse_value(text, type);
  }
  const std::string text = to_text(literal.value, literal.type);
  if (!literal.type.is_numeric() || !type.is_numeric())
    return literal.type.kind == type.kind ? parse_value(text, type) : std::nullopt;
  if (type.kind == Type::Decimal && nudge == 0) return parse_value(text, type);
  const double number = std::floor(parse_value(text, {Type::Double}).value_or(Value::real(0)).real());

  // The plain values already lie around a small number.
  if (nudge != 0 && std::abs(number) < 4) return {};
  // Sums and squares of larger doubles would round.
  if (!(std::abs(number) < (type.is_floating() ? 1e3 : 1e15))) return {};
  return parse_value(std::to_string(static_cast<std::int64_t>(number) + nudge), type);
}

Value timestamp_of(Millis time, const Type& type) {
  constexpr std::array<Millis, 4> ticks = {1000, 100, 10, 1};
  return Value::timestamp(time - floor_mod(time, ticks.at(std::min(type.precision, 3))));
}

void collect_columns(const Expr& expr, Columns& columns) {
  if (expr.kind == Expr::Column) columns.push_back(expr.column);
  for (const Expr& argument : expr.arguments) collect_columns(argument, columns);
}

/// How far the row's event time is from `time`; `end_of_time` if it has none.
Millis miss(const Expr& event_time, const Row& row, Millis time) {
  try {
    const Value value = evaluate(event_time, row, {});
    return value.is_null() ? end_of_time : std::abs(value.millis() - time);
  } catch (const QueryFailure&) {
    return end_of_time;
  }
}

/// Where event time is computed from a number or a text, tries the usual ways to write a time there.
void encode_time(const Table& table, Row& row, Millis time) {
  Columns columns;
  collect_columns(*table.event_time, columns);
  for (const std::size_t column : columns) {
    const Type& type = table.columns[column].type;
    if (type.is_nested()) continue;
    const std::string wall = time_text(time);
    for (const std::string& text :
         {wall, wall.substr(0, 19), std::to_string(time), std::to_string(floor_div(time, one_second)),
          std::to_string(time * 1000)}) {
      const Millis before = miss(*table.event_time, row, time);
      std::optional<Value> other = before < 1 ? std::nullopt : parse_value(text, type);
      if (!other) continue;
      std::swap(row[column], *other);
      if (miss(*table.event_time, row, time) >= before) std::swap(row[column], *other);
    }
  }
}

}  // namespace

std::vector<Value> plain_values(const Type& type) {
  if (type.is_binary()) return {Value::text("a"), Value::text("b")};
  if (type.is_interval()) return {Value::integer(1), Value::integer(0), Value::integer(1000)};
  std::vector<Value> values;
  for (const char* text : plain_texts(type))
    if (const std::optional<Value> value = parse_value(text, type)) values.push_back(*value);
  return values;
}

RowMaker::RowMaker(const Plan& plan, Dice& dice)
    : plan_(plan), dice_(dice), null_percent_(dice.pick({0, 0, 10, 30})), extremes_(dice.percent(3)) {
  for (const Node* node : nodes_of(plan.root)) {
    for (const Expr* expr : exprs_in(*node)) {
      if (expr->kind == Expr::Literal && !expr->value.is_null()) literals_.push_back(expr);
      extremes_ &= !expr->type.is_floating();
    }
    for (const AggregateCall& call : calls_in(*node)) extremes_ &= !call.type.is_floating();
  }
  for (const Table& table : plan.tables) {
    std::vector<std::size_t>& variety = variety_.emplace_back();
    // The first columns are the likeliest keys.
    for (std::size_t i = 0; i < table.columns.size(); ++i)
      variety.push_back(i < 2 ? dice.pick({1, 1, 2, 2, 2, 3, 5}) : dice.pick({2, 3, 4, 8, 8}));
  }
}

const RowMaker::Pool& RowMaker::pool(const Type& type) {
  if (const auto known = std::ranges::find(pools_, type, &Pool::type); known != pools_.end()) return *known;
  Pool& pool = pools_.emplace_back(Pool{type, plain_values(type)});
  if (dice_.percent(35)) dice_.shuffle(pool.plain);
  for (const Expr* literal : literals_)
    for (const int nudge : {0, 1, -1})
      if (const auto near = near_literal(*literal, type, nudge);
          near && std::ranges::count(pool.plain, *near) == 0)
        pool.special.push_back(*near);
  dice_.shuffle(pool.special);
  pool.special.resize(std::min<std::size_t>(pool.special.size(), dice_.below(5)));
  if (extremes_ && type.kind == Type::Int)
    pool.special = {Value::integer(std::numeric_limits<std::int32_t>::max())};
  return pool;
}

Value RowMaker::value(const Type& type, std::size_t variety, Millis time) {
  if (type.is_timestamp()) return timestamp_of(time, type);
  if (!type.is_nested()) {
    const auto& [same, plain, special] = pool(type);
    if (!special.empty() && dice_.percent(60)) return dice_.pick(special);
    return plain.empty() ? Value() : plain[dice_.below(std::min(variety, plain.size()))];
  }
  const auto part = [&](const Field& field) {
    return dice_.percent(null_percent_) ? Value() : value(field.type, variety, time);
  };
  Row items;
  if (type.kind == Type::Row) {
    for (const Field& field : type.fields) items.push_back(part(field));
    return Value::list(std::move(items));
  }
  for (std::size_t count = dice_.below(4); count > 0; --count)
    items.push_back(type.kind == Type::Array ? part(type.fields[0])
                                             : value(type.fields[0].type, variety, time));
  if (type.kind == Type::Array) return Value::list(std::move(items));
  Row entries;
  for (const Value& key : std::set<Value>(items.begin(), items.end()))
    entries.push_back(Value::list(
        {key, type.kind == Type::Map ? part(type.fields[1]) : Value::integer(dice_.between(1, 2))}));
  return Value::list(std::move(entries));
}

Row RowMaker::row(std::size_t number, Millis time) {
  const Table& table = plan_.tables[number];
  Row row;
  // A row with no event time only stops the query, so try again.
  for (int attempt = 0; attempt < 8; ++attempt) {
    row.clear();
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      const InputColumn& column = table.columns[i];
      const bool required =
          column.not_null || column.name == table.time_column || std::ranges::count(table.key, i) > 0;
      row.push_back(!required && dice_.percent(null_percent_)
                        ? Value()
                        : value(column.type, variety_[number][i], time));
    }
    if (!table.event_time || table.event_time->kind == Expr::Column) break;
    encode_time(table, row, time);
    if (miss(*table.event_time, row, time) != end_of_time) break;
  }
  return row;
}

}  // namespace tidemark
