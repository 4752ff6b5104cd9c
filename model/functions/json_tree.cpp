#include "model/functions/json_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "model/errors.hpp"
#include "model/functions/unicode.hpp"
#include "model/scanner.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

/// Builds the tree from nlohmann's events, since its own tree would round numbers to doubles.
class JsonTreeBuilder {
 public:
  JsonNode root() { return std::move(open_.front().items.front()); }

  bool null() { return add(JsonNode::Null, "null"); }
  bool boolean(bool truth) { return add(JsonNode::Boolean, truth ? "true" : "false"); }
  bool number_integer(std::int64_t number) { return add(JsonNode::Number, std::to_string(number)); }
  bool number_unsigned(std::uint64_t number) { return add(JsonNode::Number, std::to_string(number)); }
  bool number_float(double /*rounded*/, const std::string& text) {
    return add(JsonNode::Number, big_decimal_text(text));
  }
  bool string(std::string& text) { return add(JsonNode::String, text); }
  bool key(std::string& name) {
    key_ = name;
    return true;
  }
  bool start_object(std::size_t /*size*/) { return open(JsonNode::Object); }
  bool start_array(std::size_t /*size*/) { return open(JsonNode::Array); }
  bool end_object() { return end_array(); }
  bool end_array() {
    JsonNode closed = std::move(open_.back());
    open_.pop_back();
    open_.back().items.push_back(std::move(closed));
    return true;
  }
  static bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }
  static bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const std::exception& /*error*/) {
    return false;
  }

 private:
  bool add(JsonNode::Kind kind, std::string text) {
    open_.back().items.push_back({kind, std::move(text), {}, std::move(key_)});
    return true;
  }
  bool open(JsonNode::Kind kind) {
    constexpr std::size_t deepest = 1000;  // As in Flink.
    open_.push_back({kind, "", {}, std::move(key_)});
    return open_.size() <= deepest + 1;
  }

  std::vector<JsonNode> open_{1};
  std::string key_;
};

void write_json_string(std::string& out, std::string_view text) {
  constexpr std::string_view special = "\"\\\b\f\n\r\t";
  out += '"';
  for (const char c : text) {
    if (const std::size_t which = special.find(c); which != std::string_view::npos) {
      out.append({'\\', R"("\bfnrt)"[which]});
    } else if (static_cast<unsigned char>(c) < ' ') {
      out += fmt::format("\\u{:04X}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  out += '"';
}

void write_json(std::string& out, const JsonNode& json) {
  if (json.is_scalar()) {
    if (json.kind == JsonNode::String) {
      write_json_string(out, json.text);
    } else {
      out += json.kind == JsonNode::Null ? "null" : json.text;
    }
    return;
  }
  const bool object = json.kind == JsonNode::Object;
  std::map<std::pair<std::string_view, std::size_t>, const JsonNode*> ordered;
  for (const JsonNode& item : json.items)
    ordered[{object ? std::string_view(item.key) : "", object ? 0 : ordered.size()}] = &item;
  out += object ? '{' : '[';
  for (const auto& [place, item] : ordered) {
    if (item != ordered.begin()->second) out += ',';
    if (object) {
      write_json_string(out, item->key);
      out += ':';
    }
    write_json(out, *item);
  }
  out += object ? '}' : ']';
}

}  // namespace

std::optional<JsonNode> parse_json_tree(std::string_view text) {
  JsonTreeBuilder builder;
  // Like Flink, this stops after the first value.
  if (!nlohmann::json::sax_parse(text, &builder, nlohmann::json::input_format_t::json, false))
    return std::nullopt;
  return builder.root();
}

std::string json_text(const JsonNode& json) {
  std::string text;
  write_json(text, json);
  return text;
}

std::string big_decimal_text(std::string_view number) {
  const std::size_t mark = std::min(number.find_first_of("eE"), number.size());
  std::string digits(number.substr(0, mark));
  std::int64_t scale =
      mark < number.size() ? -std::int64_t{parse_number<int>(number.substr(mark + 1)).value_or(0)} : 0;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    scale += std::ssize(digits.erase(point, 1)) - static_cast<std::int64_t>(point);
  }
  digits.erase(0, std::min(digits.find_first_not_of("-0"), digits.size() - 1));
  const std::string sign = number.starts_with('-') && digits != "0" ? "-" : "";
  const std::int64_t exponent = std::ssize(digits) - 1 - scale;
  if (scale < 0 || exponent < -6) {
    return fmt::format("{}{}E{:+}", sign, digits.size() > 1 ? digits.insert(1, ".") : digits, exponent);
  }
  if (exponent < 0) digits.insert(0, -exponent, '0');
  return sign + (scale > 0 ? digits.insert(digits.size() - scale, ".") : digits);
}

JsonPath::JsonPath(std::string_view path) {
  constexpr std::size_t longest_path = 2000;
  if (path.size() > longest_path)
    throw NotModelled("Tidemark does not model a JSON path of more than 2000 bytes");
  Scanner in{trim_blanks(path)};
  const std::string mode = lower_ascii(in.rest.substr(0, in.rest.find(' ')));
  lax_ = mode == "lax";
  if (lax_ || mode == "strict") in.rest = trim_blanks(in.rest.substr(mode.size()));
  const auto not_modelled = [&] {
    return NotModelled(fmt::format("Tidemark does not model the JSON path {}", quoted_excerpt(path)));
  };
  const auto take_until = [&](std::string_view ends) {
    const std::string_view taken = in.rest.substr(0, in.rest.find_first_of(ends));
    in.take(taken);
    return taken;
  };
  // A path may leave out its "$.".
  bool dotted = !in.take('$');
  for (; (dotted || !in.rest.empty()) && !in.failed; dotted = false) {
    dotted = dotted || in.take('.');
    if (in.take('[')) {
      if (in.take('\'') || in.take('"')) {
        steps_.push_back({Step::Member, std::string(take_until("'\"\\"))});
        if (!in.take("']") && !in.take("\"]")) throw not_modelled();
        continue;
      }
      const std::string_view inside = trim_blanks(take_until("]"));
      in.expect(']');
      if (inside.find_first_of("?,'\"") != std::string_view::npos) throw not_modelled();
      const std::size_t colon = inside.find(':');
      const auto first = parse_number<int>(inside.substr(0, colon));
      if (colon != std::string_view::npos) {
        steps_.push_back({Step::Slice, "", first.value_or(0), parse_number<int>(inside.substr(colon + 1))});
        if (steps_.back().end && (steps_.back().first < 0 || *steps_.back().end < 0) && first)
          throw not_modelled();
      } else {
        steps_.push_back({inside == "*" ? Step::Wildcard : Step::Element, "", first.value_or(0)});
        in.require(first || inside == "*");
      }
    } else {
      const Step::Kind kind = in.take('.') ? Step::Descendant : Step::Member;
      const std::string_view name = take_until(".[");
      if (kind == Step::Descendant && name == "*") throw not_modelled();
      if ((name.empty() && !in.rest.empty()) || name.find_first_of("(@") != std::string_view::npos)
        throw not_modelled();
      in.require(dotted && !name.empty() && !name.contains(' '));
      steps_.push_back({name == "*" ? Step::Wildcard : kind, std::string(name)});
    }
  }
  broken_ = in.failed;
  lax_ = lax_ && !broken_;
}

/// False if a step fails while the path is still `definite`, with only one way to go.
bool JsonPath::collect(const JsonNode& node, std::size_t step, bool definite,
                       std::vector<JsonNode>& found) const {
  if (step == steps_.size()) {
    found.push_back(node);
    return true;
  }
  const Step& next = steps_[step];
  if (next.kind == Step::Member || next.kind == Step::Descendant) {
    const auto member = std::ranges::find(node.items.rbegin(), node.items.rend(), next.name, &JsonNode::key);
    const bool present = node.kind == JsonNode::Object && member != node.items.rend();
    if (next.kind == Step::Member) return present ? collect(*member, step + 1, definite, found) : !definite;
    if (present) collect(*member, step + 1, false, found);
    for (const JsonNode& item : node.items) collect(item, step, false, found);
    return true;
  }
  if (next.kind != Step::Wildcard && node.kind != JsonNode::Array) return !definite;
  const std::int64_t size = std::ssize(node.items);
  const auto place = [&](std::int64_t index) { return index < 0 ? index + size : index; };
  const bool single = next.kind == Step::Element;
  const std::int64_t end = single ? place(next.first) + 1 : next.end ? place(*next.end) : size;
  bool reached = true;
  for (std::int64_t i = std::max<std::int64_t>(place(next.first), 0); i < std::min(end, size); ++i) {
    reached = collect(node.items[i], step + 1, definite && single, found) && reached;
  }
  return reached;
}

std::optional<JsonNode> JsonPath::find(const JsonNode& root) const {
  JsonNode found{JsonNode::Array};
  if (broken_ || (!collect(root, 0, true, found.items) && !lax_)) return std::nullopt;
  if (std::ranges::any_of(steps_, [](const Step& step) { return step.kind >= Step::Slice; })) return found;
  return found.items.empty() ? JsonNode() : std::move(found.items.front());
}

}  // namespace tidemark
