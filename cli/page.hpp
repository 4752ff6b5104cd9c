// Self-contained HTML pages, made of the files in cli/pages/, which are compiled into the program.
#pragma once

#include "cli/html.hpp"
#include "io/json.hpp"

namespace tidemark {

/// The text of cli/pages/NAME.
std::string_view page_asset(std::string_view name);

struct HtmlPage {
  std::string title;
  Html body;
  std::vector<std::string> assets;  ///< The .css and .js files that follow page.css and page.js.
  const Json* data = nullptr;       ///< Scripts find it in the constant `data`.
};

/// The whole document. Its content security policy lets it load nothing.
std::string html_document(const HtmlPage& page);

}  // namespace tidemark
