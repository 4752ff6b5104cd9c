#include "model/rows.hpp"

#include <algorithm>

namespace tidemark {

Bag unnested(const Node& node, const Row& row, const Context& now) {
  const Unnest& unnest = *node.as<Unnest>();
  const Type& type = unnest.collection.type;
  const Value collection = evaluate(unnest.collection, row, now);
  const bool spreads = type.kind == Type::Map || type.fields.front().type.kind == Type::Row;
  Bag rows;
  const auto add = [&](const Value& element) {
    Row& result =
        rows.emplace_back(concat(row, spreads && !element.is_null() ? element.list() : Row{element}));
    result.resize(node.columns.size());
    if (unnest.ordinality) result.back() = Value::integer(std::ssize(rows));
  };
  for (const Value& item : collection.is_null() ? Row() : collection.list()) {
    const bool counted = type.kind == Type::Multiset;
    for (std::int64_t left = counted ? item.list()[1].integer() : 1; left > 0; --left)
      add(counted ? item.list()[0] : item);
  }
  if (rows.empty() && unnest.outer) rows.emplace_back(row).resize(node.columns.size());
  return rows;
}

std::size_t copies(const SetOperation& operation, std::size_t left, std::size_t right) {
  if (!operation.all) left = std::min<std::size_t>(left, 1);
  const std::size_t shared = std::min(left, right);
  return operation.kind == SetOperation::Intersect ? shared : left - shared;
}

const Row& ranked(const Rank& rank, std::span<const Value> row, std::size_t place, Row& result) {
  result.resize(row.size() + 1);
  std::ranges::copy(row, result.begin());
  result.back() = rank.numbered ? Value::integer(static_cast<std::int64_t>(place)) : Value();
  return result;
}

bool join_key_into(Row& key, const Join& join, std::size_t side, const Row& row) {
  key.clear();
  return std::ranges::all_of(join.keys, [&](const Join::Key& each) {
    return !key.emplace_back(evaluate(each.sides[side], row, {})).is_null() || each.matches_null;
  });
}

std::optional<Row> join_key(const Join& join, std::size_t side, const Row& row) {
  Row key;
  return join_key_into(key, join, side, row) ? std::optional(std::move(key)) : std::nullopt;
}

std::optional<Row> unpaired(const Node& node, std::size_t side, const Row& row, bool has_match) {
  const Join& join = *node.as<Join>();
  if (join.pads(side) && !has_match) return paired(side, row, Row(node.inputs[1 - side].columns.size()));
  if (side == 0 && join.kind == Join::Mark) return concat(row, Row{Value::boolean(has_match)});
  if (side == 0 && join.kind == (has_match ? Join::Semi : Join::Anti)) return row;
  return std::nullopt;
}

}  // namespace tidemark
