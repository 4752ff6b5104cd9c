#include "cli/html.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tidemark {

Html::Html(std::initializer_list<Html> parts) {
  for (const Html& part : parts) *this += part;
}

Html Html::trusted(std::string_view markup) {
  Html html;
  html.markup_ = markup;
  return html;
}

Html& Html::operator+=(const Html& more) {
  markup_ += more.markup_;
  return *this;
}

void Html::add_text(std::string_view text) {
  for (const char byte : text) {
    if (!std::string_view("&<>\"'").contains(byte))
      markup_ += byte;
    else
      markup_ += fmt::format("&#{};", static_cast<int>(byte));
  }
}

Html tag(std::string_view name, const Html& content, Html::Attributes attributes) {
  const std::string_view element = name.substr(0, name.find('.'));
  std::string classes(name.substr(std::min(element.size() + 1, name.size())));
  std::ranges::replace(classes, '.', ' ');
  std::string opening(element);
  const auto add = [&](std::string_view key, std::string_view value) {
    if (!value.empty()) opening += fmt::format(R"( {}="{}")", key, Html(value).markup());
  };
  add("class", classes);
  for (const auto& [key, value] : attributes) add(key, value);
  const bool ends_line = element == "tr" || element == "section" || element == "article";
  return Html::trusted(
      fmt::format("<{}>{}</{}>{}", opening, content.markup(), element, ends_line ? "\n" : ""));
}

}  // namespace tidemark
