#include "model/type.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/decimal.hpp"

namespace tidemark {
namespace {

std::string sized_name(std::string_view name, const Type& type) {
  return fmt::format("{}({})", name, type.precision);
}

Type common_number(const Type& a, const Type& b) {
  const Type& wider = a.kind < b.kind ? b : a;
  if (a.is_floating() && b.is_floating()) return a;  // Flink's planner holds both to be equally precise.
  if (wider.is_floating()) {
    return a.kind == Type::Decimal || b.kind == Type::Decimal ? Type{Type::Double} : wider;
  }
  if (wider.is_integer()) return wider;
  const Type x = decimal_type_of(a);
  const Type y = decimal_type_of(b);
  const int whole = std::max(x.precision - x.scale, y.precision - y.scale);
  const int scale = std::min(std::max(x.scale, y.scale), max_decimal_digits - whole);
  return {Type::Decimal, whole + scale, scale};
}

std::optional<Type> common_nested(Type a, const Type& b) {
  if (a.kind != b.kind || a.fields.size() != b.fields.size()) return std::nullopt;
  for (std::size_t i = 0; i < a.fields.size(); ++i) {
    const auto field = common_type(a.fields[i].type, b.fields[i].type);
    if (!field) return std::nullopt;
    a.fields[i].type = *field;
  }
  return a;
}

}  // namespace

Type Type::string() { return {VarChar, unbounded}; }
Type Type::array(Type element) { return {Array, 0, 0, {{"", std::move(element)}}}; }
Type Type::multiset(Type element) { return {Multiset, 0, 0, {{"", std::move(element)}}}; }
Type Type::map(Type key, Type value) { return {Map, 0, 0, {{"", std::move(key)}, {"", std::move(value)}}}; }

bool Type::operator==(const Type& other) const = default;

std::string to_string(const Type& type) {
  const auto field = [&](std::size_t i) { return to_string(type.fields[i].type); };
  switch (type.kind) {
    case Type::Null: return "NULL";
    case Type::Symbol: return "SYMBOL";
    case Type::Boolean: return "BOOLEAN";
    case Type::TinyInt: return "TINYINT";
    case Type::SmallInt: return "SMALLINT";
    case Type::Int: return "INT";
    case Type::BigInt: return "BIGINT";
    case Type::Decimal: return fmt::format("DECIMAL({}, {})", type.precision, type.scale);
    case Type::Float: return "FLOAT";
    case Type::Double: return "DOUBLE";
    case Type::Char: return sized_name("CHAR", type);
    case Type::VarChar: return type.precision == Type::unbounded ? "STRING" : sized_name("VARCHAR", type);
    case Type::Binary: return sized_name("BINARY", type);
    case Type::VarBinary: return type.precision == Type::unbounded ? "BYTES" : sized_name("VARBINARY", type);
    case Type::Date: return "DATE";
    case Type::Time: return sized_name("TIME", type);
    case Type::Timestamp: return sized_name("TIMESTAMP", type);
    case Type::TimestampLtz: return sized_name("TIMESTAMP_LTZ", type);
    case Type::IntervalMillis: return "INTERVAL SECOND(3)";
    case Type::IntervalMonths: return "INTERVAL MONTH";
    case Type::Array: return fmt::format("ARRAY<{}>", field(0));
    case Type::Multiset: return fmt::format("MULTISET<{}>", field(0));
    case Type::Map: return fmt::format("MAP<{}, {}>", field(0), field(1));
    case Type::Row: break;
  }
  std::string text = "ROW<";
  for (std::size_t i = 0; i < type.fields.size(); ++i) {
    text += fmt::format("{}`{}` {}", i > 0 ? ", " : "", type.fields[i].name, field(i));
  }
  return text + ">";
}

std::optional<Type> common_type(const Type& a, const Type& b) {
  if (a == b || b.kind == Type::Null) return a;
  if (a.kind == Type::Null) return b;
  if (a.is_numeric() && b.is_numeric()) return common_number(a, b);
  if (a.is_nested()) return common_nested(a, b);
  const int precision = std::max(a.precision, b.precision);
  if (a.is_text() && b.is_text()) return Type{Type::VarChar, precision};
  if (a.is_binary() && b.is_binary()) return Type{Type::VarBinary, precision};
  if (a.kind == b.kind || (a.is_timestamp() && b.is_timestamp())) return a.precision < b.precision ? b : a;
  return std::nullopt;
}

bool is_assignable(const Type& from, const Type& to) {
  if (from.kind == Type::Null) return true;
  if (to.is_nested()) {
    return from.kind == to.kind &&
           std::ranges::equal(from.fields, to.fields, is_assignable, &Field::type, &Field::type);
  }
  if (from.is_numeric() && to.is_numeric()) return from.kind <= to.kind || to.kind == Type::Decimal;
  if (from.kind == Type::Timestamp && (to.kind == Type::Date || to.kind == Type::Time)) return true;
  return from.kind == to.kind || (from.is_text() && to.kind == Type::VarChar) ||
         (from.is_binary() && to.kind == Type::VarBinary) || (from.is_timestamp() && to.is_timestamp());
}

}  // namespace tidemark
