// Reading a JSON document that a person wrote.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "io/json.hpp"
#include "model/text.hpp"

namespace tidemark {

/// A value and its place in the document, so that every complaint has a position.
struct Located {
  const Json& json;
  std::string pointer;

  [[noreturn]] void refuse(const std::string& message) const { throw BadJson(message, pointer); }
  void require(bool holds, std::string_view what) const {
    if (!holds) refuse(fmt::format("expected {}, not {}", what, excerpt(json_line(json), 60)));
  }
  bool has(const std::string& key) const {
    require(json.is_object(), "an object");
    return json.contains(key) && !json[key].is_null();
  }
  Located operator[](const std::string& key) const {
    if (!has(key)) refuse(fmt::format("\"{}\" is missing", key));
    return {json[key], pointer + '/' + key};
  }
  std::vector<Located> items() const {
    require(json.is_array(), "a list");
    std::vector<Located> items;
    items.reserve(json.size());
    for (const Json& item : json) items.push_back({item, fmt::format("{}/{}", pointer, items.size())});
    return items;
  }
  std::vector<std::pair<std::string, Located>> members() const {
    require(json.is_object(), "an object");
    std::vector<std::pair<std::string, Located>> members;
    for (const auto& [key, value] : json.items())
      members.emplace_back(key, Located{value, pointer + '/' + key});
    return members;
  }
  bool truth() const {
    require(json.is_boolean(), "true or false");
    return json.get<bool>();
  }
  const std::string& text() const {
    require(json.is_string(), "a string");
    return json.get_ref<const std::string&>();
  }
  std::size_t count() const {
    require(json.is_number_integer() && json.get<std::int64_t>() >= 0, "a whole number from 0");
    return json.get<std::size_t>();
  }
  /// The place of `name` among `names`.
  std::size_t find(const std::string& name, const std::vector<std::string>& names,
                   std::string_view what) const {
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
      refuse(fmt::format("unknown {} '{}'{}", what, excerpt(name), suggestion(name, names)));
    return found - names.begin();
  }
  void allow_only(const std::vector<std::string>& keys) const {
    require(json.is_object(), "an object");
    for (const auto& [key, value] : json.items())
      if (!std::ranges::contains(keys, key)) Located{value, pointer + '/' + key}.find(key, keys, "key");
  }
};

/// Where the complaint lies in the document's text: at its value, or at the nearest one around that.
inline std::size_t offset_of(const BadJson& error, std::string_view text) {
  std::string pointer = error.pointer;
  while (!find_in_json(text, pointer)) pointer.erase(pointer.rfind('/'));
  return find_in_json(text, pointer)->first;
}

}  // namespace tidemark
