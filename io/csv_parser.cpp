// CSV as people have it. The first records tell the delimiter, and whether there is a header.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/csv_record.hpp"
#include "io/files.hpp"
#include "io/row_parser.hpp"
#include "model/scanner.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

constexpr std::size_t no_field = std::numeric_limits<std::size_t>::max();
constexpr std::size_t records_to_sniff = 20;

bool has_digit(std::string_view field) { return std::ranges::any_of(field, is_ascii_digit); }

class CsvParser : public RowParser {
 public:
  CsvParser(Lines lines, const Table& table, const TimeZone& zone)
      : RowParser(std::move(lines), table, zone, "csv"),
        null_literal_(option("null-literal")),
        element_delimiter_(option("array-element-delimiter").value_or(";")),
        empty_is_null_(flag("empty-string-as-null")),
        may_be_long_(flag("ignore-trailing-unmappable")),
        may_end_in_comma_(flag("allow-trailing-comma", true)),
        may_be_short_(!flag("fail-on-missing-columns", true)) {
    dialect_ = {character("field-delimiter").value_or(','), character("quote-character").value_or('"'),
                character("escape-character"), flag("allow-comments"), flag("trim-spaces")};
    if (flag("disable-quote-character")) dialect_.quote.reset();
    if (element_delimiter_.empty()) element_delimiter_ = ";";
    for (const InputColumn& column : table_.columns) physical_ += column.metadata ? 0 : 1;

    order_ = ColumnOrder::ByPlace;
    const std::size_t preamble = sniff();
    lines_.settle();
    for (std::size_t i = 0; i < preamble && read_record(); ++i)
      if (i + 1 < preamble) tally("skipped a line above the header");
    if (preamble == 0 && flag("ignore-first-line")) read_record();
  }

  bool next(Step& step) override {
    while (read_record())
      if (is_row() && convert(step)) return true;
    return false;
  }

 private:
  std::optional<char> character(const std::string& name) const {
    const auto text = option(name);
    if (!text) return {};
    if (text->size() == 1) return text->front();
    if (*text == "\\t") return '\t';
    int code = 128;
    if (text->size() == 6 && text->starts_with("\\u"))
      std::from_chars(&(*text)[2], text->data() + text->size(), code, 16);
    if (code >= 0 && code < 128) return static_cast<char>(code);
    throw BadInput(fmt::format("the option 'csv.{}' takes one ASCII character, not '{}'", name, *text),
                   table_.where);
  }

  bool read_record() {
    const bool more = record_.read(lines_, dialect_);
    line_ = record_.line;
    return more;
  }

  /// How the first records suit the table, if they are split at `delimiter`.
  struct Fit {
    char delimiter = ',';
    std::size_t header = 0;   ///< The number of the record that is one; 0 for none.
    std::size_t records = 0;  ///< Of the right width.
    std::size_t readable = 0;
    std::size_t most_fields = 0;
  };

  Fit fit_of(char delimiter) {
    dialect_.delimiter = delimiter;
    lines_.rewind();
    Fit fit{delimiter};
    bool data_seen = false;
    for (std::size_t count = 1; count <= records_to_sniff && read_record() && lines_.number() < 1000;
         ++count) {
      if (!data_seen && take_header()) return {delimiter, count};
      if (data_seen && physical_ > 1 && !lenient_ && !flag("ignore-first-line") && take_header())
        throw error("this line is a header, but a line above it reads as a row; remove one of the two");
      fit.most_fields = std::max(fit.most_fields, record_.fields.size());
      if (!take_positions()) continue;
      ++fit.records;
      fit.readable += looks_like_data(true) ? 1 : 0;
      data_seen = data_seen || looks_like_data();
    }
    return fit;
  }

  char best_delimiter(std::vector<Fit> fits) {
    const auto score = [](const Fit& fit) { return std::tuple(fit.records, fit.readable, fit.most_fields); };
    std::ranges::stable_sort(fits, std::greater(), score);
    const bool has_arrays = std::ranges::any_of(table_.columns, &Type::is_nested, &InputColumn::type);
    if (fits.size() < 2 || fits[0].readable == 0 || score(fits[0]) != score(fits[1]) || has_arrays)
      return fits[0].delimiter;
    if (fits[0].delimiter == ',' && table_option(table_, {"tidemark.decimal-mark"}) == ",")
      return fits[1].delimiter;
    const auto shown = [](const Fit& fit) {
      return fit.delimiter == '\t' ? "\\t" : std::string(1, fit.delimiter);
    };
    line_ = 1;
    throw error(
        fmt::format("the lines fit table {0} whether they are split at '{1}' or at '{2}'; add "
                    "'csv.field-delimiter' = '{1}' or '{2}' to its WITH options",
                    table_.name, shown(fits[0]), shown(fits[1])));
  }

  /// Settles the delimiter and the columns' fields. Gives the number of records up to and with the header.
  std::size_t sniff() {
    const char usual = dialect_.delimiter;
    std::vector<Fit> tried;
    for (const char delimiter : {usual, ',', ';', '\t', '|'}) {
      if (delimiter == usual && !tried.empty()) continue;
      if (option("field-delimiter") && !tried.empty() && tried.front().records > 0) break;
      tried.push_back(fit_of(delimiter));
      if (tried.back().header > 0) return tried.back().header;
    }
    dialect_.delimiter = physical_ > 1 ? best_delimiter(tried) : usual;
    lines_.rewind();
    if (flag("ignore-first-line")) read_record();
    if (!read_record()) return 0;
    const bool fits = take_positions();
    return is_foreign_header(fits) ? 1 : 0;
  }

  std::size_t field_named(const std::string& name) const {
    const auto& fields = record_.fields;
    auto found = std::ranges::find(fields, name, trim_blanks);
    if (found == fields.end()) found = std::ranges::find(fields, plain_name(name), plain_name);
    return found == fields.end() ? no_field : found - fields.begin();
  }

  /// Takes the record as the header, if it names every physical column.
  bool take_header() {
    fields_.clear();
    for (const InputColumn& column : table_.columns) {
      fields_.push_back(field_named(column.name));
      if (fields_.back() == no_field && column.metadata) fields_.back() = field_named(*column.metadata);
      if (fields_.back() == no_field && !column.metadata) return false;
    }
    for (const std::size_t field : fields_) {
      if (field == no_field) continue;
      if (std::ranges::count(record_.fields, trim_blanks(record_.fields[field]), trim_blanks) > 1)
        throw error(fmt::format("the header names '{}' twice", excerpt(record_.fields[field])),
                    record_.column_of(field));
    }
    header_.assign(record_.fields.begin(), record_.fields.end());
    width_ = header_.size();
    while (width_ > 1 && trim_blanks(header_[width_ - 1]).empty()) --width_;
    // A header written as "a, b, c" shows that the spaces belong to the delimiter.
    const auto padded = [](const std::string& name) { return name.starts_with(' ') || name.ends_with(' '); };
    if (width_ > 1 && std::all_of(header_.begin() + 1, header_.begin() + width_, padded))
      dialect_.trim = flag("trim-spaces", true);
    if (std::ranges::count(fields_, field_named("op")) == 0) op_field_ = field_named("op");
    std::vector<std::size_t> used = fields_;
    std::erase(used, no_field);
    order_ = std::ranges::is_sorted(used) ? ColumnOrder::Named : ColumnOrder::Rearranged;
    return true;
  }

  /// Takes the fields in the order of the columns, with or without the METADATA ones. True if the width fits.
  bool take_positions() {
    const auto& fields = record_.fields;
    const bool with_metadata = fields.size() == table_.columns.size();
    fields_.clear();
    width_ = 0;
    for (const InputColumn& column : table_.columns)
      fields_.push_back(column.metadata && !with_metadata ? no_field : width_++);
    return record_.flaw.empty() && fields.size() >= width_ &&
           std::all_of(fields.begin() + width_, fields.end(), std::mem_fn(&std::string_view::empty));
  }

  bool looks_like_data(bool with_any_decimal_mark = false) const {
    std::size_t filled = 0;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (fields_[i] == no_field || record_.fields[fields_[i]].empty()) continue;
      const Type& type = table_.columns[i].type;
      std::string text(record_.fields[fields_[i]]);
      if (with_any_decimal_mark && type.is_numeric() && !read(text, type))
        std::ranges::replace(text, ',', '.');
      if (!read(text, type)) return false;
      ++filled;
    }
    return filled >= std::min<std::size_t>(width_, 2);  // A spreadsheet pads a title with empty cells.
  }

  /// A first record that names only some of the columns is a header that cannot be trusted.
  bool is_foreign_header(bool fits) {
    std::vector<std::string> missing;
    for (const InputColumn& column : table_.columns)
      if (!column.metadata && field_named(column.name) == no_field) missing.push_back(column.name);
    const std::size_t named = physical_ - missing.size();
    if (named == 0 || flag("ignore-first-line")) return false;
    if (fits && looks_like_data() && 2 * named <= physical_) {
      if (std::ranges::none_of(record_.fields, has_digit))
        tally(
            "took a line that names a column for a row; if it is a header, add 'csv.ignore-first-line' = "
            "'true'");
      return false;
    }
    if (lenient_ && fits) {
      tally("skipped a header that does not name every column, and took the columns in order");
      return true;
    }
    throw error(
        fmt::format("the header lacks the {} {} of table {}; to take the columns in order instead, add "
                    "'csv.ignore-first-line' = 'true' to the table's WITH options",
                    missing.size() == 1 ? "column" : "columns", fmt::join(missing, ", "), table_.name));
  }

  /// False for a record that is skipped.
  bool is_row() {
    auto& fields = record_.fields;
    if (!record_.flaw.empty()) {
      // Ignoring it would swallow all the lines after it.
      if (lines_.number() > line_)
        throw error(std::string(record_.flaw), record_.column_of(fields.size() - 1));
      bad_row(std::string(record_.flaw), record_.column_of(fields.size() - 1));
      return false;
    }
    if (header_.size() > 1 && std::ranges::equal(fields, header_)) {
      tally("skipped a repeat of the header");
      return false;
    }
    if (fields.size() > 1 && std::ranges::all_of(fields, &std::string_view::empty)) {
      // With no event time it cannot be a row. Otherwise it may be one, or a spreadsheet's blank line.
      tally(table_.event_time ? "skipped a line of empty cells" : "took a line of empty cells for a row");
      if (table_.event_time) return false;
    }
    while (may_end_in_comma_ && fields.size() > width_ && fields.back().empty()) fields.pop_back();
    if (fields.size() == width_ ||
        (fields.size() > width_ && (may_be_long_ || fields.size() <= header_.size())))
      return true;
    if (fields.size() < width_ && (may_be_short_ || lenient_)) {
      tally("took the missing fields of a short row for NULL");
      return true;
    }
    bad_row(fmt::format("the row has {}, but {} has {}", counted(fields.size(), "field"),
                        header_.empty() ? "table " + table_.name : "the header", counted(width_, "column")),
            record_.column_of(std::min(fields.size() - 1, width_)));
    return false;
  }

  bool convert(Step& step) {
    step.op = Op::Insert;
    if (op_field_ < record_.fields.size()) {
      const auto op = parse_op(trim_blanks(record_.fields[op_field_]));
      // In a table of inserts, the column may well mean something else.
      if (!op && table_.mode != Table::Append) {
        bad_row("the op must be +I, -U, +U or -D", record_.column_of(op_field_));
        return false;
      }
      step.op = op.value_or(Op::Insert);
    }
    if (step.row.size() != fields_.size()) step.row.resize(fields_.size());
    const std::span<const std::string_view> texts = record_.fields;
    auto next_field = fields_.begin();
    for (auto cell = step.row.begin(); const InputColumn& column : table_.columns) {
      const std::size_t field = *next_field++;
      if (auto value = field < texts.size() ? read(texts[field], column.type) : Value()) [[likely]]
        *cell++ = *std::move(value);
      else
        *cell++ = bad_cell(column.name, complaint(texts[field], column.type), record_.column_of(field));
    }
    return true;
  }

  [[gnu::always_inline]] std::optional<Value> read(std::string_view text, const Type& type) const {
    if (null_literal_ && text == *null_literal_) return Value();
    if (type.is_text()) return text.empty() && empty_is_null_ ? Value() : Value::text(text);
    if (type.is_nested()) return read_elements(text, type);
    return std::ranges::all_of(text, is_blank) ? Value() : cells_.read(text, type);
  }

  [[gnu::noinline]] std::optional<Value> read_elements(std::string_view text, const Type& type) const {
    if (text.empty()) return type.kind == Type::Array ? Value::list({}) : Value();
    const std::vector<std::string_view> parts = split(text, element_delimiter_);
    if (type.kind != Type::Array && (type.kind != Type::Row || parts.size() != type.fields.size())) return {};
    Row items;
    for (const std::string_view part : parts) {
      const Type& item_type = type.fields[type.kind == Type::Row ? items.size() : 0].type;
      auto item = item_type.is_nested() ? std::nullopt : read(part, item_type);
      if (!item) return {};
      items.push_back(*std::move(item));
    }
    return Value::list(std::move(items));
  }

  std::string complaint(std::string_view text, const Type& type) const {
    std::string message = cells_.complaint(text, type);
    static const std::vector<std::string> null_words = {"null", "\\n",  "na",  "n/a", "#n/a",
                                                        "nan",  "none", "nil", "-",   "<null>"};
    if (std::ranges::count(null_words, lower_ascii(text)) > 0)
      return fmt::format(
          "{}; if it stands for NULL, add 'csv.null-literal' = '{}' to the table's WITH options", message,
          text);
    if (line_ == 1 && std::ranges::none_of(record_.fields, has_digit))
      message +=
          "; if this line is a header with other names, add 'csv.ignore-first-line' = 'true' to the table's "
          "WITH options";
    return message;
  }

  CsvDialect dialect_;
  std::optional<std::string> null_literal_;
  std::string element_delimiter_;
  bool empty_is_null_;
  bool may_be_long_;
  bool may_end_in_comma_;
  bool may_be_short_;

  CsvRecord record_;
  std::size_t physical_ = 0;
  std::vector<std::string> header_;
  std::vector<std::size_t> fields_;  ///< Where each column is in a record.
  std::size_t op_field_ = no_field;
  std::size_t width_ = 0;
};

}  // namespace

std::unique_ptr<RowParser> csv_parser(Lines lines, const Table& table, const TimeZone& zone) {
  return std::make_unique<CsvParser>(std::move(lines), table, zone);
}

}  // namespace tidemark
