#include "model/changelog.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/calendar.hpp"

namespace tidemark {
namespace {

constexpr std::array<std::string_view, 4> op_names = {"+I", "-U", "+U", "-D"};

bool nearly_equal_values(const Value& a, const Value& b) {
  if (a == b) return true;
  if (a.kind() != b.kind()) return false;
  if (a.kind() == Value::Kind::List) return nearly_equal(a.list(), b.list());
  if (a.kind() != Value::Kind::Real || !std::isfinite(a.real()) || !std::isfinite(b.real())) return false;
  return std::abs(a.real() - b.real()) <= 1e-9 * std::max(std::abs(a.real()), std::abs(b.real()));
}

/// The row without its floating-point numbers, which nearly equal rows share.
Row exact_part(Row row) {
  for (Value& value : row) {
    if (value.kind() == Value::Kind::Real) value = {};
    if (value.kind() == Value::Kind::List) value = Value::list(exact_part(value.list()));
  }
  return row;
}

Value shown_value(Value value, const Type& type) {
  if (value.is_null()) return value;
  if (type.is_timestamp()) return Value::timestamp(cut_fraction(value.timestamp(), type.precision));
  if (type.kind == Type::Time) return Value::integer(cut_fraction({value.integer()}, type.precision).millis);
  if (!type.is_nested() || type.kind == Type::Multiset) return value;
  const Type entry{Type::Row, 0, 0, type.fields};
  Row items = value.list();
  for (std::size_t i = 0; i < items.size(); ++i)
    items[i] = shown_value(items[i],
                           type.kind == Type::Map ? entry : type.fields[type.kind == Type::Row ? i : 0].type);
  if (type.kind == Type::Map) std::ranges::sort(items);
  return Value::list(std::move(items));
}

}  // namespace

Row as_shown(Row row, const std::vector<Column>& columns) {
  for (std::size_t i = 0; i < std::min(row.size(), columns.size()); ++i)
    row[i] = shown_value(std::move(row[i]), columns[i].type);
  return row;
}

std::string_view to_string(Op op) { return op_names[std::to_underlying(op)]; }

std::optional<Op> parse_op(std::string_view text) {
  const auto* const found = std::ranges::find(op_names, text);
  return found == op_names.end() ? std::nullopt : std::optional(static_cast<Op>(found - op_names.begin()));
}

bool nearly_equal(const Row& a, const Row& b) { return std::ranges::equal(a, b, nearly_equal_values); }

Bag bag_difference(Bag a, Bag b) {
  a = sorted_rows(std::move(a));
  b = sorted_rows(std::move(b));
  Bag only_a;
  Bag only_b;
  std::ranges::set_difference(a, b, std::back_inserter(only_a));
  if (only_a.empty()) return only_a;
  std::ranges::set_difference(b, a, std::back_inserter(only_b));
  std::multimap<Row, Row> partners;
  for (const Row& row : only_b) partners.emplace(exact_part(row), row);
  std::erase_if(only_a, [&](const Row& row) {
    const auto [first, last] = partners.equal_range(exact_part(row));
    const auto partner =
        std::find_if(first, last, [&](const auto& entry) { return nearly_equal(entry.second, row); });
    if (partner == last) return false;
    partners.erase(partner);
    return true;
  });
  return only_a;
}

bool same_bag(const Bag& a, const Bag& b) {
  return a.size() == b.size() && (a == b || bag_difference(a, b).empty());
}

bool Snapshot::apply(Op op, const Row& row) {
  if (adds(op)) {
    if (key_.empty())
      added_.push_back(row);
    else
      entries_[pick(row, key_)] = {row, 1};
    return true;
  }
  for (Row& each : added_) ++entries_[std::move(each)].count;
  added_.clear();
  const Row identity = key_.empty() ? row : pick(row, key_);
  auto found = entries_.find(identity);
  if (found == entries_.end())
    found = std::ranges::find_if(entries_,
                                 [&](const auto& entry) { return nearly_equal(entry.first, identity); });
  if (found == entries_.end()) return false;
  if (--found->second.count == 0) entries_.erase(found);
  return true;
}

std::size_t Snapshot::size() const {
  std::size_t rows = added_.size();
  for (const auto& [identity, entry] : entries_) rows += entry.count;
  return rows;
}

Bag Snapshot::with_entries(Bag rows) const {
  for (const auto& [identity, entry] : entries_)
    rows.insert(rows.end(), entry.count, key_.empty() ? identity : entry.row);
  return rows;
}

Bag Snapshot::take() && { return with_entries(std::move(added_)); }

Bag Snapshot::rows() const { return sorted_rows(with_entries(added_)); }

Bag sorted_rows(Bag rows) {
  if (!std::ranges::is_sorted(rows)) std::ranges::sort(rows);
  return rows;
}

std::vector<Bag> snapshots(const Answer& answer, std::size_t steps) {
  Snapshot table(answer.key);
  std::vector<Bag> tables;
  auto change = answer.changelog.begin();
  for (std::size_t step = 0; step < steps; ++step) {
    for (; change != answer.changelog.end() && change->step <= step; ++change)
      table.apply(change->op, change->row);
    tables.push_back(table.rows());
  }
  return tables;
}

Bag last_table(const Answer& answer) {
  Snapshot table(answer.key);
  for (const Change& change : answer.changelog) table.apply(change.op, change.row);
  return sorted_rows(std::move(table).take());
}

}  // namespace tidemark
