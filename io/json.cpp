// A number that a double cannot hold is kept as a "binary" node with its text, which JSON has no other use
// for.
#include "io/json.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "io/files.hpp"

namespace tidemark {
namespace {

/// Lets a SAX handler see how far the parser has read.
struct WatchedChar {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char* at;
  const char** furthest;

  reference operator*() const { return *at; }
  WatchedChar& operator++() {
    *furthest = ++at;
    return *this;
  }
  bool operator==(const WatchedChar& other) const { return at == other.at; }
};

/// Builds the document and, if asked, notes where one value lies in the text.
class JsonBuilder {
 public:
  explicit JsonBuilder(std::string_view text, std::optional<std::string> wanted = {})
      : text_(text), read_(std::to_address(text.begin())), wanted_(std::move(wanted)) {
    Json::sax_parse(WatchedChar{read_, &read_}, WatchedChar{read_ + text.size(), &read_}, this);
  }

  bool null() { return scalar(nullptr); }
  bool boolean(bool truth) { return scalar(truth); }
  bool number_integer(std::int64_t number) { return scalar(number); }
  bool number_unsigned(std::uint64_t number) { return scalar(number); }
  bool number_float(double number, const std::string& text) {
    if (Json(number).dump() == text) return scalar(number);
    return scalar(Json::binary({text.begin(), text.end()}));
  }
  bool string(std::string& text) { return scalar(std::move(text)); }
  static bool binary(Json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) { return open(Json::array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(std::string& name) {
    if (open_.back().json->contains(name))
      fail(fmt::format("the key \"{}\" is repeated", excerpt(name)), offset());
    key_ = std::move(name);
    passed_ = offset();
    return true;
  }
  bool parse_error(std::size_t at, const std::string& /*token*/, const std::exception& error) {
    const std::string_view message = error.what();
    const std::size_t start = message.find(" - ");  // After the library's own prefix and position.
    fail("invalid JSON: " + excerpt(message.substr(start == std::string_view::npos ? 0 : start + 3), 200),
         at);
  }

  Json root;
  std::optional<std::pair<std::size_t, std::size_t>> found;

 private:
  struct Place {
    Json* json;
    std::string pointer;
    std::size_t start;
  };

  [[noreturn]] void fail(const std::string& message, std::size_t after) const {
    throw BadInput(message, position_at(text_, after == 0 ? 0 : after - 1));
  }
  std::size_t offset() const { return read_ - text_.data(); }

  Place add(Json value) {
    const std::size_t start = wanted_ ? text_.find_first_not_of(" \t\r\n,:", passed_) : 0;
    if (open_.empty()) return {&(root = std::move(value)), "", start};
    Json& parent = *open_.back().json;
    std::string pointer;
    if (wanted_)
      pointer = open_.back().pointer + '/' + (parent.is_array() ? std::to_string(parent.size()) : key_);
    return {&(parent.is_array() ? parent.emplace_back() : parent[key_]).operator=(std::move(value)), pointer,
            start};
  }
  bool finish(const Place& place, std::size_t end) {
    if (place.pointer == wanted_) found = {place.start, end};
    passed_ = end;
    return true;
  }
  bool scalar(Json value) {
    const bool overread = (value.is_number() || value.is_binary()) && !open_.empty();
    return finish(add(std::move(value)), offset() - (overread ? 1 : 0));
  }
  bool open(Json container) {
    if (open_.size() == max_json_depth)
      fail(fmt::format("JSON is nested over {} deep", max_json_depth), offset());
    open_.push_back(add(std::move(container)));
    passed_ = offset();
    return true;
  }
  bool close() {
    finish(open_.back(), offset());
    open_.pop_back();
    return true;
  }

  std::string_view text_;
  const char* read_;
  std::optional<std::string> wanted_;
  std::size_t passed_ = 0;  ///< The end of the last token.
  std::vector<Place> open_;
  std::string key_;
};

/// Writes the items of a container between `before`, `between` and `after`, each by `write`.
template <class Write>
void write_items(std::string& out, const Json& json, const std::array<std::string_view, 4>& gaps,
                 Write write) {
  const auto& [before, between, after, colon] = gaps;
  out += json.is_array() ? '[' : '{';
  for (auto item = json.begin(); item != json.end(); ++item) {
    out += item == json.begin() ? before : between;
    if (json.is_object()) out += json_line(item.key()).append(colon);
    write(*item);
  }
  out.append(after) += json.is_array() ? ']' : '}';
}

bool needs_no_escape(char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; }

void write_line(std::string& out, const Json& json, bool spaced) {
  if (json.is_structured()) {
    write_items(out, json, {"", spaced ? ", " : ",", "", spaced ? ": " : ":"},
                [&](const Json& item) { write_line(out, item, spaced); });
  } else if (json.is_binary()) {
    out.append(json.get_binary().begin(), json.get_binary().end());
  } else if (json.type() == Json::value_t::number_integer) {
    // `dump` is slow to start, so integers and plain strings do without it.
    out += fmt::format_int(json.get<std::int64_t>()).c_str();
  } else if (json.is_string() && std::ranges::all_of(json.get_ref<const std::string&>(), needs_no_escape)) {
    out.append(1, '"').append(json.get_ref<const std::string&>()) += '"';
  } else {
    out += json.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
}

}  // namespace

Json parse_json(std::string_view text) { return std::move(JsonBuilder(text).root); }

std::optional<std::pair<std::size_t, std::size_t>> find_in_json(std::string_view text,
                                                                const std::string& pointer) {
  return JsonBuilder(text, pointer).found;
}

std::optional<std::string> number_text(const Json& json) {
  if (json.is_number() || json.is_binary()) return json_line(json);
  return std::nullopt;
}

std::string json_line(const Json& json) {
  std::string line;
  write_line(line, json, false);
  return line;
}

std::string json_page(const Json& json, std::size_t indent) {
  constexpr std::size_t short_line = 72;
  std::string page;
  write_line(page, json, true);
  if (!json.is_structured() || (page.size() <= short_line && indent > 0) || json.empty()) return page;

  page.clear();
  const std::string between = ",\n" + std::string(indent + 2, ' ');
  const std::string after = '\n' + std::string(indent, ' ');
  write_items(page, json, {std::string_view(between).substr(1), between, after, ": "}, [&](const Json& item) {
    if (json.is_array()) {
      write_line(page, item, true);
    } else {
      page += json_page(item, indent + 2);
    }
  });
  return page;
}

}  // namespace tidemark
