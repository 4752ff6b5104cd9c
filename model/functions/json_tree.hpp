// JSON documents, and paths into them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tidemark {

struct JsonNode {
  enum Kind { Null, Boolean, Number, String, Array, Object };

  Kind kind = Null;
  std::string text;  ///< Of a scalar. A number keeps all its digits.
  std::vector<JsonNode> items;
  std::string key;  ///< Of an object's member.

  bool is_scalar() const { return kind < Array; }
};

/// Nothing if the text is not JSON.
std::optional<JsonNode> parse_json_tree(std::string_view text);

/// Without spaces, and with each object's keys sorted. Of equal keys, the last counts.
std::string json_text(const JsonNode& json);

/// A number as Java's BigDecimal prints it: 1e3 is 1E+3.
std::string big_decimal_text(std::string_view number);

/// A path such as `lax $.a[0]['b c'][*]`, in the dialect of the JsonPath library that Flink uses.
class JsonPath {
 public:
  /// Throws NotModelled for filters and functions.
  explicit JsonPath(std::string_view path);

  bool is_lax() const { return lax_; }
  /// Nothing if the path is broken or leads nowhere. One that may match several values gives an array.
  std::optional<JsonNode> find(const JsonNode& root) const;

 private:
  struct Step {
    enum Kind { Member, Element, Slice, Wildcard, Descendant };

    Kind kind = Member;
    std::string name;
    int first = 0;
    std::optional<int> end;
  };

  bool collect(const JsonNode& node, std::size_t step, bool definite, std::vector<JsonNode>& found) const;

  bool lax_ = false;
  bool broken_ = false;
  std::vector<Step> steps_;
};

}  // namespace tidemark
