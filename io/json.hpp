// JSON text and SQL values, both ways. Numbers keep every digit, so a DECIMAL is never rounded to a double.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string_view>

#include "model/plan.hpp"

namespace tidemark {

/// Keeps the order of keys. Include <nlohmann/json.hpp> to build or read one.
using Json = nlohmann::ordered_json;

/// Arrays and objects may be nested this deep.
constexpr std::size_t max_json_depth = 200;

/// Bad input at a place in a JSON document, for whoever has the text to turn into a position.
class BadJson : public BadInput {
 public:
  BadJson(const std::string& message, std::string at) : BadInput(message), pointer(std::move(at)) {}

  std::string pointer;  ///< Such as "/steps/3/row/1".
};

/// Throws BadInput, with the position.
Json parse_json(std::string_view text);

/// On one line. Use this rather than Json::dump, which knows nothing of long numbers and throws on bad UTF-8.
std::string json_line(const Json& json);
/// For people: what fits on a line stays on one, and so does each step and each change.
std::string json_page(const Json& json, std::size_t indent = 0);

/// The bytes [first, second) of valid JSON `text` that hold the value at `pointer`.
std::optional<std::pair<std::size_t, std::size_t>> find_in_json(std::string_view text,
                                                                const std::string& pointer);

/// The text of a number, as it was written.
std::optional<std::string> number_text(const Json& json);

Json value_json(const Value& value, const Type& type);
Json row_json(const Row& row, const std::vector<Column>& columns);
/// Throws BadJson, placed at `pointer`. A TIMESTAMP_LTZ with no Z or offset is on the clock of `zone`.
Value read_value(const Json& json, const Type& type, const TimeZone& zone, const std::string& pointer);

}  // namespace tidemark
