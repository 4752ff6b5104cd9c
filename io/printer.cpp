#include "io/printer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "io/files.hpp"
#include "io/scenario.hpp"
#include "io/tableau.hpp"
#include "model/scanner.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

std::size_t max_column_width(const Plan& plan) {
  constexpr std::size_t widest = 100'000;
  for (const char* name : {"table.display.max-column-width", "sql-client.display.max-column-width"}) {
    const auto option = plan.options.find(name);
    if (option == plan.options.end()) continue;
    if (const auto width = parse_number<std::size_t>(option->second); width && *width <= widest)
      return *width;
    throw BadInput(
        fmt::format("the option '{}' takes a number up to {}, not '{}'", name, widest, option->second));
  }
  return Tableau::usual_max_width;
}

class TableauPrinter : public Printer {
 public:
  TableauPrinter(const Plan& plan, std::size_t max_width)
      : tableau_(plan.root.columns, plan.settings.zone, true, max_width) {}

  void change(std::size_t /*step*/, Op op, const Row& row) override { print(tableau_.row(op, row)); }
  void finish(std::size_t /*rows_read*/) override { print(tableau_.ending()); }

 private:
  Tableau tableau_;
};

class FinalPrinter : public Printer {
 public:
  FinalPrinter(const Plan& plan, std::size_t max_width)
      : tableau_(plan.root.columns, plan.settings.zone, false, max_width), table_(plan.key()) {}

  void change(std::size_t /*step*/, Op op, const Row& row) override { table_.apply(op, row); }
  void finish(std::size_t /*rows_read*/) override {
    for (const Row& row : sorted_rows(std::move(table_).take())) print(tableau_.row(Op::Insert, row));
    print(tableau_.ending());
  }

 private:
  Tableau tableau_;
  Snapshot table_;
};

class SummaryPrinter : public Printer {
 public:
  explicit SummaryPrinter(const Plan& plan) : keyed_(!plan.key().empty()), table_(plan.key()) {}

  void change(std::size_t /*step*/, Op op, const Row& row) override {
    ++counts_.at(static_cast<std::size_t>(op));
    if (keyed_) table_.apply(op, row);
  }
  void finish(std::size_t rows_read) override {
    const auto [inserts, befores, afters, deletes] = counts_;
    print(fmt::format("input rows: {}\nchanges: {} (+I {}, -U {}, +U {}, -D {})\nresult rows: {}\n",
                      rows_read, inserts + befores + afters + deletes, inserts, befores, afters, deletes,
                      keyed_ ? table_.size() : inserts + afters - befores - deletes));
  }

 private:
  bool keyed_;
  Snapshot table_;
  std::array<std::size_t, 4> counts_{};
};

/// The answer. It holds each step's changes back until the step is over, since a step that fails has none.
class JsonPrinter : public Printer {
 public:
  explicit JsonPrinter(const Plan& plan) : columns_(plan.root.columns) {
    Json head = answer_json({.columns = columns_, .key = plan.key()});
    head.erase("changelog");
    opening_ = json_page(head);
    opening_.replace(opening_.size() - 2, 2, ",\n  \"changelog\": [");
  }

  void change(std::size_t step, Op op, const Row& row) override {
    if (step != step_) release();
    step_ = step;
    held_ += fmt::format(R"({}    {{"step": {}, "op": "{}", "row": [)", std::exchange(separator_, ",\n"),
                         step, to_string(op));
    for (std::size_t i = 0; i < row.size(); ++i)
      held_.append(i > 0 ? ", " : "") += json_line(value_json(row[i], columns_[i].type));
    held_ += "]}";
  }
  void finish(std::size_t /*rows_read*/) override {
    release();
    print("\n  ]\n}\n");
  }
  void fail(std::size_t step, const std::string& message) override {
    if (step == step_) held_.clear();
    release();
    print(fmt::format("\n  ],\n  \"fails\": {},\n  \"failed_step\": {}\n}}\n", json_line(message), step));
  }

 private:
  void release() {
    print(std::exchange(opening_, {}));
    print(held_);
    held_.clear();
  }

  const std::vector<Column>& columns_;
  std::string opening_;
  std::string held_;
  std::string_view separator_ = "\n";
  std::size_t step_ = 0;
};

/// Whether a spreadsheet would run the text as a formula, or would once its apostrophes were gone. Marking
/// the latter too lets a reader tell the marks that were added from those that were there.
bool needs_text_mark(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of("' \n"), text.size()));
  if (text.empty() || !std::string_view("=+-@\t\r").contains(text[0])) return false;
  const bool harmless =
      text == "-" || (is_ascii_digit(text.back()) && text[0] == '-' && parse_number<double>(text));
  return !harmless;
}

class CsvPrinter : public Printer {
 public:
  CsvPrinter(const Plan& plan, bool verbatim)
      : columns_(plan.root.columns), verbatim_(verbatim), line_("op") {
    for (const Column& column : columns_) add_value(Value::text(column.name), Type::string());
    line_ += '\n';
  }

  void change(std::size_t /*step*/, Op op, const Row& row) override {
    line_ += to_string(op);
    for (std::size_t i = 0; i < row.size(); ++i) add_value(row[i], columns_[i].type);
    print(line_ += '\n');
    line_.clear();
  }
  void finish(std::size_t /*rows_read*/) override {
    print(line_);
    note_text_marks(marked_);
  }

 private:
  void add_value(const Value& value, const Type& type) {
    marked_ += !verbatim_ && gets_text_mark(value, type) ? 1 : 0;
    line_ += ',';
    line_ += csv_value(value, type, verbatim_);
  }

  const std::vector<Column>& columns_;
  bool verbatim_;
  std::string line_;
  std::size_t marked_ = 0;
};

}  // namespace

bool gets_text_mark(const Value& value, const Type& type) {
  return type.is_text() && !value.is_null() && needs_text_mark(value.text());
}

void note_text_marks(std::size_t cells) {
  if (cells > 0)
    note(fmt::format(
        "put an apostrophe before {} that a spreadsheet would run as a formula; --verbatim leaves it out",
        counted(cells, "cell")));
}

std::string csv_field(std::string_view text, bool verbatim) {
  std::string field = !verbatim && needs_text_mark(text) ? "'" : "";
  field += text;
  // Some spreadsheets split at semicolons and tabs. Quotes also tell the empty string from NULL.
  if (!text.empty() && text.find_first_of(",\";\t\r\n") == std::string_view::npos) return field;
  return fmt::format("\"{}\"", fmt::join(split(field, "\""), "\"\""));
}

std::string csv_value(const Value& value, const Type& type, bool verbatim) {
  if (value.is_null()) return {};
  if (type.is_text()) return csv_field(value.text(), verbatim);
  if (type.is_nested()) return csv_field(json_line(value_json(value, type)), verbatim);
  if (type.is_binary()) return csv_field(value_json(value, type).get<std::string>(), verbatim);
  std::string text = to_text(value, type.is_interval() ? Type{Type::BigInt} : type);
  if (type.kind == Type::TimestampLtz) text += 'Z';
  return text;
}

std::unique_ptr<Printer> make_printer(const Plan& plan, const PrintOptions& options) {
  if (options.format == "json") return std::make_unique<JsonPrinter>(plan);
  if (options.format == "csv") return std::make_unique<CsvPrinter>(plan, options.verbatim);
  if (options.format == "final") return std::make_unique<FinalPrinter>(plan, max_column_width(plan));
  if (options.format == "summary") return std::make_unique<SummaryPrinter>(plan);
  return std::make_unique<TableauPrinter>(plan, max_column_width(plan));
}

}  // namespace tidemark
