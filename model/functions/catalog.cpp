// All categories of functions: finding one by name, and the reference page.
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "model/functions/function.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

struct Category {
  std::string_view title;
  Functions functions;
};

const std::vector<Category>& categories() {
  static const std::vector<Category> all{
      {"Comparison", comparison_functions()},
      {"Logic and conditions", logic_functions()},
      {"Arithmetic", arithmetic_functions()},
      {"Mathematics", math_functions()},
      {"Strings", string_functions()},
      {"Patterns", pattern_functions()},
      {"Encodings and digests", encoding_functions()},
      {"Fields and units of time", calendar_functions()},
      {"Times as strings and numbers", time_conversion_functions()},
      {"The clock and the watermark", clock_functions()},
      {"Rows, arrays and maps", collection_functions()},
      {"JSON", json_functions()},
  };
  return all;
}

constexpr std::array unmodelled_functions{
    "CURRENT_DATABASE", "RAND",      "RAND_INTEGER",  "UUID",  "PARSE_JSON",
    "TRY_PARSE_JSON",   "OBJECT_OF", "OBJECT_UPDATE", "TYPEOF"};

const std::map<std::string, const Function*, std::less<>>& functions_by_name() {
  static const auto index = [] {
    std::map<std::string, const Function*, std::less<>> by_name;
    for (const Category& category : categories()) {
      for (const Function& function : category.functions) {
        const std::vector<std::string> names = absl::StrSplit(std::string(function.names), ", ");
        for (const std::string& name : names) by_name.emplace(name, &function);
      }
    }
    return by_name;
  }();
  return index;
}

std::string table_cell(std::string_view text) {
  return absl::StrReplaceAll(std::string(text), {{"|", "\\|"}});
}

constexpr std::string_view reference_opening = R"(# Functions

<!-- Generated from the tables in model/functions/. -->

These are Flink's built-in scalar functions, with Flink's result types. A function gives NULL if any argument is NULL,
unless its line says otherwise. Positions count characters from 1. Where Flink's own value is wrong, Tidemark gives the
right one and the case is a [finding](findings.md).

A query exits with status 4 if it builds a string of more than 64 MiB, needs a date more than 27,000 years from 1970, or
runs a regular expression for more than about 50 million steps on one value. So does a rare letter in a date pattern, a
filter in a JSON path, or a rare conversion in PRINTF.

## Casts

`CAST(a AS type)` stops the query if the value cannot be converted, and `TRY_CAST(a AS type)` gives NULL instead.

| From | To |
|---|---|
| anything | a string, cut to its length and padded if it is CHAR |
| a string | a boolean, a number, bytes, a date, a time or a timestamp |
| a number or a boolean | a number or a boolean. Integers wrap around, and a DECIMAL that does not fit is NULL |
| a timestamp | a date, a time or a timestamp, and back, on the clock of `table.local-time-zone` |
| INT, BIGINT | an interval of months, an interval of milliseconds |
| a row, an array or a map | the same, part by part |

A FLOAT or DOUBLE is written with the fewest digits that read back, as on Java 19 and later. Older Java sometimes writes more.
)";

}  // namespace

const Function& find_function(std::string_view name, Position where) {
  const auto& by_name = functions_by_name();
  if (const auto found = by_name.find(name); found != by_name.end()) return *found->second;
  if (std::ranges::contains(unmodelled_functions, name)) {
    throw NotModelled(fmt::format("Tidemark does not model the function {}", name), where);
  }
  std::vector<std::string> names;
  names.reserve(by_name.size());
  for (const auto& entry : by_name) names.push_back(entry.first);
  throw InvalidSql(fmt::format("unknown function '{}'{}", name, suggestion(name, names)), where);
}

bool reads_context(std::string_view function, std::size_t arguments) {
  return function == "CURRENT_WATERMARK" ||
         (arguments == 0 && function != "PI" && function != "E" && function != "ROW");
}

std::string function_reference() {
  std::string page(reference_opening);
  for (const Category& category : categories()) {
    page += fmt::format("\n## {}\n\n| Syntax | Result |\n|---|---|\n", category.title);
    for (const Function& function : category.functions) {
      page += fmt::format("| `{}` | {} |\n", table_cell(function.syntax), table_cell(function.description));
    }
  }
  page += "\n## Not modelled\n\nA query that calls one of these exits with status 4.\n\n";
  return page + fmt::format("`{}`.\n", fmt::join(unmodelled_functions, "`, `"));
}

}  // namespace tidemark
