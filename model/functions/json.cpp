// Querying and building JSON text.
#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/calendar.hpp"
#include "model/functions/cache.hpp"
#include "model/functions/cast.hpp"
#include "model/functions/function.hpp"
#include "model/functions/json_tree.hpp"
#include "model/functions/unicode.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

/// Queries often read several fields of one document in turn, so the last one is kept.
const std::optional<JsonNode>& document_of(std::string_view text) {
  thread_local std::string last_text;
  thread_local std::optional<JsonNode> last;
  if (text != last_text) {
    last = parse_json_tree(text);
    last_text = text;
  }
  return last;
}

struct PathResult {
  std::optional<JsonNode> found;  ///< Nothing for an error; JSON's null if the result is empty.
  bool lax = false;
};

/// For the arguments (document, path, ...).
PathResult follow_path(Args a) {
  const auto path = compiled<JsonPath>(a.text(1));
  const auto& document = document_of(a.text(0));
  if (!document && path->is_lax()) return {JsonNode(), true};
  if (!document || document->kind == JsonNode::Null) return {};
  auto found = path->find(*document);
  if (found && found->kind == JsonNode::Null && !path->is_lax()) return {};
  return {std::move(found), path->is_lax()};
}

QueryFailure path_failure(Args a) {
  return QueryFailure(fmt::format("{} finds nothing that it can return at {} in {}", a.call.function,
                                  quoted_excerpt(a.text(1)), quoted_excerpt(a.text(0))));
}

Value json_exists(Args a) {
  if (const auto found = follow_path(a).found) return Value::boolean(found->kind != JsonNode::Null);
  if (a.text(2) == "ERROR") throw path_failure(a);
  return a.text(2) == "UNKNOWN" ? Value() : Value::boolean(a.text(2) == "TRUE");
}

Type json_value_type(Call& call) {
  const Type type = call.type(2);
  if (!type.is_text() && type.kind != Type::Boolean && type.kind != Type::Int && type.kind != Type::Double) {
    throw InvalidSql(
        fmt::format("JSON_VALUE cannot return {}, only STRING, BOOLEAN, INTEGER or DOUBLE; CAST its result",
                    to_string(type)));
  }
  call.coerce(4, type);
  call.coerce(6, type);
  return type;
}

Value json_value(Args a) {
  if (a[0].is_null() || a[1].is_null()) return {};
  const auto [found, lax] = follow_path(a);
  if (!found || found->kind == JsonNode::Null || !found->is_scalar()) {
    const std::size_t behaviour = found && (lax || found->is_scalar()) ? 3 : 5;
    if (a.text(behaviour) == "ERROR") throw path_failure(a);
    return a.text(behaviour) == "DEFAULT" ? a[behaviour + 1] : Value();
  }
  const bool fits =
      a.result().is_text() || found->kind == (a.result().is_numeric() ? JsonNode::Number : JsonNode::Boolean);
  const auto value = fits ? parse_value(found->text, a.result()) : std::nullopt;
  if (!value)
    throw QueryFailure(
        fmt::format("JSON_VALUE cannot return {} as {}", json_text(*found), to_string(a.result())));
  return *value;
}

Type json_query_type(Call& call) {
  if (call.type(2).is_text()) return Type::string();
  if (call.type(2).kind != Type::Array || !call.type(2).fields[0].type.is_text()) {
    throw InvalidSql("JSON_QUERY can return only STRING or ARRAY<STRING>");
  }
  return Type::array(Type::string());
}

Value json_query(Args a) {
  if (a[0].is_null() || a[1].is_null()) return {};
  auto [found, lax] = follow_path(a);
  const bool wraps = found && found->kind != JsonNode::Null && a.text(3) != "WITHOUT" &&
                     (a.text(3) == "UNCONDITIONAL" || found->kind != JsonNode::Array);
  if (wraps) found = JsonNode{JsonNode::Array, "", {*found}};
  const bool as_text = a.result().is_text();
  if (found && !found->is_scalar() && as_text) return Value::text(json_text(*found));
  if (found && found->kind == JsonNode::Array) {
    Row items;
    for (const JsonNode& item : found->items) {
      items.push_back(item.kind == JsonNode::Null
                          ? Value()
                          : Value::text(item.is_scalar() ? item.text : json_text(item)));
    }
    return Value::list(std::move(items));
  }
  const std::string_view behaviour =
      a.text(found && (found->kind == JsonNode::Null || (lax && found->is_scalar())) ? 4 : 5);
  if (behaviour == "NULL") return {};
  if (behaviour == "EMPTY ARRAY") return as_text ? Value::text("[]") : Value::list({});
  if (behaviour == "EMPTY OBJECT" && as_text) return Value::text("{}");
  throw path_failure(a);
}

Value is_json(Args a) {
  if (a[0].is_null() || !document_of(a.text(0))) return Value::boolean(false);
  const JsonNode::Kind kind = document_of(a.text(0))->kind;
  return Value::boolean(a.text(1) == "VALUE" || a.text(1) == (kind == JsonNode::Array    ? "ARRAY"
                                                              : kind == JsonNode::Object ? "OBJECT"
                                                                                         : "SCALAR"));
}

/// ISO 8601, with no more of the fraction than is needed.
std::string iso_time_text(const Value& value, Type type) {
  type.precision = 9;
  std::string text = to_text(value, type);

  std::ranges::replace(text, ' ', 'T');
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return type.kind == Type::TimestampLtz ? text + 'Z' : text;
}

JsonNode json_of(const Value& value, const Type& type) {
  if (value.is_null()) return {};
  if (type.is_text()) return {JsonNode::String, std::string(value.text())};
  if (type.is_binary()) return {JsonNode::String, absl::Base64Escape(std::string(value.text()))};
  if (type.kind == Type::Boolean) return {JsonNode::Boolean, value.is_true() ? "true" : "false"};
  if (type.is_timestamp()) return {JsonNode::String, iso_time_text(value, type)};
  if (type.is_floating() && !std::isfinite(value.real())) return {JsonNode::String, to_text(value, type)};
  if (type.is_numeric())
    return {JsonNode::Number,
            big_decimal_text(to_text(value, type.is_floating() ? Type{Type::Double} : type))};
  JsonNode json{type.kind == Type::Array ? JsonNode::Array : JsonNode::Object};
  for (const Value& item : value.list()) {
    if (type.kind == Type::Array || type.kind == Type::Row) {
      const Field& field = type.fields[type.kind == Type::Row ? json.items.size() : 0];
      json.items.emplace_back(json_of(item, field.type)).key = field.name;
    } else {
      json.items
          .emplace_back(
              json_of(item.list()[1], type.kind == Type::Map ? type.fields[1].type : Type{Type::Int}))
          .key = to_text(item.list()[0], Type::string());
    }
  }
  return json;
}

/// What another JSON constructor has built goes in as JSON, not as a string.
JsonNode json_argument(Args a, std::size_t i) {
  const Expr& source = a.call.arguments[i];
  const bool built = source.is_call("JSON_OBJECT") || source.is_call("JSON_ARRAY") || source.is_call("JSON");
  return built && !a[i].is_null() ? JsonNode{JsonNode::Number, std::string(a.text(i))}
                                  : json_of(a[i], a.type(i));
}

bool has_json_form(const Type& type) {
  if (type.kind == Type::Date || type.kind == Type::Time || type.is_interval()) return false;
  if ((type.kind == Type::Map || type.kind == Type::Multiset) && !type.fields[0].type.is_text()) return false;
  return std::ranges::all_of(type.fields, has_json_form, &Field::type);
}

Type built_json_type(Call& call) {
  if (!std::ranges::all_of(call.arguments, has_json_form, &Expr::type)) {
    call.refuse("no dates, times or intervals, and only maps whose keys are strings; CAST those to STRING");
  }
  return Type::string();
}

Type json_object_type(Call& call) {
  for (std::size_t i = 1; i < call.size(); i += 2) {
    if (!call.type(i).is_text() || i + 1 == call.size())
      call.refuse("keys that are strings, each with a value");
  }
  return built_json_type(call);
}

Value json_object(Args a) {
  JsonNode object{JsonNode::Object};
  for (std::size_t i = 1; i < a.size(); i += 2) {
    if (a[i].is_null()) throw QueryFailure("a key of JSON_OBJECT is NULL");
    if (!a[i + 1].is_null() || a.text(0) == "NULL")
      object.items.emplace_back(json_argument(a, i + 1)).key = a.text(i);
  }
  return Value::text(json_text(object));
}

Value json_array(Args a) {
  JsonNode array{JsonNode::Array};
  for (std::size_t i = 1; i < a.size(); ++i) {
    if (!a[i].is_null() || a.text(0) == "NULL") array.items.push_back(json_argument(a, i));
  }
  return Value::text(json_text(array));
}

Value json_verbatim(Args a) {
  if (a.text(0).find_first_not_of(" \t\r\n") == std::string_view::npos) return {};
  if (const auto& document = document_of(a.text(0))) return Value::text(json_text(*document));
  throw QueryFailure(fmt::format("{} is not JSON", quoted_excerpt(a.text(0))));
}

/// Unlike the other functions, this also escapes the slash and all that is not ASCII.
Value json_quote(Args a) {
  std::string quoted;
  const std::string plain = json_text({JsonNode::String, std::string(a.text(0))});
  for (const char16_t unit : utf16_of(plain)) {
    if (unit == '/') quoted += '\\';
    quoted += unit < 0x80 ? std::string(1, static_cast<char>(unit))
                          : fmt::format("\\u{:04x}", static_cast<int>(unit));
  }
  return Value::text(quoted);
}

Value json_unquote(Args a) {
  if (!a.text(0).starts_with('"') || !a.text(0).ends_with('"')) return a[0];
  const auto& document = document_of(a.text(0));
  return document ? Value::text(document->text) : a[0];
}

}  // namespace

Functions json_functions() {
  const Type string = Type::string();
  return {
      {"IS JSON", "s IS JSON [VALUE | SCALAR | ARRAY | OBJECT]",
       "Whether s is JSON of that kind; FALSE for NULL.", "STRING KEYWORD", Type{Type::Boolean},
       SeesNulls{is_json}},
      {"JSON_EXISTS", "JSON_EXISTS(s, path [TRUE | FALSE | UNKNOWN | ERROR ON ERROR])",
       "Whether the path leads to a value other than null. Paths take `lax` or `strict`, `.name`, `..name`, "
       "`['name']`, `[n]`, `[from:to]` and `*`.",
       "STRING STRING KEYWORD", Type{Type::Boolean}, json_exists},
      {"JSON_VALUE", "JSON_VALUE(s, path [RETURNING type] [NULL | ERROR | DEFAULT a ON EMPTY | ERROR])",
       "The scalar at the path, by default as a string.", "STRING STRING ANY KEYWORD ANY KEYWORD ANY",
       json_value_type, SeesNulls{json_value}},
      {"JSON_QUERY",
       "JSON_QUERY(s, path [RETURNING type] [WITH [CONDITIONAL] WRAPPER] [NULL | ERROR | EMPTY ARRAY | EMPTY "
       "OBJECT ON EMPTY | ERROR])",
       "The array or object at the path, as JSON or as an ARRAY<STRING>.",
       "STRING STRING ANY KEYWORD KEYWORD KEYWORD", json_query_type, SeesNulls{json_query}},
      {"JSON_OBJECT", "JSON_OBJECT(key VALUE a, ... [NULL | ABSENT ON NULL])",
       "An object, with its keys sorted. By default NULL values are kept.", "KEYWORD ANY...",
       json_object_type, SeesNulls{json_object}},
      {"JSON_ARRAY", "JSON_ARRAY(a, ... [NULL | ABSENT ON NULL])",
       "An array. By default NULL values are left out.", "KEYWORD ANY...", built_json_type,
       SeesNulls{json_array}},
      {"JSON", "JSON(s)", "Within JSON_OBJECT or JSON_ARRAY, puts s in as JSON rather than as a string.",
       "STRING", string, json_verbatim},
      {"JSON_STRING", "JSON_STRING(a)", "The value as JSON.", "ANY", built_json_type,
       [](Args a) { return Value::text(json_text(json_argument(a, 0))); }},
      {"JSON_QUOTE", "JSON_QUOTE(s)", "The string as a JSON string, in ASCII.", "STRING", string, json_quote,
       or_bare_null},
      {"JSON_UNQUOTE", "JSON_UNQUOTE(s)",
       "What a JSON string stands for. Anything else is returned as it is.", "STRING", string, json_unquote,
       or_bare_null},
  };
}

}  // namespace tidemark
