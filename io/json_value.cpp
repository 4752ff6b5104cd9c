// SQL values in the JSON of scenarios and answers.
#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "io/cell.hpp"
#include "io/files.hpp"
#include "io/json.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

/// The type of item `index` of a nested value. An entry of a MAP or a MULTISET is a row of two.
Type item_type(const Type& type, std::size_t index) {
  if (type.kind == Type::Map) return {Type::Row, 0, 0, type.fields};
  if (type.kind == Type::Multiset) return {Type::Row, 0, 0, {type.fields[0], {"count", {Type::Int}}}};
  return type.fields[type.kind == Type::Row ? index : 0].type;
}

std::optional<Value> read_nested(const Json& json, const Type& type, const TimeZone& zone,
                                 const std::string& at) {
  Row items;
  if (json.is_array() && (type.kind != Type::Row || json.size() == type.fields.size())) {
    for (std::size_t i = 0; i < json.size(); ++i) {
      items.push_back(read_value(json[i], item_type(type, i), zone, fmt::format("{}/{}", at, i)));
      if (items.back().is_null() && (type.kind == Type::Map || type.kind == Type::Multiset)) return {};
    }
  } else if (json.is_object() && type.kind == Type::Row) {
    items.resize(type.fields.size());
    for (const auto& [name, item] : json.items()) {
      const auto field = std::ranges::find(type.fields, name, &Field::name);
      if (field == type.fields.end()) return {};
      items[field - type.fields.begin()] =
          read_value(item, field->type, zone, fmt::format("{}/{}", at, name));
    }
  } else if (json.is_object() && type.kind == Type::Map) {
    for (const auto& [name, item] : json.items())
      items.push_back(read_value(Json::array({name, item}), item_type(type, 0), zone, at));
  } else {
    return {};
  }
  if (type.kind == Type::Multiset) std::ranges::sort(items);
  return Value::list(std::move(items));
}

std::optional<Value> read_scalar(const Json& json, const Type& type, const TimeZone& zone) {
  if (json.is_string()) return read_cell(json.get_ref<const std::string&>(), type, zone);
  if (json.is_boolean() && type.kind == Type::Boolean) return Value::boolean(json.get<bool>());
  const auto number = number_text(json);
  if (number && (type.is_numeric() || type.is_interval())) return read_cell(*number, type, zone);
  return {};
}

}  // namespace

Json value_json(const Value& value, const Type& type) {
  if (value.is_null()) return nullptr;
  if (type.kind == Type::Boolean) return value.is_true();
  if (type.is_integer() || type.is_interval()) return value.integer();
  if (type.is_text()) return value.text();
  if (type.is_binary()) return absl::Base64Escape(std::string(value.text()));
  if (type.kind == Type::Double && std::isfinite(value.real())) return value.real();
  if (type.kind == Type::Float &&
      std::isfinite(value.real()))  // By its shortest digits: 0.1, not 0.10000000149.
    return std::strtod(to_text(value, type).c_str(), nullptr);
  if (!type.is_nested()) return to_text(value, type) + (type.kind == Type::TimestampLtz ? "Z" : "");
  Json items = Json::array();
  for (const Value& item : value.list()) items.push_back(value_json(item, item_type(type, items.size())));
  return items;
}

Json row_json(const Row& row, const std::vector<Column>& columns) {
  Json values = Json::array();
  for (std::size_t i = 0; i < row.size(); ++i) values.push_back(value_json(row[i], columns[i].type));
  return values;
}

Value read_value(const Json& json, const Type& type, const TimeZone& zone, const std::string& pointer) {
  if (json.is_null()) return {};
  auto value = type.is_nested() ? read_nested(json, type, zone, pointer) : read_scalar(json, type, zone);
  if (value) return *std::move(value);
  throw BadJson(fmt::format("{} is not a value of type {}", excerpt(json_line(json)), to_string(type)),
                pointer);
}

}  // namespace tidemark
