#include "cli/page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "io/files.hpp"

namespace tidemark {

std::string_view page_asset(std::string_view name) {
  static const std::map<std::string_view, std::string_view> files = {
#include "pages.inc"
  };
  return files.at(name);
}

std::string html_document(const HtmlPage& page) {
  std::string style(page_asset("page.css"));
  std::string script(page_asset("page.js"));
  for (const std::string& name : page.assets) (name.ends_with(".css") ? style : script) += page_asset(name);
  // With no "<" in it, no text of the data can end its element.
  const std::string data = page.data != nullptr ? json_line(*page.data) : "null";
  return fmt::format(fmt::runtime(page_asset("page.html")), fmt::arg("title", Html(page.title).markup()),
                     fmt::arg("style", style), fmt::arg("body", page.body.markup()),
                     fmt::arg("data", fmt::format("{}", fmt::join(split(data, "<"), "\\u003c"))),
                     fmt::arg("script", script));
}

}  // namespace tidemark
