// HTML that is safe by construction: any string that goes into it is text.
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace tidemark {

class Html {
 public:
  using Attributes = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  Html() = default;
  Html(const std::convertible_to<std::string_view> auto& text) { add_text(text); }
  /// One after another.
  Html(std::initializer_list<Html> parts);

  /// Only for the program's own markup.
  static Html trusted(std::string_view markup);

  Html& operator+=(const Html& more);
  const std::string& markup() const { return markup_; }

 private:
  void add_text(std::string_view text);

  std::string markup_;
};

/// `name` may end in classes, as in "td.number". An attribute whose value is empty is left out.
Html tag(std::string_view name, const Html& content = {}, Html::Attributes attributes = {});

}  // namespace tidemark
